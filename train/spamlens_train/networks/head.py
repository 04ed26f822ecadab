"""The head that all routes share: what kind of content is this, and is such content spam under this evidence?

The same evidence means different things for different content. A stranger's link condemns a bank notice, and
says little in a private letter. So the content votes for kinds, the evidence says for each kind how well it
fits spam and how well it fits ham, and the logit compares the two sums.
"""

import torch
from torch import Tensor, nn

KINDS = ("person", "firm", "notice", "good picture", "phishing", "spam", "bad picture")
_BAD = ("phishing", "spam", "bad picture")
VARIETIES = 2
"""Each kind has this many varieties, which the head finds for itself."""


class Head(nn.Module):
    def __init__(self, width: int, signs: int) -> None:
        super().__init__()
        self.signs, count = signs, len(KINDS) * VARIETIES
        self.content = nn.Sequential(nn.Dropout(0.1), nn.Linear(width, count))
        self.evidence = nn.Sequential(nn.Linear(signs, width), nn.GELU(), nn.Linear(width, 2 * count))
        leaning = torch.tensor([2.0 if kind in _BAD else -2.0 for kind in KINDS]).repeat_interleave(VARIETIES)
        self.leaning = nn.Parameter(torch.stack([leaning, -leaning]).clamp(max=0) * 2)

    def forward(self, pooled: Tensor, evidence: Tensor) -> Tensor:
        """[B, D] and [B, signs] give logits [B]."""
        return self.decide(self.content(pooled), evidence)

    def decide(self, votes: Tensor, evidence: Tensor) -> Tensor:
        # The factor speeds up learning from the few signs that are set.
        fits = self.evidence(3 * evidence).unflatten(-1, (2, -1)) + self.leaning  # [..., 2, count]
        totals = (fits + votes.unsqueeze(-2)).logsumexp(-1)
        return totals[..., 0] - totals[..., 1]


def kind_log_probabilities(votes: Tensor) -> Tensor:
    """[B, kinds]"""
    return votes.log_softmax(-1).unflatten(-1, (len(KINDS), VARIETIES)).logsumexp(-1)
