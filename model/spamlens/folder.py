"""A model folder: its manifest, and the checks that it is whole and of a format that this release reads."""

import contextlib
import hashlib
import json
import math
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from .errors import SpamlensError

FORMAT = 1
MANIFEST = "manifest.json"
SITE_MANIFEST = "site.json"
SHIPPED = Path(__file__).parent / "shipped"

GRAPHS = ("text", "image", "fusion", "head")
TOKENIZER_FILE = "tokenizer.model"
PASSAGES_FILE = "passages.npy"

_REMEDY = "Name a whole model folder, or choose a model with `spamlens model activate`."


@dataclass(frozen=True)
class Manifest:
    """All that inference needs to know besides the files."""

    name: str
    max_tokens: int
    image_size: int
    signs: list[str]
    """The head's evidence inputs, in order."""
    cost_ratio: float
    """How many missed spams one flagged ham is worth."""
    calibration: dict[str, list[float]]
    """For each route, the slope and intercept that turn the head's output into log-odds."""
    checksums: dict[str, str] = field(default_factory=dict)
    format: int = FORMAT

    @property
    def version(self) -> str:
        """The name, with a digest that changes whenever scores could."""
        digest = hashlib.sha256(json.dumps(asdict(self), sort_keys=True).encode())
        return f"{self.name}-{digest.hexdigest()[:8]}"

    @property
    def least_cost_log_odds(self) -> float:
        return math.log(self.cost_ratio)

    def write(self, folder: Path) -> None:
        (folder / MANIFEST).write_text(json.dumps(asdict(self), indent=1) + "\n")


def checksum(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()


def read_manifest(folder: Path, verify: bool = True) -> Manifest:
    """The manifest of a folder whose files all match their checksums. Raises SpamlensError otherwise."""
    with _reading(folder / MANIFEST) as values:
        manifest = Manifest(**values)
        damaged = [name for name, digest in manifest.checksums.items() if verify and checksum(folder / name) != digest]
    if damaged:
        raise SpamlensError(f"The model file {folder / damaged[0]} is damaged: its checksum differs. {_REMEDY}")
    return manifest


def read_site_manifest(folder: Path) -> dict[str, str]:
    with _reading(folder / SITE_MANIFEST) as values:
        return {key: str(values[key]) for key in ("version", "base", "checksum")}


def version_of(folder: Path) -> str:
    """Of a model or a site layer, without loading it."""
    if (folder / SITE_MANIFEST).exists():
        return read_site_manifest(folder)["version"]
    return read_manifest(folder, verify=False).version


def base_folder(folder: Path) -> Path | None:
    """Where the network of a model is: in the folder itself, unless that is a site layer. None if it is gone."""
    if not (folder / SITE_MANIFEST).exists():
        return folder
    base = read_site_manifest(folder)["base"]
    beside = folder.resolve().parent / base
    return SHIPPED if base == version_of(SHIPPED) else beside if beside.is_dir() else None


@contextlib.contextmanager
def _reading(path: Path) -> Iterator[dict[str, Any]]:
    try:
        values = json.loads(path.read_bytes())
        if values["format"] > FORMAT:
            raise SpamlensError(
                f"The model in {path.parent} has format {values['format']}. Upgrade spamlens to use it."
            )
        yield values
    except OSError as error:
        raise SpamlensError(f"Cannot read the model file {error.filename}: {error.strerror}. {_REMEDY}") from error
    except (ValueError, TypeError, KeyError, AttributeError) as error:
        raise SpamlensError(f"{path} is not a model manifest ({error}). {_REMEDY}") from error
