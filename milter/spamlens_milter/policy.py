"""Decide what becomes of a message. Nothing here touches a socket."""

import math
from dataclasses import dataclass, replace
from enum import Enum
from typing import NamedTuple

from spamlens.verdict import CERTAIN, THRESHOLD, Envelope, Route, Verdict

from .config import Config
from .lists import domains_over, in_networks
from .marking import Headers, unscored_headers, verdict_headers


class Action(str, Enum):
    ACCEPT = "accept"
    TAG = "tag"
    QUARANTINE = "quarantine"
    REJECT = "reject"
    TEMPFAIL = "tempfail"


class Scan(NamedTuple):
    """What a worker found."""

    verdict: Verdict
    author: str = ""
    """From, with its name."""
    subject: str = ""
    address: str = ""
    """From's address alone."""
    verified: bool = False
    """Whether a trusted verifier vouches for that address's domain."""


class Thresholds(NamedTuple):
    """Infinite where an action is off."""

    spam: float
    quarantine: float
    reject: float


@dataclass(frozen=True)
class Decision:
    action: Action
    headers: Headers = ()
    """To go on top, in this order."""
    reply: tuple[str, str, str] | None = None
    """SMTP code, enhanced status and text."""
    verdict: Verdict | None = None
    note: str = ""
    """For the log: why there is no verdict, or the id in the quarantine."""
    subject_tag: str = ""


@dataclass(frozen=True)
class Arrival:
    """A message to store, with what the daemon knows of it."""

    raw: bytes
    envelope: Envelope
    queue_id: str
    verdict: Verdict
    author: str = ""
    subject: str = ""


RELEASED = Decision(Action.ACCEPT, unscored_headers("RELEASED"), note="released")


def exemption(envelope: Envelope, config: Config) -> Decision | None:
    """The decision for mail that is not scored at all."""
    if envelope.login:
        return Decision(Action.ACCEPT, note="authenticated")
    if config.trusted_networks and in_networks(envelope.client_ip, config.trusted_networks):
        return Decision(Action.ACCEPT, note="trusted network")
    return None


def deferral(why: str) -> Decision:
    return Decision(Action.TEMPFAIL, reply=("451", "4.7.1", f"Spam filter {why}, try again later"), note=why)


def on_failure(config: Config) -> Decision:
    """For a message that could not be scored. It is never rejected."""
    if config.on_failure == "tempfail":
        return deferral("could not scan the message")
    return Decision(Action.ACCEPT, unscored_headers("UNSCANNED"), note="unscanned")


def decide(scan: Scan | None, envelope: Envelope, config: Config, deliver: bool = False) -> Decision:
    """`scan` is None if scoring failed. With `deliver`, the caller can only tag."""
    if scan and scan.verdict.refusal and not deliver:
        code, status = ("552", "5.3.4") if "LIMIT_SIZE" in scan.verdict.reasons else ("550", "5.7.1")
        return Decision(Action.REJECT, reply=(code, status, scan.verdict.refusal), verdict=scan.verdict)
    verdict = _by_list(scan, envelope, config) or (scan.verdict if scan else None)
    if verdict is None:
        return on_failure(config)
    limits = thresholds(envelope.recipients, config)
    verdict = replace(verdict, spam=verdict.score >= limits.spam)
    if verdict.spam and verdict.score >= limits.reject and not deliver:
        return Decision(Action.REJECT, reply=("550", "5.7.1", "Message refused as spam"), verdict=verdict)
    if verdict.spam and verdict.score >= limits.quarantine and not deliver:
        return Decision(Action.QUARANTINE, verdict=verdict)
    action, tag = (Action.TAG, config.subject_tag) if verdict.spam else (Action.ACCEPT, "")
    return Decision(action, verdict_headers(verdict, limits.spam), verdict=verdict, subject_tag=tag)


def thresholds(recipients: tuple[str, ...], config: Config) -> Thresholds:
    """One verdict covers all recipients, so each threshold is the highest among them: nobody loses mail to another."""
    each = [_thresholds_for(recipient, config) for recipient in recipients or ("",)]
    held = max(min(one.quarantine, one.reject) for one in each)  # Who would reject it does not mind its being held.
    return Thresholds(max(one.spam for one in each), held, max(one.reject for one in each))


def wants_copy(decision: Decision, config: Config) -> bool:
    """Whether delivered mail is near enough to the threshold to be worth a label."""
    if not (config.copy_margin and decision.verdict and decision.action in (Action.ACCEPT, Action.TAG)):
        return False
    return abs(decision.verdict.score - THRESHOLD) <= config.copy_margin


def _thresholds_for(recipient: str, config: Config) -> Thresholds:
    own = (
        next((config.domains[d] for d in domains_over(recipient) if d in config.domains), None)
        if config.domains
        else None
    )
    scores = [getattr(own if own and name in own.model_fields_set else config, name) for name in config.SCORES]
    spam, quarantine, reject = (math.inf if score is None else score for score in scores)
    # RFC 5321 4.5.1: postmaster must be reachable, not least to report a wrong rejection.
    if recipient.lower().partition("@")[0] == "postmaster":
        return Thresholds(spam, math.inf, math.inf)
    return Thresholds(spam, quarantine, reject)


def _by_list(scan: Scan | None, envelope: Envelope, config: Config) -> Verdict | None:
    if not (config.allow or config.block) or (scan and scan.verdict.refusal):
        return None
    claimed = [envelope.sender, scan.address if scan else ""]
    believed = claimed if config.allow_unverified else claimed[1:] * bool(scan and scan.verified)
    route, model = (scan.verdict.route, scan.verdict.model) if scan else (Route.TEXT, "none")
    if config.allowed.has_client(envelope.client_ip) or any(map(config.allowed.has_sender, believed)):
        return Verdict(False, -CERTAIN, route, ("ALLOW_LIST",), model)
    if config.blocked.has_client(envelope.client_ip) or any(map(config.blocked.has_sender, claimed)):
        return Verdict(True, CERTAIN, route, ("BLOCK_LIST",), model)
    return None
