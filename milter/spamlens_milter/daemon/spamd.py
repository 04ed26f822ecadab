"""Answer the spamd protocol, so that spamc, Exim and procmail can use spamlens in SpamAssassin's place.

Requests are untrusted and the protocol has no login. Nothing is rejected or quarantined here: the client acts.
"""

import contextlib
import re
import socket
import threading
import time
import zlib

from spamlens.errors import SpamlensError
from spamlens.limits import MAX_BYTES, Limit
from spamlens.signs import NOTES, SIGNS
from spamlens.verdict import Envelope

from .. import policy
from ..identity import split_message
from ..marking import marked
from ..policy import Action, Decision, Scan
from ..sockets import InetSocket, UnixSocket
from .listener import bind
from .pool import Overloaded
from .service import Service

IDLE_SECONDS = 30
MAX_CONNECTIONS = 200

_REQUEST = re.compile(rb"(CHECK|SYMBOLS|REPORT|REPORT_IFSPAM|PROCESS|HEADERS|PING|SKIP|TELL) SPAMC/(\d\.\d+)\s*")
_UNAVAILABLE, _TEMPFAIL, _PROTOCOL = "69 EX_UNAVAILABLE", "75 EX_TEMPFAIL", "76 EX_PROTOCOL"


class _Refusal(Exception):
    """The arguments are a status from sysexits.h and the cause."""


def serve_spamd(address: UnixSocket | InetSocket, service: Service) -> None:
    """Listen, and answer in the background. Like spamd's own, a Unix socket is open to all local users."""
    listening, places = bind(address, mode=0o666), threading.Semaphore(MAX_CONNECTIONS)

    def answer(connection: socket.socket) -> None:
        with connection, contextlib.suppress(OSError):
            _Exchange(connection, service).run()
        places.release()

    def accept() -> None:
        while places.acquire():
            try:
                threading.Thread(target=answer, args=[listening.accept()[0]], daemon=True).start()
            except OSError:  # Out of file descriptors, for now.
                places.release()
                time.sleep(0.1)

    threading.Thread(target=accept, daemon=True).start()


