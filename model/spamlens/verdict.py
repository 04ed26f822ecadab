"""What goes into a classification besides the message, and what comes out."""

from dataclasses import dataclass
from enum import Enum

THRESHOLD = 5.0
"""The score of least expected cost. Every model's log-odds are shifted so that it falls here."""

CERTAIN = 1000.0
"""The score of a message that is spam by rule: GTUBE, or past a limit."""


class Route(str, Enum):
    """Which encoders read a message."""

    TEXT = "TEXT"
    IMAGE = "IMAGE"
    MULTIMODAL = "MULTIMODAL"

    def __str__(self) -> str:
        return self.value


@dataclass(frozen=True)
class Envelope:
    """What the MTA knows. Addresses have no angle brackets; all but `client_ip` and `login` are the sender's claims."""

    sender: str = ""
    recipients: tuple[str, ...] = ()
    client_ip: str = ""
    client_name: str = ""
    helo: str = ""
    login: str = ""


@dataclass(frozen=True)
class Verdict:
    """The judgement of one message. `refusal` says why it should not be accepted at all, if so."""

    spam: bool
    score: float
    route: Route
    reasons: tuple[str, ...]
    model: str
    refusal: str = ""
