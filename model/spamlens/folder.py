"""A model folder: its manifest, and the checks that it is whole and of a format that this release reads."""

import hashlib
import json
import math
from dataclasses import asdict, dataclass, field
from pathlib import Path

from .errors import SpamlensError

FORMAT = 1
MANIFEST = "manifest.json"
SHIPPED = Path(__file__).parent / "shipped"

GRAPHS = ("text", "image", "fusion", "head")
TOKENIZER_FILE = "tokenizer.model"
PASSAGES_FILE = "passages.npy"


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


def read_manifest(folder: Path) -> Manifest:
    """The manifest of a folder whose files all match their checksums. Raises SpamlensError otherwise."""
    remedy = "Name a folder that `spamlens train` wrote, or leave the setting out to use the shipped model."
    try:
        values = json.loads((folder / MANIFEST).read_bytes())
        if values["format"] > FORMAT:
            raise SpamlensError(f"The model in {folder} has format {values['format']}. Upgrade spamlens to use it.")
        manifest = Manifest(**values)
        damaged = [name for name, expected in manifest.checksums.items() if checksum(folder / name) != expected]
    except OSError as error:
        raise SpamlensError(f"Cannot read the model file {error.filename}: {error.strerror}. {remedy}") from error
    except (ValueError, TypeError, KeyError, AttributeError) as error:
        raise SpamlensError(f"{folder / MANIFEST} is not a model manifest ({error}). {remedy}") from error
    if damaged:
        raise SpamlensError(f"The model file {folder / damaged[0]} is damaged: its checksum differs. Copy it again.")
    return manifest
