"""Learn the n-gram weights by which `spamlens.wording` picks the most suspect passage of a long text."""

import numpy as np
from numpy.typing import NDArray

from spamlens.wording import TABLE_BITS, ngram_slots, plain_words

from .data.sets import Sample


def passage_weights(samples: list[Sample]) -> NDArray[np.int8]:
    """Naive Bayes log ratios. Signs of ham are capped low, so that good words mixed into a pitch do not hide it."""
    counts = np.zeros((2, 1 << TABLE_BITS))
    for sample in samples:
        if sample.mail.body:
            counts[int(sample.spam), ngram_slots(plain_words(sample.mail.body[:2000])[0])] += sample.weight
    ham, spam = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1e-9) + 0.5 / counts.shape[1]
    return np.round(32 * np.log(spam / ham).clip(-0.7, 3)).astype(np.int8)
