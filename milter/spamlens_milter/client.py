"""The mail server's side of the milter protocol, version 6, for `spamlens doctor`, the tests and the benchmarks."""

import re
import socket
import struct
from dataclasses import dataclass, field

from .sockets import UnixSocket, parse_socket

ALL_OPTIONS = 0x1FFFFF
LEADING_SPACE = 0x100000
CHUNK = 65535

# For each command, the option that leaves it out and the option that leaves out its reply.
_OPTIONS = {
    b"C": (0x1, 0x1000),
    b"H": (0x2, 0x2000),
    b"M": (0x4, 0x4000),
    b"R": (0x8, 0x8000),
    b"B": (0x10, 0x80000),
    b"L": (0x20, 0x80),
    b"N": (0x40, 0x40000),
    b"T": (0x200, 0x10000),
}
_ENDINGS = {b"a": "accept", b"c": "accept", b"d": "discard", b"r": "reject", b"t": "tempfail"}
_HEADER = re.compile(rb"([!-9;-~]+):(.*(?:\n[ \t].*)*)\n")


@dataclass
class Outcome:
    action: str = "accept"
    reply: str = ""
    added: list[tuple[str, str]] = field(default_factory=list)
    deleted: list[tuple[str, int]] = field(default_factory=list)

    @property
    def status(self) -> str:
        return next((value.strip() for name, value in self.added if name == "X-Spam-Status"), "")


class MilterClient:
    """One connection, to `unix:PATH` or `inet:PORT@HOST`."""

    def __init__(
        self, address: str, client_ip: str = "192.0.2.7", helo: bytes = b"relay.example.net", offer: int = ALL_OPTIONS
    ) -> None:
        where = parse_socket(address)
        family = (
            socket.AF_UNIX
            if isinstance(where, UnixSocket)
            else socket.AF_INET6
            if ":" in where.host
            else socket.AF_INET
        )
        self.socket = socket.socket(family)
        self.incoming, self.outgoing = self.socket.makefile("rb"), bytearray()
        try:
            if isinstance(where, UnixSocket):
                self.socket.connect(str(where.path))
            else:
                self.socket.connect((where.host, where.port))
                self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            self.socket.settimeout(90)
            self._greet(client_ip, helo, offer)
        except OSError:
            self.__exit__()
            raise

    def _greet(self, client_ip: str, helo: bytes, offer: int) -> None:
        self._queue(b"O", struct.pack("!III", 6, 0x1FF, offer))
        self.options = struct.unpack_from("!III", self._packet()[1])[2]
        family = b"6" if ":" in client_ip else b"4"
        self._step(b"C", b"relay.example.net\0" + family + struct.pack("!H", 40025) + client_ip.encode() + b"\0")
        self._step(b"H", helo + b"\0")

    def __enter__(self) -> "MilterClient":
        return self

    def __exit__(self, *_: object) -> None:
        self.incoming.close()
        self.socket.close()

    def begin(
        self, raw: bytes, sender: bytes = b"a@example.net", to: bytes = b"kim@example.org", login: bytes = b""
    ) -> None:
        """Send all of a message but its end."""
        self._queue(b"D", b"Mi\0QUEUE1\0" + (b"{auth_authen}\0" + login + b"\0" if login else b""))
        self._step(b"M", b"<" + sender + b">\0")
        self._step(b"R", b"<" + to + b">\0")
        self._step(b"T", b"")
        raw, at = raw.replace(b"\r\n", b"\n"), 0
        while header := _HEADER.match(raw, at):
            value = header[2] if self.options & LEADING_SPACE else header[2].removeprefix(b" ")
            self._step(b"L", header[1] + b"\0" + value.replace(b"\0", b"")[:60000] + b"\0")
            at = header.end()
        self._step(b"N", b"")
        body = raw[at:].removeprefix(b"\n").replace(b"\n", b"\r\n")
        for at in range(0, len(body), CHUNK):
            if self._step(b"B", body[at : at + CHUNK]) == b"s":
                break
        self._flush()

    def end(self) -> Outcome:
        self._queue(b"E", b"")
        outcome = Outcome()
        while True:
            code, data = self._packet()
            texts = data[4 * (code in b"im") :].decode("utf-8", "replace").split("\0")
            if code in b"ih":
                outcome.added.insert(0 if code == b"i" else len(outcome.added), (texts[0], texts[1]))
            elif code == b"m":
                outcome.deleted.append((texts[0], int.from_bytes(data[:4], "big")))
            elif code == b"y":
                outcome.action, outcome.reply = "reject" if texts[0][0] == "5" else "tempfail", texts[0]
                return outcome
            elif code in _ENDINGS:
                outcome.action = _ENDINGS[code]
                return outcome

    def abort(self) -> None:
        self._queue(b"A", b"")

    def _step(self, command: bytes, data: bytes) -> bytes:
        unwanted, unanswered = _OPTIONS[command]
        if self.options & unwanted:
            return b"c"
        self._queue(command, data)
        return b"c" if self.options & unanswered else self._packet()[0]

    def _queue(self, command: bytes, data: bytes) -> None:
        self.outgoing += struct.pack("!I", len(data) + 1) + command + data

    def _flush(self) -> None:
        if self.outgoing:
            self.socket.sendall(self.outgoing)
            self.outgoing.clear()

    def _packet(self) -> tuple[bytes, bytes]:
        self._flush()
        packet = self.incoming.read(int.from_bytes(self.incoming.read(4), "big"))
        if not packet:
            raise ConnectionError("the milter hung up")
        return packet[:1], packet[1:]


def scan(address: str, raw: bytes, **envelope: bytes) -> Outcome:
    """One message on a connection of its own."""
    with MilterClient(address) as client:
        client.begin(raw, **envelope)
        return client.end()
