"""The training loop. Each step's examples and dropout follow from the seed and the step, so a run resumes exactly."""

import math
import sys
import time
from pathlib import Path
from random import Random
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

from spamlens_milter.terminal import progress

from .data.batches import Batches
from .data.examples import Examples
from .networks.head import kind_log_probabilities
from .networks.network import Network
from .recipe import Recipe

CHECKPOINT_SECONDS = 30.0
KIND_SMOOTHING = 0.0005


def cost_sensitive_loss(logits: Tensor, spam: Tensor, ham_weight: float) -> Tensor:
    """Cross-entropy in which a ham weighs `ham_weight` spams, so that learning goes where mistakes are dear.

    This shifts the logits by the log of the weight. Calibration takes that shift out again, and the threshold
    then applies the cost once.
    """
    weights = torch.where(spam > 0.5, 1.0, ham_weight) * 2 / (1 + ham_weight)
    return functional.binary_cross_entropy_with_logits(logits, spam, weights, reduction="none")


def kind_loss(votes: Tensor, kinds: Tensor) -> Tensor:
    """Teaches the encoders what the content is, whoever sent it. The smoothing leaves evidence room to overrule it."""
    logs = kind_log_probabilities(votes)
    return -(logs + kinds.log()).logsumexp(-1) - KIND_SMOOTHING * logs.mean(-1)


def fit(
    network: Network,
    examples: Examples,
    batches: Batches,
    recipe: Recipe,
    checkpoint: Path | None = None,
    run: str = "",
) -> None:
    """Train in place. A checkpoint is taken up only if it belongs to the same `run`."""
    plan, optimisers = recipe.training, _optimisers(network, recipe)
    peaks = [(group, group["lr"]) for optimiser in optimisers for group in optimiser.param_groups]
    dense = [parameter for group in optimisers[0].param_groups for parameter in group["params"]]
    first, saved_at = 0, time.monotonic()
    if (
        checkpoint
        and checkpoint.exists()
        and (state := torch.load(checkpoint, batches.device, weights_only=True))["run"] == run
    ):
        first = state["step"]
        network.load_state_dict(state["network"])
        for optimiser, saved in zip(optimisers, state["optimisers"], strict=True):
            optimiser.load_state_dict(saved)
        groups = [group for optimiser in optimisers for group in optimiser.param_groups]
        peaks = [(group, peak) for group, (_, peak) in zip(groups, peaks, strict=True)]
        print(f"Resuming at step {first} of {plan.steps}.", file=sys.stderr)

    network.train()
    for step in progress(range(first, plan.steps), "Training", plan.steps, first):
        rng = Random(f"{recipe.seed}/{step}")
        torch.manual_seed(rng.getrandbits(32))
        for group, peak in peaks:  # A short warm-up, then a cosine.
            group["lr"] = peak * min(1, 20 * (step + 1) / plan.steps) * (1 + math.cos(math.pi * step / plan.steps)) / 2
        network.zero_grad()
        for batch in batches.of([examples.draw(rng) for _ in range(plan.batch)], rng):
            logits, votes = network(batch.ids, batch.features, batch.evidence)
            losses = (
                cost_sensitive_loss(logits, batch.spam, plan.ham_weight).mean(1) + kind_loss(votes, batch.kinds) / 2
            )
            (losses.sum() / plan.batch).backward()
        torch.nn.utils.clip_grad_norm_(dense, 1.0)
        for optimiser in optimisers:
            optimiser.step()
        if checkpoint and (time.monotonic() - saved_at > CHECKPOINT_SECONDS or step + 1 == plan.steps):
            state = {"network": network.state_dict(), "optimisers": [each.state_dict() for each in optimisers]}
            torch.save(state | {"run": run, "step": step + 1}, checkpoint.with_suffix(".new"))
            checkpoint.with_suffix(".new").replace(checkpoint)
            saved_at = time.monotonic()
    network.eval()


def _optimisers(network: Network, recipe: Recipe) -> list[torch.optim.Optimizer]:
    plan, embedding, upper = recipe.training, network.text.embedding.weight, list(network.image.upper.parameters())
    apart = {id(parameter) for parameter in [embedding, *upper]}
    rest = [parameter for parameter in network.parameters() if parameter.requires_grad and id(parameter) not in apart]
    groups: list[dict[str, Any]] = [{"params": rest}, {"params": upper, "lr": plan.image_rate}]
    return [
        torch.optim.AdamW(groups, plan.rate, weight_decay=0.05, fused=True),
        torch.optim.SparseAdam([embedding], plan.embedding_rate),
    ]
