"""The limits past which a message is refused, so that padding is no way around the filter."""

from enum import Enum

from .verdict import CERTAIN, Route, Verdict

MAX_BYTES = 64 << 20
MAX_PARTS = 1000
MAX_DEPTH = 50
MAX_HEADERS = 1000


class Limit(Enum):
    """Each limit, with the words that refuse a message for it."""

    SIZE = f"Message is larger than the limit of {MAX_BYTES >> 20} MiB"
    PARTS = f"Message has more than the limit of {MAX_PARTS} MIME parts"
    DEPTH = f"Message is nested deeper than the limit of {MAX_DEPTH} MIME levels"
    HEADERS = f"Message has more than the limit of {MAX_HEADERS} headers"

    def verdict(self, model: str) -> Verdict:
        return Verdict(True, CERTAIN, Route.TEXT, (f"LIMIT_{self.name}",), model, refusal=self.value)


class PastLimit(Exception):
    """Stops the reading of a message. It never leaves `reading.parse`."""

    def __init__(self, limit: Limit) -> None:
        self.limit = limit