class _Exchange:
    def __init__(self, connection: socket.socket, service: Service) -> None:
        connection.settimeout(IDLE_SECONDS)
        self.connection, self.stream, self.service = connection, connection.makefile("rb"), service
        self.reserved = 0

    def run(self) -> None:
        counted = self.service.begin()
        try:
            if not counted:
                raise _Refusal(_TEMPFAIL, "stopping")
            self.connection.sendall(self._answer())
        except _Refusal as refusal:
            self.connection.sendall("SPAMD/1.0 {}: {}\r\n".format(*refusal.args).encode())
        finally:
            self.stream.close()
            self.service.release(self.reserved)
            if counted:
                self.service.end()

    def _answer(self) -> bytes:
        if not (request := _REQUEST.fullmatch(self.stream.readline(100))):
            raise _Refusal(_PROTOCOL, "bad request line")
        verb, version, headers = request[1].decode(), float(request[2]), self._headers()
        if verb in ("PING", "SKIP"):
            return b"SPAMD/1.5 0 PONG\r\n" * (verb == "PING")
        raw = self._message(headers)
        if verb == "TELL":
            return self._tell(headers, raw)
        started, user = time.perf_counter(), headers.get("user", "")
        envelope, config = Envelope(recipients=(user,) * ("@" in user)), self.service.config
        try:
            decision = policy.decide(self._scan(raw), envelope, config, deliver=True)
        except Overloaded:
            decision = policy.deferral("is overloaded")
        self.service.record(decision, envelope, "spamd", len(raw), time.perf_counter() - started)
        if decision.action is Action.TEMPFAIL:
            raise _Refusal(_TEMPFAIL, decision.note)
        return _response(verb, version, raw, decision, policy.thresholds(envelope.recipients, config).spam)

    def _scan(self, raw: bytes) -> Scan | None:
        return Scan(Limit.SIZE.verdict(self.service.pool.model)) if len(raw) > MAX_BYTES else self.service.scan(raw)

    def _headers(self) -> dict[str, str]:
        headers: dict[str, str] = {}
        for _line in range(100):
            if not (line := self.stream.readline(1000).strip()):
                return headers
            name, _, value = line.decode("utf-8", "replace").partition(":")
            headers[name.lower()] = value.strip()
        raise _Refusal(_PROTOCOL, "too many headers")

    def _message(self, headers: dict[str, str]) -> bytes:
        length = headers.get("content-length")
        if length is not None and not (re.fullmatch(r"[0-9]{1,12}", length) and int(length) <= MAX_BYTES):
            raise _Refusal(_PROTOCOL, f"bad Content-length, or over {MAX_BYTES >> 20} MiB")
        chunks, left = [], MAX_BYTES + 1 if length is None else int(length)
        while left and (chunk := self.stream.read(min(left, 1 << 16))):
            chunks.append(self._reserve(chunk))
            left -= len(chunk)
        if left and length is not None:
            raise _Refusal(_PROTOCOL, "the message is shorter than its Content-length")
        if headers.get("compress") != "zlib":
            return b"".join(chunks)
        try:
            return self._reserve(zlib.decompressobj().decompress(b"".join(chunks), MAX_BYTES + 1))
        except zlib.error:
            raise _Refusal(_PROTOCOL, "bad compression") from None

    def _reserve(self, data: bytes) -> bytes:
        if not self.service.reserve(len(data)):
            raise _Refusal(_TEMPFAIL, "is overloaded")
        self.reserved += len(data)
        return data

    def _tell(self, headers: dict[str, str], raw: bytes) -> bytes:
        """Anyone can claim any name, so these are users' labels and never the admin's."""
        config = self.service.config
        if not config.spamd_tell:
            raise _Refusal(_UNAVAILABLE, "TELL is off; see the setting spamd_tell")
        from ..learning import apply_label
        from ..store.database import open_store

        forgetting = "local" in headers.get("remove", "")
        label = "forget" if forgetting else headers.get("message-class") if "local" in headers.get("set", "") else ""
        if label not in ("ham", "spam", "forget") or len(raw) > MAX_BYTES:
            raise _Refusal(_PROTOCOL, "TELL takes Set: local with a Message-class, or Remove: local")
        user = headers.get("user", "").lower()
        try:
            with open_store(config.state_dir, config.database_url) as store, store.writing() as connection:
                done = apply_label(connection, config, label, raw, user if user and user.isprintable() else "spamc")
        except SpamlensError:
            raise _Refusal(_TEMPFAIL, "the store failed") from None
        did = b"DidRemove: local\r\n" if forgetting else b"DidSet: local\r\n"
        return b"SPAMD/1.1 0 EX_OK\r\n" + did * done + b"\r\n"


def _response(verb: str, version: float, raw: bytes, decision: Decision, required: float) -> bytes:
    verdict = decision.verdict
    spam, score, reasons = (verdict.spam, verdict.score, verdict.reasons) if verdict else (False, 0.0, ("UNSCANNED",))
    shown = score if spam else min(score, required - 0.1)  # Clients compare the two numbers after rounding.
    body = None
    if verb == "SYMBOLS":
        body = ",".join(reasons).encode() + b"\r\n" * (version < 1.3)
    elif verb.startswith("REPORT"):
        lines = [f"spamlens scored this message {shown:.1f} points; spam starts at {required:.1f}.", ""]
        lines += [f"  {name:24}{(SIGNS | NOTES).get(name, '')}" for name in reasons]
        body = "\n".join([*lines, ""]).encode() * (spam or verb == "REPORT")
    elif verb == "PROCESS":
        body = marked(raw, decision.headers, decision.subject_tag)
    elif verb == "HEADERS":
        head, rest = split_message(marked(raw, decision.headers, decision.subject_tag))
        body = head + rest[: rest.find(b"\n") + 1]
    length = f"Content-length: {len(body)}\r\n" if body is not None and (version >= 1.3 or verb == "PROCESS") else ""
    return f"SPAMD/1.1 0 EX_OK\r\n{length}Spam: {spam} ; {shown:.1f} / {required:.1f}\r\n\r\n".encode() + (body or b"")
