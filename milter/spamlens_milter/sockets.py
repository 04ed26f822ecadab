"""The address that the milter listens on, in libmilter's and in Postfix's spelling."""

import re
from pathlib import Path
from typing import NamedTuple

from .places import POSTFIX_QUEUE

_INET = re.compile(r"(inet6?):(\d{1,5})(?:@\[?([\w.:-]+)\]?)?")
_POSTFIX_INET = re.compile(r"inet:([\w.-]+):(\d+)")
_MAX_PATH = 107


class UnixSocket(NamedTuple):
    path: Path

    def __str__(self) -> str:
        return f"unix:{self.path}"

    def for_postfix(self) -> str:
        """A path under the queue folder is given relative to it, which holds with and without a chroot."""
        return f"unix:{self.path.relative_to(POSTFIX_QUEUE) if self.path.is_relative_to(POSTFIX_QUEUE) else self.path}"


class InetSocket(NamedTuple):
    family: str
    port: int
    host: str

    def __str__(self) -> str:
        return f"{self.family}:{self.port}@{self.host}"

    def for_postfix(self) -> str:
        return f"inet:[{self.host}]:{self.port}" if ":" in self.host else f"inet:{self.host}:{self.port}"


def parse_socket(text: str) -> UnixSocket | InetSocket:
    """Raises ValueError with the remedy. Without a host, an inet socket is on loopback: the protocol has no login."""
    kind, _, rest = text.partition(":")
    if text.startswith("/") or (kind in ("unix", "local") and rest):
        path = Path(text if text.startswith("/") else rest).absolute()
        if len(bytes(path)) > _MAX_PATH:
            raise ValueError(f"a socket's path holds at most {_MAX_PATH} bytes; choose a shorter one")
        return UnixSocket(path)
    if (found := _INET.fullmatch(text)) and 0 < int(found[2]) < 65536:
        return InetSocket(found[1], int(found[2]), found[3] or ("::1" if found[1] == "inet6" else "127.0.0.1"))
    if found := _POSTFIX_INET.fullmatch(text):
        raise ValueError(f"that is Postfix's spelling; here it is inet:{found[2]}@{found[1]}")
    raise ValueError("write unix:PATH or inet:PORT@HOST")
