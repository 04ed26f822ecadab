"""Decide whether a candidate may replace the active model, and say why."""

import math
from collections import Counter
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from spamlens.verdict import THRESHOLD

from .fitting import cost_weights, loss
from .lessons import PLAIN_SPAM, Floats, Lessons, Mask

FOLDS = 5
FEWEST_SENDERS = 2
"""Of each label, so that one can be held out while another is learned from."""
PLAIN_MARGIN = 2.0
"""An example is plain if the base model has it on the right side by this many points."""
PLAIN_SPAM_MISSED = 0.05


class Declined(Exception):
    """The active model stays. The text says why, and what would help."""


def check_labels(lessons: Lessons) -> None:
    for name, spam in (("ham", False), ("spam", True)):
        senders = len(set(lessons.where(lessons.spam == spam).senders))
        if senders < FEWEST_SENDERS:
            raise Declined(
                f"Testing a model takes {name} from {FEWEST_SENDERS} senders, and there is {senders or 'none'}. "
                f"Label more with `spamlens learn {name} PATH`; fifty of each kind are a good start."
            )
    if (
        np.mean(lessons.scores[~lessons.spam] > PLAIN_SPAM) > 0.5
        and np.mean(lessons.scores[lessons.spam] < THRESHOLD - 3) > 0.3
    ):
        raise Declined(
            "Most of the ham looks like plain spam and much of the spam like plain ham. If the two were swapped, "
            "learn them again the other way round. If not, also label mail that is sorted correctly."
        )


def folds(lessons: Lessons) -> NDArray[np.int64]:
    """A fold for each label. A sender is in one fold only, and each fold gets its share of ham and of spam."""
    sizes, spammers = Counter(lessons.senders), set(lessons.where(lessons.spam).senders)
    in_turn = sorted(sizes, key=lambda sender: (sender in spammers, -sizes[sender], sender))
    fold_of = {sender: turn % FOLDS for turn, sender in enumerate(in_turn)}
    return np.array([fold_of[sender] for sender in lessons.senders])


def mistakes(scores: Floats, spam: Mask) -> tuple[int, int]:
    """Ham flagged and spam missed."""
    flagged = scores.round(2) >= THRESHOLD
    return int((flagged & ~spam).sum()), int((~flagged & spam).sum())


def check_plain_mail(plain: Lessons, scores: Floats) -> None:
    """`plain.scores` must be those of a model that has not seen this site's labels."""
    clear = np.where(plain.spam, 1, -1) * (plain.scores - THRESHOLD) >= PLAIN_MARGIN
    flagged, missed = mistakes(scores[clear], plain.spam[clear])
    if flagged or missed > PLAIN_SPAM_MISSED * plain.spam[clear].sum():
        raise Declined(
            f"Of {clear.sum()} plain messages of our own, it flags {flagged} ham and misses {missed} spam. "
            "Look for wrong labels, such as wanted newsletters marked as spam, and label more ordinary mail."
        )


@dataclass(frozen=True)
class Trial:
    """Both models' scores for labels whose senders neither was trained on."""

    lessons: Lessons
    before: Floats
    after: Floats

    def check(self, cost_ratio: float, tie_wins: bool) -> None:
        spam, weights = self.lessons.spam, cost_weights(self.lessons, cost_ratio)
        (was_flagged, was_missed), (flagged, missed) = mistakes(self.before, spam), mistakes(self.after, spam)
        remedy = "Labels for mail from more senders would help, above all for mail that it gets wrong."
        if flagged > was_flagged:
            raise Declined(f"It flags more ham than the active model. Look for wrong labels. {remedy}")
        gain = loss(self.before, spam, weights) - loss(self.after, spam, weights)
        if cost_ratio * (flagged - was_flagged) + missed - was_missed > 0 or gain < (-1e-3 if tie_wins else 1e-6):
            raise Declined(f"It does no better than the active model on senders that it has not seen. {remedy}")

    def report(self) -> str:
        spam = self.lessons.spam
        lines = [f"{'On held-out senders':22}{'ham flagged':>16}{'spam missed':>16}"]
        for name, scores in (("active model", self.before), ("candidate", self.after)):
            flagged, missed = mistakes(scores, spam)
            lines.append(f"  {name:20}{f'{flagged} of {(~spam).sum()}':>16}{f'{missed} of {spam.sum()}':>16}")
        return "\n".join(lines)

    def rejecting(self, scores: Floats) -> str:
        """Advice on reject_score, from one of the two models' scores."""
        spam = self.lessons.spam
        if spam.all():
            return "There is no held-out ham from which to judge a score for rejecting."
        score = max(math.floor(2 * scores[~spam].max().round(2)) / 2 + 0.5, THRESHOLD)
        senders = len(set(self.lessons.where(~spam).senders))
        return (
            f"Rejecting from a score of {score:g} would have lost none of this ham, and refused "
            f"{(scores[spam] >= score).sum()} of {spam.sum()} spam.\nThat rests on {senders} senders of ham: with 95% "
            f"confidence, under {1 - 0.05 ** (1 / senders):.1%} of others like them would lose mail."
        )
