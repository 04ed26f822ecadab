"""One connection from the MTA. The callbacks only collect a message, and apply the decision at its end.

libmilter moves a connection between threads, so no lock or native state is held from one callback to the next.
All but `eom` send no reply, which saves the round trips, and in which an exception would hang the message: a
fault is remembered instead, and `eom` deals with it.
"""

import contextlib
import time
from collections import Counter
from dataclasses import dataclass, field, replace
from typing import Any

import milter

from spamlens.limits import MAX_BYTES, MAX_HEADERS, Limit
from spamlens.verdict import Envelope

from .. import marking, policy, release_mark
from ..log import log
from ..policy import Action, Decision
from .service import Service

_SILENT = {
    "connect": milter.P_NR_CONN,
    "hello": milter.P_NR_HELO,
    "envfrom": milter.P_NR_MAIL,
    "envrcpt": milter.P_NR_RCPT,
    "header": milter.P_NR_HDR,
    "body": milter.P_NR_BODY,
}
_WANTED = sum(_SILENT.values()) | milter.P_NODATA | milter.P_NOEOH | milter.P_NOUNKNOWN | milter.P_HDR_LEADSPC
_RESERVE_AHEAD = 1 << 15
"""Bytes, so that not every header takes the service's lock."""
_RESULTS = {Action.REJECT: milter.REJECT, Action.TEMPFAIL: milter.TEMPFAIL, Action.QUARANTINE: milter.DISCARD}


@dataclass
class _Message:
    envelope: Envelope
    counted: bool
    """Whether the service has counted it in."""
    recipients: list[str] = field(default_factory=list)
    head: list[bytes] = field(default_factory=list)
    chunks: list[bytes] = field(default_factory=list)
    size: int = 0
    reserved: int = 0
    headers: int = 0
    forged: Counter[str] = field(default_factory=Counter)
    subject: bytes | None = None
    mark: bytes = b""
    decision: Decision | None = None
    """Set if it is known before the end, after which nothing more is buffered."""


