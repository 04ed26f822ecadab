"""The whole network, after DCAT: two encoders, cross-attention when both have run, and one head for every route."""

from torch import Tensor, nn

from ..recipe import Recipe
from .head import Head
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


class Network(nn.Module):
    def __init__(self, recipe: Recipe, vectors: Tensor, signs: int, pretrained: bool = True) -> None:
        super().__init__()
        self.text, self.image = TextEncoder(recipe, vectors), ImageEncoder(recipe, pretrained)
        self.fusion, self.head = Fusion(recipe), Head(recipe.width, signs)

    def forward(self, ids: Tensor | None, features: Tensor | None, evidence: Tensor) -> tuple[Tensor, Tensor]:
        """For a batch of one route, the logits [B, senders] and the head's votes for kinds of content.

        An absent modality is None, and its encoder does not run.
        """
        if ids is not None:
            text, pooled = self.text(ids.clamp(min=0), ids >= 0)
        if features is not None:
            image, pooled = self.image.tuned(features)
        if ids is not None and features is not None:
            pooled = self.fusion(text, image, ids >= 0)
        votes = self.head.content(pooled)
        return self.head.decide(votes.unsqueeze(1), evidence), votes
