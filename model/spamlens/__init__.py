"""Judge a mail message: ``spamlens.Classifier().classify(raw)`` returns a ``Verdict``."""

from typing import TYPE_CHECKING, Any

from .errors import SpamlensError
from .verdict import Envelope, Route, Verdict

if TYPE_CHECKING:
    from .classifier import Classifier

__all__ = ["Classifier", "Envelope", "Route", "SpamlensError", "Verdict"]
__version__ = "0.1.0"


def __getattr__(name: str) -> Any:
    # Loaded on first use: the milter's front process and most commands never need the inference libraries.
    if name == "Classifier":
        from .classifier import Classifier

        return Classifier
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
