"""Keep the outputs of frozen networks between runs, in the user's cache folder."""

import hashlib
import os
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray


def digest(parts: Iterable[object]) -> str:
    total = hashlib.sha256()
    for part in parts:
        total.update(part if isinstance(part, bytes) else ascii(part).encode())
    return total.hexdigest()[:24]


def cached(kind: str, key: str, compute: Callable[[], NDArray[Any]]) -> NDArray[Any]:
    """`key` must be a digest of everything that `compute` depends on."""
    path = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "spamlens" / f"{kind}-{key}.npy"
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
        unfinished = path.with_suffix(f".{os.getpid()}.npy")
        np.save(unfinished, compute())
        unfinished.replace(path)
    array: NDArray[Any] = np.load(path, mmap_mode="r")
    return array
