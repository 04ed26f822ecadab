"""Distil a multilingual teacher into a small tokenizer and one vector for each of its tokens.

A token's vector is the teacher's reading of that token alone, so that words of like meaning lie together in
all the teacher's languages, also in those that the training mail lacks.
"""

import json
import re
import unicodedata
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from sentencepiece import SentencePieceProcessor, sentencepiece_model_pb2

from spamlens.errors import SpamlensError
from spamlens_milter.terminal import progress

from .cache import cached, digest
from .recipe import Text

_SPECIAL = ("<unk>", "<s>")
# Latin, Cyrillic, Arabic, Devanagari, kana and Han. Other scripts keep fewer whole words and are spelled out.
_MAIN_SCRIPTS = re.compile("[▁a-z\xdf-\u017f\u0400-\u045f\u0600-\u06ff\u0900-\u097f\u3040-\u30ff\u4e00-\u9fff]+")


def distil(text: Text, mail_words: Iterable[str], tokenizer_file: Path, device: torch.device) -> torch.Tensor:
    """Write the tokenizer, and return the token vectors [vocabulary, embedding]."""
    candidates = _teacher_pieces(text.teacher)
    whole = SentencePieceProcessor(model_proto=_tokenizer({piece: score for piece, (score, _) in candidates.items()}))
    used = {piece for words in mail_words for piece in whole.encode(words, out_type=str)}

    def worth(piece: str) -> float:
        letter = len(piece) == 1  # The fallback for every rare word.
        return candidates[piece][0] + 1.5 * (piece in used) + 3 * letter - 1.5 * (not _MAIN_SCRIPTS.fullmatch(piece))

    pieces = sorted(candidates, key=worth, reverse=True)[: text.vocabulary - len(_SPECIAL)]
    tokenizer_file.write_bytes(_tokenizer({piece: candidates[piece][0] for piece in pieces}))
    ids = [candidates[piece][1] for piece in pieces]
    vectors = cached("tokens", digest([text.teacher, ids]), lambda: _read_alone(text.teacher, ids, device))
    centred = torch.from_numpy(vectors.astype(np.float32))
    centred -= centred.mean(0)
    variances, axes = torch.linalg.eigh(centred.T @ centred)
    # Half whitened: the minor axes are raised enough to be learned from, and to survive int8.
    reduced = centred @ (axes * variances.clamp(min=1e-6) ** -0.25).flip(1)[:, : text.embedding]
    reduced *= reduced.shape[1] ** 0.5 / reduced.norm(dim=1).mean()
    return torch.cat([torch.zeros(len(_SPECIAL), reduced.shape[1]), reduced.clamp(-5, 5)])


def _teacher_pieces(teacher: str) -> dict[str, tuple[float, int]]:
    """The pieces that `plain_words` can produce, each with the score and id of its commonest spelling."""
    from transformers.utils import cached_file

    try:
        model = json.loads(Path(str(cached_file(teacher, "tokenizer.json"))).read_bytes())["model"]
    except OSError as error:
        raise SpamlensError(f"Cannot load the text teacher {teacher}: {error}") from error
    if model.get("type", "Unigram") != "Unigram" or not isinstance(model["vocab"], list):
        raise SpamlensError(f"{teacher} has no unigram tokenizer. Choose a teacher of the XLM-RoBERTa family.")
    pieces: dict[str, tuple[float, int]] = {}
    for number, (spelled, score) in enumerate(model["vocab"]):
        piece = spelled.lower()
        wordlike = all(c in "▁0" or unicodedata.category(c)[0] in "LM" for c in piece)
        symbol = len(piece.lstrip("▁")) == 1 and not piece[-1].isdigit()
        if (wordlike or symbol) and score > pieces.get(piece, (-np.inf,))[0]:
            pieces[piece] = score, number
    return pieces


def _tokenizer(scores: dict[str, float]) -> bytes:
    proto = sentencepiece_model_pb2.ModelProto()  # type: ignore[attr-defined]
    kinds = proto.SentencePiece
    proto.pieces.extend(kinds(piece=p, type=t) for p, t in zip(_SPECIAL, (kinds.UNKNOWN, kinds.CONTROL), strict=True))
    proto.pieces.extend(kinds(piece=piece, score=score) for piece, score in scores.items())
    proto.trainer_spec.model_type, proto.normalizer_spec.name = proto.trainer_spec.UNIGRAM, "identity"
    serialised: bytes = proto.SerializeToString()
    return serialised


@torch.no_grad()
def _read_alone(teacher: str, ids: list[int], device: torch.device) -> NDArray[np.float16]:
    import transformers

    transformers.logging.disable_progress_bar()
    model = transformers.AutoModel.from_pretrained(teacher).to(device).eval()
    start, end = 0, 2  # <s> and </s> throughout the XLM-RoBERTa family.
    chunks = torch.tensor([[start, token, end] for token in ids], device=device).split(512)
    rows = [model(chunk).last_hidden_state.mean(1).half().cpu() for chunk in progress(chunks, "Distilling tokens")]
    vectors: NDArray[np.float16] = torch.cat(rows).numpy()
    return vectors
