"""The whole network, after DCAT: two encoders, cross-attention when both have run, and one head for every route."""

import torch
from torch import Tensor, nn

from ..recipe import Recipe
from .image import ImageEncoder
from .layers import Block, Pool
from .text import TextEncoder


class Fusion(nn.Module):
    """Two-way cross-attention: the words look at the picture, and the picture at the words."""

    def __init__(self, recipe: Recipe) -> None:
        super().__init__()
        self.text_blocks, self.image_blocks = (
            nn.ModuleList(
                Block(recipe.width, recipe.heads, recipe.training.dropout) for _ in range(recipe.fusion_layers)
            )
            for _ in range(2)
        )
        self.text_pool, self.image_pool = Pool(recipe.width), Pool(recipe.width)

    def forward(self, text: Tensor, image: Tensor, mask: Tensor | None = None) -> Tensor:
        """[B, T, D] and [B, V, D] give [B, D]."""
        for text_block, image_block in zip(self.text_blocks, self.image_blocks, strict=True):
            text, image = text_block(text, None, image), image_block(image, mask, text)
        pooled: Tensor = (self.text_pool(text, mask) + self.image_pool(image)) / 2
        return pooled


class Head(nn.Module):
    def __init__(self, width: int, signs: int) -> None:
        super().__init__()
        self.content = nn.Sequential(nn.Dropout(0.2), nn.Linear(width, width))
        self.evidence = nn.Linear(signs, width)
        self.decide = nn.Sequential(
            nn.GELU(), nn.Dropout(0.1), nn.Linear(width, width // 2), nn.GELU(), nn.Linear(width // 2, 1)
        )

    def forward(self, pooled: Tensor, evidence: Tensor) -> Tensor:
        """[B, D] and [B, signs] give logits [B]. The factor lets a few signs weigh as much as a dense vector."""
        logits: Tensor = self.decide(self.content(pooled) + 4 * self.evidence(evidence)).squeeze(-1)
        return logits


class Network(nn.Module):
    def __init__(self, recipe: Recipe, vectors: Tensor, signs: int, pretrained: bool = True) -> None:
        super().__init__()
        self.text, self.image = TextEncoder(recipe, vectors), ImageEncoder(recipe, pretrained)
        self.fusion, self.head = Fusion(recipe), Head(recipe.width, signs)

    def forward(self, ids: Tensor | None, features: Tensor | None, evidence: Tensor) -> Tensor:
        """Logits for a batch of one route. An absent modality is None, and its encoder does not run."""
        if ids is not None:
            text, pooled = self.text(ids.clamp(min=0), ids >= 0)
        if features is not None:
            image, pooled = self.image.tuned(features)
        if ids is not None and features is not None:
            pooled = self.fusion(text, image, ids >= 0)
        logits: torch.Tensor = self.head(pooled, evidence)
        return logits
