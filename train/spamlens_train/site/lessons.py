"""Labelled mail as the site layer sees it, with how much each label is believed."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from spamlens.classifier import Classifier
from spamlens.reading import parse
from spamlens.site import SLOTS, Features, sender_of
from spamlens_milter.parallel import in_parallel
from spamlens_milter.store.labels import ADMIN, Label
from spamlens_milter.terminal import progress

from .. import written_mail

USER_WEIGHT = {False: 0.3, True: 0.08}
"""What one user's ham or spam labels for one sender are worth together. One label of the admin's is worth 1."""
USER_SENDERS = 100
"""A user who labels more senders than this shares the same weight among them."""
PLAIN_HAM, PLAIN_SPAM = 0.0, 8.0
"""The scores below and above which the base model is rarely wrong."""

Floats = NDArray[np.float64]
Mask = NDArray[np.bool_]


@dataclass(frozen=True)
class Lessons:
    labels: list[Label]
    senders: list[str]
    spam: Mask
    scores: Floats
    """The base model's own."""
    features: sparse.csr_matrix

    def __len__(self) -> int:
        return len(self.labels)

    def where(self, mask: Mask) -> "Lessons":
        rows = np.flatnonzero(mask)
        labels, senders = [self.labels[row] for row in rows], [self.senders[row] for row in rows]
        return Lessons(labels, senders, self.spam[rows], self.scores[rows], self.features[rows])

    def beliefs(self) -> Floats:
        """Each label's weight. Many messages from one sender say less than as many from different ones."""
        rows = [(label.giver, sender, label.spam) for label, sender in zip(self.labels, self.senders, strict=True)]
        repeats = Counter(rows)
        senders_labelled = Counter(giver for giver, _, _ in repeats)

        def belief(giver: str, sender: str, spam: bool) -> float:
            if giver == ADMIN:
                return float(repeats[giver, sender, spam] ** -0.5)
            if (ADMIN, sender, not spam) in repeats and (ADMIN, sender, spam) not in repeats:
                return 0
            return USER_WEIGHT[spam] * min(1, USER_SENDERS / senders_labelled[giver]) / repeats[giver, sender, spam]

        return np.array([belief(*row) for row in rows], float)


def study(base: Classifier, messages: Iterable[tuple[Label, bytes]], workers: int, total: int | None = None) -> Lessons:
    """Score each message with the base model. Those that a rule decides, such as GTUBE, teach nothing."""
    rows = list(filter(None, progress(in_parallel(partial(_study, base), messages, workers), "Reading labels", total)))
    labels, senders, scores, features = zip(*rows, strict=True) if rows else ((), (), (), ())
    starts = np.cumsum([0, *(len(each.slots) for each in features)])
    slots, values = map(np.concatenate, zip(*features, strict=True)) if rows else ([], [])
    matrix = sparse.csr_matrix((values, slots, starts), (len(rows), SLOTS))
    return Lessons(
        list(labels), list(senders), np.array([label.spam for label in labels], bool), np.array(scores), matrix
    )


def plain_mail(part: int) -> Iterator[tuple[Label, bytes]]:
    """One of six parts of the model-written examples, which stand for mail that any site gets."""
    for number, entry in enumerate(written_mail.entries()):
        if number % 6 == part:
            yield Label(f"plain {number}", entry["label"] == "spam", ADMIN), written_mail.as_message(entry)


def _study(base: Classifier, message: tuple[Label, bytes]) -> tuple[Label, str, float, Features] | None:
    label, raw = message
    judged = base.judge(parse(raw))
    if judged.verdict.refusal:
        return None
    score, sender = judged.verdict.score, sender_of(judged.mail, base.inputs.domains) or label.fingerprint
    return label, sender, score, base.site_features(judged.mail, judged.reading, judged.view, score)
