"""Fit the site layer: a cost-sensitive logistic regression on top of the base model's score.

A score less the threshold is log-odds less the log of the cost ratio, which is what a loss with that ratio
between ham and spam aims at. So the corrected score needs no further calibration, and the cost counts once.
"""

import numpy as np
from numpy.typing import NDArray
from scipy import optimize, sparse, special

from spamlens.site import RANGES, SLOTS
from spamlens.verdict import THRESHOLD

from .lessons import PLAIN_HAM, Floats, Lessons, Mask

SPREAD = {"bias": 1.0, "score": 1.0, "embedding": 1.0, "signs": 1.0, "senders": 3.0, "words": 14.0}
"""How large each kind of weight is expected to be. The labels must outweigh this, so few labels change little."""
ANCHORING = 10.0
"""What it costs, in labels, to move all plain mail one point the wrong way."""

Weights = NDArray[np.float32]


def cost_weights(lessons: Lessons, cost_ratio: float) -> Floats:
    """Which label people give more often says little about the mail, so the two are evened out, within reason."""
    # Plain ham that is labelled spam is more often a slip than a discovery, and believing it would lose mail.
    beliefs = lessons.beliefs() * np.where(lessons.spam, special.expit(lessons.scores - PLAIN_HAM), 1)
    ham, spam = (max(beliefs[lessons.spam == side].sum(), 1e-9) for side in (False, True))
    odds = cost_ratio * float(np.clip(spam / ham, 1 / 3, 30))
    weights: Floats = beliefs * np.where(lessons.spam, odds**-0.5, odds**0.5)
    return weights


def loss(scores: Floats, spam: Mask, weights: Floats) -> float:
    return float(weights @ np.logaddexp(0, np.where(spam, -1, 1) * (scores - THRESHOLD)))


def fit(lessons: Lessons, plain: Lessons, cost_ratio: float) -> Weights:
    """`plain` mail is not learned from. It only holds back changes that would move it toward the wrong side."""
    layer = np.zeros(SLOTS, np.float32)
    if not len(lessons):
        return layer
    used = np.flatnonzero(np.bincount(lessons.features.indices, minlength=SLOTS))
    spread = np.select([used < slots.stop for slots in RANGES.values()], [SPREAD[kind] for kind in RANGES])
    inputs, anchors = (each.features[:, used] @ sparse.diags(spread) for each in (lessons, plain))
    weights, wrong_way = cost_weights(lessons, cost_ratio), np.where(plain.spam, -1, 1)

    def objective(theta: Floats) -> tuple[float, Floats]:
        scores = lessons.scores + inputs @ theta
        drift = np.maximum(wrong_way * (anchors @ theta), 0)
        pull = ANCHORING / len(plain) * np.where(plain.spam, 1 / cost_ratio, 1) * drift
        gradient = inputs.T @ (weights * (special.expit(scores - THRESHOLD) - lessons.spam))
        value = loss(scores, lessons.spam, weights) + (pull @ drift + theta @ theta) / 2
        return value, gradient + anchors.T @ (pull * wrong_way) + theta

    best = optimize.minimize(
        objective, np.zeros(len(used)), jac=True, method="L-BFGS-B", options={"maxiter": 150, "ftol": 1e-6}
    )
    layer[used] = best.x * spread
    return layer


def corrected(lessons: Lessons, layer: Weights) -> Floats:
    scores: Floats = lessons.scores + lessons.features @ layer
    return scores
