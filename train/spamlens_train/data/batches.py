"""Turn examples into tensors, through the daemon's own input code."""

from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from random import Random
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from spamlens.evidence import find_signs
from spamlens.inputs import Inputs, pixels
from spamlens.router import route
from spamlens.verdict import Route
from spamlens_milter.terminal import progress

from ..cache import cached, digest
from ..networks.head import KINDS
from ..networks.image import ImageEncoder
from ..recipe import Recipe
from .distortion import vary
from .examples import Example
from .sets import Sample

GROUP = 16
"""Texts of similar length that are padded together."""


class Batch(NamedTuple):
    """Examples of one route."""

    ids: Tensor | None  # [B, T], padded with -1
    features: Tensor | None  # [B, C, H, W], from the frozen stages of the image encoder
    kinds: Tensor  # [B, kinds], 1 where the content may be of that kind
    evidence: Tensor  # [B, senders, signs]
    spam: Tensor  # [B, senders]


def read_example(example: Example, inputs: Inputs) -> tuple[str, NDArray[np.float32]]:
    """The words, and the evidence [senders, signs]."""
    words, disguised = inputs.words(example.content)
    return words, np.stack([inputs.evidence(find_signs(mail, inputs.domains, disguised)) for mail, _ in example.sent])


class Batches:
    def __init__(
        self, inputs: Inputs, samples: list[Sample], encoder: ImageEncoder, recipe: Recipe, cache: bool = True
    ) -> None:
        """Without `cache`, nothing that derives from the mail is left on disk."""
        self.inputs, self.device = inputs, next(encoder.parameters()).device
        pictured = [sample for sample in samples if sample.mail.pictures]
        self.rows = {sample: row for row, sample in enumerate(pictured)}
        compute = partial(self._frozen_features, pictured, encoder, recipe)
        images = (sample.mail.pictures[0].image.tobytes() for sample in pictured)
        self.features = (
            cached("pictures", digest([recipe.image, recipe.seed, digest(images)]), compute) if cache else compute()
        )

    def of(self, examples: list[Example], rng: Random) -> Iterator[Batch]:
        groups: dict[Route, list[tuple[list[int], NDArray[np.float32], Example]]] = defaultdict(list)
        for example in examples:
            words, signs = read_example(example, self.inputs)
            groups[route(example.content)].append((self.inputs.tokens(words), signs, example))
        for way, rows in groups.items():
            rows.sort(key=lambda row: len(row[0]))
            for at in range(0, len(rows), GROUP):
                tokens, evidence, chosen = zip(*rows[at : at + GROUP], strict=True)
                ids = pad_sequence([torch.tensor(row) for row in tokens], batch_first=True, padding_value=-1)
                views = [rng.choice(self.features[self.rows[e.pictured]]) for e in chosen if e.pictured]
                yield Batch(
                    None if way is Route.IMAGE else ids.to(self.device),
                    self._tensor(views) if views else None,
                    self._tensor([[kind in example.kinds for kind in KINDS] for example in chosen]),
                    self._tensor(evidence),
                    self._tensor([[spam for _, spam in example.sent] for example in chosen]),
                )

    def _tensor(self, values: Any) -> Tensor:
        return torch.from_numpy(np.array(values, np.float32)).to(self.device)

    @torch.no_grad()
    def _frozen_features(self, pictured: list[Sample], encoder: ImageEncoder, recipe: Recipe) -> NDArray[np.float16]:
        """[pictures, views, C, H, W]"""
        rng, rows = Random(recipe.seed), []
        for sample in progress(pictured, "Encoding pictures"):
            original = sample.mail.pictures[0].image
            views = [original, *(vary(original, rng) for _ in range(recipe.image.views - 1))]
            batch = torch.from_numpy(np.stack([pixels(view, recipe.image.size) for view in views]))
            rows.append(encoder.frozen(batch.to(self.device)).half().cpu().numpy())
        return np.array(rows, np.float16)
