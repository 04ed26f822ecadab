"""Attention and pooling. A mask is [B, T] and true for real tokens; without one, all are real."""

import torch
from torch import Tensor, nn
from torch.nn import functional


class Block(nn.Module):
    """A pre-norm transformer layer, in which tokens attend to themselves or to another sequence."""

    def __init__(self, width: int, heads: int, dropout: float) -> None:
        super().__init__()
        self.heads = heads
        self.norm, self.query, self.key, self.value = nn.LayerNorm(width), *(nn.Linear(width, width) for _ in range(3))
        self.out, self.dropout = nn.Linear(width, width), nn.Dropout(dropout)
        self.feed = nn.Sequential(
            nn.LayerNorm(width), nn.Linear(width, 2 * width), nn.ReLU(), nn.Linear(2 * width, width)
        )

    def forward(self, x: Tensor, mask: Tensor | None = None, other: Tensor | None = None) -> Tensor:
        """`mask` belongs to the sequence that is attended to."""
        normed = self.norm(x)  # [B, T, D]
        source = normed if other is None else self.norm(other)  # [B, S, D]
        query, key, value = (
            part.unflatten(-1, (self.heads, -1)).transpose(1, 2)  # [B, H, T or S, D / H]
            for part in (self.query(normed), self.key(source), self.value(source))
        )
        seen = functional.scaled_dot_product_attention(query, key, value, None if mask is None else mask[:, None, None])
        x = x + self._dropped(self.out(seen.transpose(1, 2).flatten(2)))
        return x + self._dropped(self.feed(x))

    def _dropped(self, x: Tensor) -> Tensor:
        """Dropout of whole channels, which needs a hundredth of the random numbers."""
        return x * self.dropout(torch.ones_like(x[:, :1])) if self.training else x


class Pool(nn.Module):
    """A weighted mean of the tokens. The weights are learned, so that filler can count for little."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.norm, self.focus = nn.LayerNorm(width), nn.Parameter(0.01 * torch.randn(width))

    def forward(self, x: Tensor, mask: Tensor | None = None) -> Tensor:
        x = self.norm(x)
        scores = (x * self.focus).sum(-1)  # [B, T]
        if mask is not None:
            scores = scores.masked_fill(~mask, -1e4)
        return (functional.softmax(scores, -1).unsqueeze(-1) * x).sum(1)
