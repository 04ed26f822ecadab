"""Fit the line that turns the head's output into log-odds, for each route, on the quantised files."""

import math
from collections import defaultdict
from collections.abc import Iterable

import numpy as np
from sklearn.linear_model import LogisticRegression

from spamlens.classifier import Classifier
from spamlens.verdict import Route

from .data.batches import read_example
from .data.examples import Example
from .recipe import Decision

FEWEST = 10
"""Examples of each label that a route needs for a line of its own."""


def calibrate(classifier: Classifier, examples: Iterable[Example], decision: Decision) -> dict[str, list[float]]:
    """Slope and intercept by route. The examples must not have been trained on."""
    pairs: dict[str, list[tuple[float, bool]]] = defaultdict(list)
    for example in examples:
        words, evidence = read_example(example, classifier.inputs)
        view = classifier.views(example.content, words)[-1]
        logits = classifier.engine.head(view.pooled.repeat(len(evidence), 0), evidence)
        pairs[view.route] += zip(logits.tolist(), (spam for _, spam in example.sent), strict=True)
    lines = {}
    for route in Route:
        spam = sum(label for _, label in pairs[route])
        enough = min(spam, len(pairs[route]) - spam) >= FEWEST
        slope, intercept = platt(pairs[route] if enough else [pair for each in pairs.values() for pair in each])
        share = decision.spam_share.get(route.value, 0.5)
        lines[route.value] = [round(slope, 4), round(intercept + math.log(share / (1 - share)), 4)]
    return lines


def platt(pairs: list[tuple[float, bool]]) -> tuple[float, float]:
    """The logistic fit for even odds. It is blind to costs, which belong to the threshold alone."""
    logits, labels = np.array(pairs).T
    if labels.min() == labels.max():
        return 1.0, 0.0
    fitted = LogisticRegression(class_weight="balanced").fit(logits[:, None], labels)
    return (float(fitted.coef_[0, 0]), float(fitted.intercept_[0])) if fitted.coef_[0, 0] > 0 else (1.0, 0.0)
