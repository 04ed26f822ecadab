"""Read a model folder's quantised graphs back into the torch network that they were exported from."""

from pathlib import Path

import numpy as np
import onnx
import torch
from onnx import numpy_helper

from spamlens.errors import SpamlensError
from spamlens.folder import GRAPHS, read_manifest

from .networks.network import Network
from .recipe import Recipe


def read_network(folder: Path, recipe: Recipe) -> Network:
    """`recipe` is the one that made the model. Nothing is downloaded."""
    state = {
        f"{graph}.{name}": values for graph in GRAPHS for name, values in _weights(folder / f"{graph}.onnx").items()
    }
    network = Network(recipe, state["text.embedding.weight"], len(read_manifest(folder).signs), pretrained=False)
    if missing := network.load_state_dict(state, strict=False).missing_keys:
        raise SpamlensError(f"The model in {folder} cannot be fine-tuned: it has no weight {missing[0]}.")
    return network.eval()


def _weights(path: Path) -> dict[str, torch.Tensor]:
    stored = {weight.name: numpy_helper.to_array(weight) for weight in onnx.load(path).graph.initializer}
    weights = {}
    for stored_name, values in stored.items():
        name = stored_name.removesuffix("_quantized")
        if name != stored_name:
            values = (values.astype(np.float32) - stored.get(f"{name}_zero_point", 0)) * stored[f"{name}_scale"]
        weights[name.removesuffix(".T")] = torch.tensor(values.T if name.endswith(".T") else values)
    return weights
