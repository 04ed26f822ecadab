"""Prepare the words that the text encoder reads: the Subject, the opening, and the most suspect later passage.

The encoder has time for about 200 tokens. So that filler cannot push the pitch out of them, a table of byte
n-grams weighs the rest of the text, and the worst passage follows the opening.
"""

import re

import numpy as np
from numpy.typing import NDArray

from .disguise import undisguise
from .reading.links import URL

SUBJECT_BYTES = 120
OPENING_BYTES = 360
PASSAGE_BYTES = 360
TABLE_BITS = 18

# Case, digits, light punctuation and emoji tell where and when a message was collected more than what it is.
_LIGHT = b"\"'(),-./:;<=>[\\]^_`{|}~*#&+"
_FLATTEN = bytes.maketrans(b"123456789" + _LIGHT, b"0" * 9 + b" " * len(_LIGHT))
_TYPOGRAPHY = re.compile("[\xa1\xab\xb7\xbb\xbf\u2010-\u2027\u2190-\u2bff\u3001\u3002\ufffd\U0001f000-\U0001faff]")
_ROW_OF_NUMBERS = re.compile(rb" 0+ 0+ 0+(?: 0+)+")
_DOMAIN = re.compile(r"@[\w.-]+")


def plain_words(text: str) -> tuple[bytes, int]:
    """A text as lower-case words in UTF-8, without addresses, and how many words were in disguise."""
    if "://" in text or "www." in text.lower():
        text = URL.sub(" ", text)
    text, disguised = undisguise(_DOMAIN.sub(" @ ", text))
    if not text.isascii():
        text = _TYPOGRAPHY.sub(" ", text)
    data = text.lower().encode("utf-8", "ignore").translate(_FLATTEN)
    words = b" ".join(data.replace(b"!", b" ! ").replace(b"?", b" ? ").replace(b"$", b" $ ").split())
    return _ROW_OF_NUMBERS.sub(b" 0 0 0", words), disguised


def ngram_slots(words: bytes) -> NDArray[np.intp]:
    """For each position, the table slot of the six bytes that start there."""
    grams: NDArray[np.uint64] = np.ndarray((len(words),), "<u8", words + b" " * 8, strides=(1,))
    mixed = (grams << np.uint64(16)) * np.uint64(0x9E3779B97F4A7C15 >> 8 | 1)
    return (mixed >> np.uint64(64 - TABLE_BITS)).astype(np.intp)


def excerpt(subject: bytes, body: bytes, weights: NDArray[np.int8]) -> str:
    """What the encoder reads of the `plain_words` of a message."""
    opening = _cut(body, 0, OPENING_BYTES)
    if len(rest := body[len(opening) :]) > PASSAGE_BYTES:
        # Two moving sums make a window that slopes at its edges, so the worst words end up in its middle.
        sums: NDArray[np.integer] = weights[ngram_slots(rest)]
        for width in (PASSAGE_BYTES * 2 // 3, PASSAGE_BYTES // 3):
            totals = np.cumsum(sums, dtype=np.int64)
            sums = totals[width:] - totals[:-width]
        start = int(sums.argmax())
        body = opening + b" " + _cut(rest, start, PASSAGE_BYTES)
    return (_cut(subject, 0, SUBJECT_BYTES) + b" " + body).decode("utf-8", "ignore").strip()


def _cut(words: bytes, start: int, length: int) -> bytes:
    """A slice, widened to whole words where spaces are near."""
    before = words.rfind(b" ", max(start - 24, 0), start + 1)
    after = words.find(b" ", start + length, start + length + 24)
    return words[before + 1 if before >= 0 else start : after if after >= 0 else start + length]
