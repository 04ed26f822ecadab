"""Write a network as four ONNX graphs with int8 weights.

Each weight keeps the name of its torch parameter, with `.T` if it is transposed, so that it can be read back.
"""

import logging
import warnings
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import torch
from onnx import helper, numpy_helper
from onnxruntime.quantization import QuantType, quantize_dynamic

from .networks.network import Network
from .recipe import Recipe


def export(network: Network, recipe: Recipe, folder: Path, quantise: bool = True) -> None:
    network = network.cpu().eval()
    size, width, signs = recipe.image.size, recipe.width, network.head.signs
    pixels = torch.zeros(1, size, size, 3, dtype=torch.uint8)
    image_tokens = network.image(pixels)[0].detach()
    graphs: dict[str, tuple[dict[str, torch.Tensor], dict[str, Any], list[str]]] = {
        "text": ({"ids": torch.ones(1, 9, dtype=torch.long)}, {"ids": {1: "length"}}, ["tokens", "pooled"]),
        "image": ({"pixels": pixels}, {}, ["tokens", "pooled"]),
        "fusion": ({"text": torch.zeros(1, 9, width), "image": image_tokens}, {"text": {1: "length"}}, ["pooled"]),
        "head": (
            {"pooled": torch.zeros(3, width), "evidence": torch.zeros(3, signs)},
            {"pooled": {0: "rows"}, "evidence": {0: "rows"}},
            ["logits"],
        ),
    }
    logging.disable(logging.WARNING)  # The exporter and the quantiser advise on much that does not apply.
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            for name, (inputs, axes, outputs) in graphs.items():
                module, path = getattr(network, name), folder / f"{name}.onnx"
                program = torch.onnx.export(
                    module, tuple(inputs.values()), input_names=list(inputs), output_names=outputs,
                    dynamic_shapes=[axes.get(key) for key in inputs], opset_version=20, verbose=False,
                )  # fmt: skip
                assert program is not None
                _save(_tidied(program.model_proto, module), path, name if quantise else "")
    finally:
        logging.disable(logging.NOTSET)


def _save(model: onnx.ModelProto, path: Path, quantised_as: str) -> None:
    if quantised_as in ("text", "fusion"):
        # Seven bits, because processors without VNNI overflow when they multiply full-range bytes.
        quantize_dynamic(
            model, path, ["MatMul", "Gather"], per_channel=True, reduce_range=True, weight_type=QuantType.QInt8
        )
    else:
        # The head stays in float: it is tiny, and a row's score must not depend on the rows beside it.
        onnx.save(_with_int8_weights(model) if quantised_as == "image" else model, path)


def _tidied(model: onnx.ModelProto, module: torch.nn.Module) -> onnx.ModelProto:
    """Name the weights after their parameters, and drop the exporter's notes, which hold local paths."""
    names = {}
    for name, parameter in module.named_parameters():
        values = parameter.detach().numpy()
        if values.ndim == 2:
            names[values.T.tobytes()] = f"{name}.T"
        names[values.tobytes()] = name
    graph, renamed = model.graph, {}
    for weight in graph.initializer:
        renamed[weight.name] = weight.name = names.get(numpy_helper.to_array(weight).tobytes(), weight.name)
    for node in graph.node:
        node.input[:] = [renamed.get(name, name) for name in node.input]
    del graph.value_info[:]
    annotated: list[Any] = [model, graph, *graph.node, *graph.initializer, *graph.input, *graph.output]
    for item in annotated:
        del item.metadata_props[:]
    return model


def _with_int8_weights(model: onnx.ModelProto) -> onnx.ModelProto:
    """Store the upper stages' pointwise convolutions as int8, with a scale for each channel.

    They are two thirds of the weights. Rounding the small early and depthwise ones too moves the logits of some
    pictures by five. The runtime expands the weights once, on loading, and computes in float.
    """
    graph, nodes = model.graph, []
    for weight in [w for w in graph.initializer if w.name.startswith("upper.") and w.dims[2:] == [1, 1]]:
        name, values = weight.name, numpy_helper.to_array(weight)
        scale = np.maximum(np.abs(values).max(axis=(1, 2, 3), keepdims=True), 1e-12) / 127
        weight.CopyFrom(numpy_helper.from_array(np.round(values / scale).astype(np.int8), f"{name}_quantized"))
        graph.initializer.append(numpy_helper.from_array(scale.astype(np.float32), f"{name}_scale"))
        nodes += [
            helper.make_node("Cast", [f"{name}_quantized"], [f"{name}_float"], to=onnx.TensorProto.FLOAT),
            helper.make_node("Mul", [f"{name}_float", f"{name}_scale"], [name]),
        ]
    nodes += graph.node
    del graph.node[:]
    graph.node.extend(nodes)
    return model
