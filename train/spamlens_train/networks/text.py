"""The text encoder: a few transformer layers over token vectors distilled from a multilingual teacher."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from ..recipe import Recipe
from .layers import Block, Pool


class TextEncoder(nn.Module):
    def __init__(self, recipe: Recipe, vectors: Tensor) -> None:
        super().__init__()
        width, self.token_dropout = recipe.width, recipe.training.token_dropout
        self.embedding = nn.Embedding.from_pretrained(vectors, freeze=False, sparse=True)
        self.project = nn.Linear(vectors.shape[1], width)
        # Order is seen through each token's neighbours and not by position, so a phrase reads the same anywhere.
        self.neighbours = nn.Linear(3 * width, width)
        self.blocks = nn.ModuleList(
            Block(width, recipe.heads, recipe.training.dropout) for _ in range(recipe.text.layers)
        )
        self.pool = Pool(width)

    def forward(self, ids: Tensor, mask: Tensor | None = None) -> tuple[Tensor, Tensor]:
        """[B, T] gives tokens [B, T, D] and their pool [B, D]."""
        x = self.project(self.embedding(ids))
        if mask is not None:
            kept = mask & (torch.rand(mask.shape, device=mask.device) >= self.token_dropout * self.training)
            x = x * kept.unsqueeze(-1)
        padded = functional.pad(x, (0, 0, 1, 1))
        x = x + functional.relu(self.neighbours(torch.cat([padded[:, :-2], x, padded[:, 2:]], -1)))
        for block in self.blocks:
            x = block(x, mask)
        return x, self.pool(x, mask)
