"""The header by which the daemon knows a released message, and which no sender can make.

It is a keyed hash of the time, the recipients and the body. The daemon removes it like any X-Spam header, and
one that leaks is good only for sending the same text to the same people for a few minutes.
"""

import contextlib
import hashlib
import hmac
import os
import secrets
import tempfile
import time
from collections.abc import Iterable
from pathlib import Path

from .identity import body_digest
from .state import give_to_owner

HEADER = "X-Spam-Released"
KEY_FILE = "release.key"
VALID_SECONDS = 900


def make_mark(state_dir: Path, raw: bytes, recipients: Iterable[str]) -> str:
    path = state_dir / KEY_FILE
    if not path.exists():
        with tempfile.NamedTemporaryFile(dir=state_dir) as file, contextlib.suppress(FileExistsError):
            file.write(secrets.token_bytes(32))
            file.flush()
            os.fsync(file.fileno())
            give_to_owner(Path(file.name))
            os.link(file.name, path)  # Of two admins at once, the first one's key holds.
    return _mark(path.read_bytes(), int(time.time()), raw, recipients)


def is_valid(mark: bytes, state_dir: Path, raw: bytes, recipients: Iterable[str]) -> bool:
    try:
        key, made_at = (state_dir / KEY_FILE).read_bytes(), int(mark.partition(b".")[0][:20])
    except (OSError, ValueError):
        return False
    fresh = len(key) == 32 and abs(time.time() - made_at) < VALID_SECONDS
    return fresh and hmac.compare_digest(mark.strip(), _mark(key, made_at, raw, recipients).encode())


def _mark(key: bytes, made_at: int, raw: bytes, recipients: Iterable[str]) -> str:
    signed = ascii((made_at, sorted({recipient.lower() for recipient in recipients}), body_digest(raw)))
    return f"{made_at}.{hmac.new(key, signed.encode(), hashlib.sha256).hexdigest()[:32]}"