class Session:
    def __init__(self, service: Service, context: Any) -> None:
        self.service, self.context = service, context
        self.protocol = 0
        self.client = Envelope()
        self.message: _Message | None = None

    def negotiate(self, options: list[int]) -> None:
        actions, offered = options[:2]
        self.protocol = offered & _WANTED
        options[:] = [actions & (milter.ADDHDRS | milter.CHGHDRS | milter.SETSYMLIST), self.protocol, 0, 0]
        if actions & milter.SETSYMLIST:  # So that a changed macro list in the MTA cannot hide a login.
            self.context.setsymlist(milter.M_ENVFROM, "i {auth_authen}")
            self.context.setsymlist(milter.M_EOM, "i")

    def collect(self, step: str, *arguments: Any) -> int:
        """Run one of the callbacks before the end of the message."""
        try:
            getattr(self, step)(*arguments)
        except Exception as error:
            log.error("callback_failed", step=step, cause=type(error).__name__)
            if self.message:
                self._settle(self.message, policy.on_failure(self.service.config))
        return int(milter.NOREPLY if self.protocol & _SILENT[step] else milter.CONTINUE)

    def connect(self, name: str, _family: int, address: tuple[str, int] | str | None) -> None:
        self.client = Envelope(client_name=name, client_ip=address[0] if isinstance(address, tuple) else "")

    def hello(self, name: str) -> None:
        self.client = replace(self.client, helo=name)

    def envfrom(self, sender: bytes, *_parameters: bytes) -> None:
        self.forget()
        envelope = replace(self.client, sender=_mailbox(sender), login=self._macro("{auth_authen}"))
        self.message = _Message(
            envelope, self.service.begin(), decision=policy.exemption(envelope, self.service.config)
        )
        if not self.message.counted:
            self._settle(self.message, policy.deferral("is stopping"))

    def envrcpt(self, recipient: bytes, *_parameters: bytes) -> None:
        self._current().recipients.append(_mailbox(recipient))

    def header(self, name: str, value: bytes) -> None:
        message = self._current()
        message.headers += 1
        if marking.is_ours(name):
            message.forged[name.lower()] += 1
            if name.lower() == release_mark.HEADER.lower():
                message.mark = message.mark or value
        elif message.subject is None and name.lower() == "subject":
            message.subject = value
        if message.headers <= MAX_HEADERS:
            self._buffer(message, message.head, b"%s:%s\r\n" % (name.encode(), self._spaced(value)))
        if message.headers > MAX_HEADERS and not message.decision:
            self._settle(message, self.service.refuse(Limit.HEADERS, message.envelope))

    def body(self, chunk: bytes) -> None:
        message = self._current()
        self._buffer(message, message.chunks, chunk)

    def eom(self) -> int:
        started, message = time.perf_counter(), self._current()
        envelope = replace(message.envelope, recipients=tuple(message.recipients))
        try:
            decision = message.decision or self._decide(message, envelope)
        except Exception as error:
            log.error("callback_failed", step="eom", cause=type(error).__name__)
            decision = policy.on_failure(self.service.config)
        try:
            self._apply(decision, message)
        except milter.error:  # Delivering now could leave a forged verdict in place.
            decision = Decision(Action.TEMPFAIL, note="the MTA did not take the changes")
        finally:
            self.forget()
        self.service.record(decision, envelope, self._macro("i"), message.size, time.perf_counter() - started)
        return int(_RESULTS.get(decision.action, milter.CONTINUE))

    def forget(self) -> int:
        """Drop the message in hand: it has ended, or was aborted, or the connection has closed."""
        message, self.message = self.message, None
        if message:
            self._drop_content(message)
            if message.counted:
                self.service.end()
        return int(milter.CONTINUE)

    def _decide(self, message: _Message, envelope: Envelope) -> Decision:
        raw = b"".join([*message.head, b"\r\n", *message.chunks])
        message.chunks = []
        if message.mark and release_mark.is_valid(
            message.mark, self.service.config.state_dir, raw, envelope.recipients
        ):
            return policy.RELEASED
        return self.service.judge(raw, envelope, self._macro("i"))

    def _current(self) -> _Message:
        if self.message is None:  # The MAIL callback was lost, which pymilter does on an undecodable argument.
            self.envfrom(b"")
        assert self.message
        return self.message

    def _buffer(self, message: _Message, buffer: list[bytes], data: bytes) -> None:
        message.size += len(data)
        if message.decision:
            return
        if message.size > MAX_BYTES:
            self._settle(message, self.service.refuse(Limit.SIZE, message.envelope))
        elif message.size <= message.reserved:
            buffer.append(data)
        elif self.service.reserve(more := len(data) + _RESERVE_AHEAD):
            message.reserved += more
            buffer.append(data)
        else:
            self._settle(message, policy.deferral("is overloaded"))

    def _settle(self, message: _Message, decision: Decision) -> None:
        message.decision = message.decision or decision
        self._drop_content(message)

    def _drop_content(self, message: _Message) -> None:
        self.service.release(message.reserved)
        message.head, message.chunks, message.reserved = [], [], 0

    def _apply(self, decision: Decision, message: _Message) -> None:
        if decision.reply:
            self.context.setreply(*decision.reply)
        if decision.action in _RESULTS:
            return
        # From the last down: Postfix renumbers after each deletion and Sendmail does not.
        for name, count in message.forged.items():
            for index in range(count, 0, -1):
                self.context.chgheader(name, index, None)
        space = " " if self.protocol & milter.P_HDR_LEADSPC else ""
        if decision.subject_tag:
            with contextlib.suppress(UnicodeDecodeError):  # pymilter cannot write such a Subject back unharmed.
                subject = marking.tagged(message.subject or b"", decision.subject_tag).decode().replace("\r\n", "\n")
                self.context.chgheader("Subject", 1, space + subject)
        for name, value in reversed(decision.headers):
            self.context.addheader(name, space + value, 0)

    def _spaced(self, value: bytes) -> bytes:
        """A header's value as it was sent: libmilter folds with a bare LF, and may have eaten the first space."""
        value = value.replace(b"\r\n", b"\n").replace(b"\n", b"\r\n")
        return value if self.protocol & milter.P_HDR_LEADSPC else b" " + value

    def _macro(self, name: str) -> str:
        try:
            return self.context.getsymval(name) or ""
        except UnicodeDecodeError:
            return "(not UTF-8)"


def _mailbox(address: bytes) -> str:
    return address.decode("utf-8", "replace").strip().removeprefix("<").removesuffix(">")
