"""A drop folder through which other accounts, such as Dovecot's, hand in labels without being able to read any.

The folder has mode 3733 and the service's group: anyone may add a file, and only the service may list or read
them. Each file is a line of JSON and then the message. The files are untrusted, and are never the admin's labels.
"""

import contextlib
import json
import os
import pwd
import secrets
import stat
import time
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from spamlens.errors import SpamlensError
from spamlens.limits import MAX_BYTES

LABELS = ("ham", "spam", "forget")


class HandedIn(NamedTuple):
    label: str
    giver: str
    at: float
    raw: bytes


def hand_in(folder: Path, label: str, user: str, raw: bytes) -> None:
    path = folder / f"{time.time_ns()}-{secrets.token_hex(8)}.new"
    try:
        with open(path, "xb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
            os.fchmod(file.fileno(), 0o640)
            file.write(json.dumps({"label": label, "user": user}).encode() + b"\n" + raw)
        path.rename(path.with_suffix(".label"))
    except OSError as error:
        raise SpamlensError(f"Cannot hand in to {folder}: {error.strerror}. The service makes this folder.") from error


def collect(folder: Path) -> Iterator[HandedIn]:
    """Oldest first. Each file is removed when the next is asked for, so store one before going on."""
    for path in sorted(folder.glob("*.label")):
        try:
            item = _read(path)
        except (OSError, ValueError, KeyError, TypeError, RecursionError):
            item = None
        if item:
            yield item
        with contextlib.suppress(OSError):
            path.unlink()


def _read(path: Path) -> HandedIn | None:
    with open(path, "rb", opener=lambda name, flags: os.open(name, flags | os.O_NOFOLLOW | os.O_NONBLOCK)) as file:
        status = os.fstat(file.fileno())
        if not stat.S_ISREG(status.st_mode) or status.st_nlink != 1 or status.st_size > MAX_BYTES:
            return None
        note = json.loads(file.readline(1000))
        if note["label"] not in LABELS:
            return None
        giver = _giver(status.st_uid, str(note["user"]))
        return HandedIn(note["label"], giver, min(status.st_mtime, time.time()), file.read())


def _giver(uid: int, claimed: str) -> str:
    """A service account speaks for its mail users. Someone who can log in is themselves, whatever they claim."""
    try:
        account = pwd.getpwuid(uid)
    except KeyError:
        account = None
    is_service = uid == 0 or account is None or account.pw_shell.endswith(("nologin", "false"))
    name = claimed.strip().lower() if is_service and claimed.isprintable() else ""
    return name or (account.pw_name if account else f"uid {uid}")
