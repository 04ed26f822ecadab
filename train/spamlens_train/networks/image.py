"""The image encoder: a pretrained timm network whose last feature map becomes a sequence of tokens."""

from itertools import pairwise
from typing import Any

import timm
import torch
from torch import Tensor, nn
from torch.nn.utils import fuse_conv_bn_eval

from spamlens.errors import SpamlensError

from ..recipe import Recipe
from .layers import Pool


class ImageEncoder(nn.Module):
    mean: Tensor
    std: Tensor

    def __init__(self, recipe: Recipe, pretrained: bool = True) -> None:
        super().__init__()
        try:
            source: Any = timm.create_model(recipe.image.model, pretrained=pretrained).eval()
            _fold_batch_norms(source)
            stages = [source.conv_stem, source.bn1, *source.blocks]
        except (OSError, RuntimeError, AttributeError) as error:
            raise SpamlensError(f"Cannot use {recipe.image.model} as the image encoder: {error}") from error
        self.lower = nn.Sequential(*stages[: -recipe.image.tuned_stages]).requires_grad_(False)
        self.upper = nn.Sequential(*stages[-recipe.image.tuned_stages :])
        for name in ("mean", "std"):
            self.register_buffer(
                name, 255 * torch.tensor(source.pretrained_cfg[name]).view(1, 3, 1, 1), persistent=False
            )
        channels = self.upper(self.lower(torch.zeros(1, 3, 64, 64))).shape[1]
        self.project = nn.Sequential(nn.LayerNorm(channels), nn.Dropout(0.1), nn.Linear(channels, recipe.width))
        self.pool = Pool(recipe.width)

    def frozen(self, pixels: Tensor) -> Tensor:
        """[B, S, S, 3] bytes give the feature map [B, C, H, W] of the stages that are not trained."""
        features: Tensor = self.lower((pixels.permute(0, 3, 1, 2).float() - self.mean) / self.std)
        return features

    def tuned(self, features: Tensor) -> tuple[Tensor, Tensor]:
        """Tokens [B, V, D] and their pool [B, D]."""
        features = features.contiguous(memory_format=torch.channels_last) if self.training else features  # Faster.
        tokens = self.project(self.upper(features).flatten(2).transpose(1, 2))
        return tokens, self.pool(tokens)

    def forward(self, pixels: Tensor) -> tuple[Tensor, Tensor]:
        return self.tuned(self.frozen(pixels))


def _fold_batch_norms(network: nn.Module) -> None:
    """Merge each batch norm into its convolution: batches here are too small and too mixed to update them."""
    for parent in list(network.modules()):
        for (conv_name, conv), (norm_name, norm) in pairwise(list(parent.named_children())):
            if isinstance(conv, nn.Conv2d) and isinstance(norm, nn.BatchNorm2d):
                setattr(parent, conv_name, fuse_conv_bn_eval(conv, norm))
                setattr(parent, norm_name, getattr(norm, "act", nn.Identity()))
