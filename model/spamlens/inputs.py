"""Turn a `Mail` into the numbers that the network takes. Training and the daemon both use this."""

from collections.abc import Collection, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from sentencepiece import SentencePieceProcessor

from .domains import Domains
from .evidence import find_signs
from .folder import PASSAGES_FILE, TOKENIZER_FILE
from .mail import Mail
from .wording import excerpt, plain_words


class Reading(NamedTuple):
    """A message's words and evidence."""

    words: str
    signs: frozenset[str]


class Inputs:
    """The tokenizer and tables of one model folder."""

    def __init__(self, folder: Path, max_tokens: int, signs: Sequence[str]) -> None:
        self.domains = Domains(folder)
        self.tokenizer = SentencePieceProcessor(model_file=str(folder / TOKENIZER_FILE))
        self.passages = np.load(folder / PASSAGES_FILE, allow_pickle=False)
        self.max_tokens = max_tokens
        self.columns = {sign: column for column, sign in enumerate(signs)}

    def read(self, mail: Mail) -> Reading:
        words, disguised = self.words(mail)
        return Reading(words, find_signs(mail, self.domains, disguised))

    def words(self, mail: Mail) -> tuple[str, int]:
        """What the text encoder reads, and how many of the message's words were in disguise."""
        (subject, in_subject), (body, in_body) = plain_words(mail.subject), plain_words(mail.body)
        return excerpt(subject, body, self.passages), in_subject + in_body

    def tokens(self, words: str) -> list[int]:
        """Never empty: the start token comes first."""
        ids: list[int] = self.tokenizer.encode(words, add_bos=True)
        return ids[: self.max_tokens]

    def evidence(self, signs: Collection[str]) -> NDArray[np.float32]:
        vector = np.zeros(len(self.columns), np.float32)
        vector[[self.columns[sign] for sign in signs if sign in self.columns]] = 1
        return vector


def pixels(image: Image.Image, size: int) -> NDArray[np.uint8]:
    """[size, size, 3]. The picture is stretched, so that its shape does not tell where it came from."""
    return np.asarray(image.resize((size, size), Image.Resampling.BILINEAR))
