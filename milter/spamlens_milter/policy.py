"""Decide what becomes of a message, and write the headers that say so. Nothing here touches a socket."""

import ipaddress
from dataclasses import dataclass
from enum import Enum

from spamlens.verdict import THRESHOLD, Envelope, Verdict

from .config import Config

MAX_STARS = 50


class Action(str, Enum):
    ACCEPT = "accept"
    TAG = "tag"
    QUARANTINE = "quarantine"
    REJECT = "reject"
    TEMPFAIL = "tempfail"


@dataclass(frozen=True)
class Decision:
    action: Action
    headers: tuple[tuple[str, str], ...] = ()
    """To go on top, in this order. They are ASCII, and hold nothing that the sender wrote."""
    reply: tuple[str, str, str] | None = None
    """SMTP code, enhanced status and text."""
    verdict: Verdict | None = None
    note: str = ""
    """For the log: why there is no verdict, or the id in the quarantine."""


@dataclass(frozen=True)
class Arrival:
    """A message to store, with what the daemon knows of it."""

    raw: bytes
    envelope: Envelope
    queue_id: str
    verdict: Verdict
    author: str = ""
    subject: str = ""


RELEASED = Decision(
    Action.ACCEPT, (("X-Spam-Status", f"No, score=0.00 required={THRESHOLD:.2f} tests=RELEASED"),), note="released"
)


def is_ours(header_name: str) -> bool:
    """Whether an incoming header could be taken for our verdict."""
    name = header_name.lower()
    return name == "x-spam" or name.startswith("x-spam-")


def exemption(envelope: Envelope, config: Config) -> Decision | None:
    """The decision for mail that is not scored at all."""
    if envelope.login:
        return Decision(Action.ACCEPT, note="authenticated")
    client = _address(envelope.client_ip) if config.trusted_networks else None
    if client and any(client in network for network in config.trusted_networks):
        return Decision(Action.ACCEPT, note="trusted network")
    return None


def deferral(why: str) -> Decision:
    return Decision(Action.TEMPFAIL, reply=("451", "4.7.1", f"Spam filter {why}, try again later"), note=why)


def on_failure(config: Config) -> Decision:
    """For a message that could not be scored. It is never rejected."""
    if config.on_failure == "tempfail":
        return deferral("could not scan the message")
    status = f"No, score=0.00 required={THRESHOLD:.2f} tests=UNSCANNED"
    return Decision(Action.ACCEPT, (("X-Spam-Status", status),), note="unscanned")


def decide(verdict: Verdict, envelope: Envelope, config: Config) -> Decision:
    if verdict.refusal:
        code, status = ("552", "5.3.4") if "LIMIT_SIZE" in verdict.reasons else ("550", "5.7.1")
        return Decision(Action.REJECT, reply=(code, status, verdict.refusal), verdict=verdict)
    # RFC 5321 4.5.1: postmaster must be reachable, not least to report a wrong rejection.
    for_postmaster = any(address.lower().split("@")[0] == "postmaster" for address in envelope.recipients)
    if config.reject_score is not None and verdict.score >= config.reject_score and not for_postmaster:
        return Decision(Action.REJECT, reply=("550", "5.7.1", "Message refused as spam"), verdict=verdict)
    if config.quarantine_score is not None and verdict.score >= config.quarantine_score and not for_postmaster:
        return Decision(Action.QUARANTINE, verdict=verdict)
    return Decision(Action.TAG if verdict.spam else Action.ACCEPT, verdict_headers(verdict), verdict=verdict)


def wants_copy(decision: Decision, config: Config) -> bool:
    """Whether delivered mail is near enough to the threshold to be worth a label."""
    if not (config.copy_margin and decision.verdict and decision.action in (Action.ACCEPT, Action.TAG)):
        return False
    return abs(decision.verdict.score - THRESHOLD) <= config.copy_margin


def verdict_headers(verdict: Verdict) -> tuple[tuple[str, str], ...]:
    status = (
        f"{'Yes' if verdict.spam else 'No'}, score={verdict.score + 0.0:.2f} required={THRESHOLD:.2f} "
        f"tests={','.join(verdict.reasons) or 'none'} route={verdict.route} model={verdict.model}"
    )
    flags = (("X-Spam", "Yes"), ("X-Spam-Flag", "YES")) if verdict.spam else ()
    return (*flags, ("X-Spam-Status", status), ("X-Spam-Level", "*" * min(int(verdict.score), MAX_STARS)))


def _address(text: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        address = ipaddress.ip_address(text)
    except ValueError:
        return None
    return getattr(address, "ipv4_mapped", None) or address
