"""Run a model folder's four ONNX graphs on one core."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
import onnxruntime
from numpy.typing import NDArray

from .folder import GRAPHS

Floats = NDArray[np.float32]


class Encoded(NamedTuple):
    """An encoder's output: [1, length, width] and [1, width]."""

    tokens: Floats
    pooled: Floats


def open_graph(path: Path) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1  # Workers are the parallelism.
    options.enable_mem_pattern = False  # It would plan anew for every length of text.
    options.log_severity_level = 3
    return onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])


class Engine:
    def __init__(self, folder: Path) -> None:
        self.graphs = {name: open_graph(folder / f"{name}.onnx") for name in GRAPHS}

    def text(self, ids: list[int]) -> Encoded:
        return Encoded(*self.graphs["text"].run(None, {"ids": np.array([ids], np.int64)}))

    def image(self, pixels: NDArray[np.uint8]) -> Encoded:
        return Encoded(*self.graphs["image"].run(None, {"pixels": pixels[None]}))

    def fuse(self, text: Encoded, image: Encoded) -> Floats:
        pooled: Floats = self.graphs["fusion"].run(None, {"text": text.tokens, "image": image.tokens})[0]
        return pooled

    def head(self, pooled: Floats, evidence: Floats) -> Floats:
        """[rows, width] and [rows, signs] give [rows]."""
        logits: Floats = self.graphs["head"].run(None, {"pooled": pooled, "evidence": evidence})[0]
        return logits
