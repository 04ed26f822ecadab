"""Read messages from where people keep them: files, folders, mbox, Maildir and standard input.

Files may be compressed with gzip, xz or bzip2. A picture file counts as a message that holds just that picture.
Mailboxes are streamed, so memory does not grow with their size.
"""

import base64
import bz2
import gzip
import io
import lzma
import os
import re
import sys
import zlib
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, filterfalse
from pathlib import Path
from typing import IO, Any, NamedTuple, TypeVar

from .errors import SpamlensError
from .limits import MAX_BYTES

IMAGE_MAGIC = re.compile(
    rb"\xff\xd8\xff|\x89PNG|GIF8[79]a|RIFF....WEBP|BM....\0\0\0\0|II\*\0|MM\0\*|....ftypavi[fs]", re.S
)

_COMPRESSED: dict[bytes, Callable[[Any], Any]] = {b"\x1f\x8b": gzip.open, b"\xfd7zXZ": lzma.open, b"BZh": bz2.open}
_FOREIGN = {
    b"\xd0\xcf\x11\xe0": "an Outlook .msg or Office file; save the message as .eml",
    b"!BDN": "an Outlook .pst file; convert it to mbox, for example with readpst",
    b"PK\x03\x04": "a zip archive; unpack it first",
    b"\x28\xb5\x2f\xfd": "compressed with zstd; unpack it first",
}
_SEPARATOR = re.compile(rb"From (?!\s*:)")
_DATED_SEPARATOR = re.compile(rb"From (?:\S*\s+){1,3}[A-Z][a-z]{2},? .*\d\d:\d\d")
_HEADER = re.compile(rb"[!-9;-~]+[ \t]*:")
_QUOTED_FROM = re.compile(rb">+From ")
_HOUSEKEEPING = re.compile(
    r"dovecot[.-](?:uid|index|list\.index|keywords|acl|mailbox|svbin|sieve).*|courier(?:imap|pop3)\w*|subscriptions"
    r"|maildir(?:size|folder)|Thumbs\.db|desktop\.ini|table_of_contents|.*\.(?:msf|dat|plist)|\..*"
)
# Folders for junk, and amavis's files for mail that it held for other reasons than spam.
_NOT = {
    "ham": re.compile(r"(?i)(?:(?:inbox)?\.(?:.*\.)?)?(?:junk(?: e-?mail)?|spam|trash|deleted \w+)(?:\.(?!eml$).*)?"),
    "spam": re.compile(
        r"(?i)(?:badh|banned|clean|unchecked|archive)-[\w+-]{12}.*|\.?(?:inbox\.)?(?:sent(?: \w+)?|drafts)"
    ),
}
_BLOCK = 1 << 16
_BATCH_BYTES = 4 << 20

Item = TypeVar("Item", bound=tuple[Any, bytes])


class Message(NamedTuple):
    """A message and where it was found. One that is past the size limit is cut just beyond it."""

    name: str
    raw: bytes


def read_messages(
    paths: Iterable[str | Path],
    on_error: Callable[[SpamlensError], None] | None = None,
    skip: Callable[[str], bool] = lambda path: False,
) -> Iterator[Message]:
    """Every message under the paths, in order; "-" is standard input.

    A path that cannot be read raises SpamlensError, or is handed to `on_error` and passed over.
    `skip` is asked about each file and folder that is found inside a folder.
    """
    for path in paths:
        for file in _files(str(path), skip):
            try:
                yield from _read_file(file)
            except (OSError, EOFError, lzma.LZMAError, zlib.error, UnicodeError, SpamlensError) as cause:
                error = SpamlensError(f"{file}: {getattr(cause, 'strerror', None) or cause}")
                if on_error is None:
                    raise error from cause
                on_error(error)


def read_labelled(
    paths: Iterable[str | Path], label: str, on_error: Callable[[SpamlensError], None] | None = None
) -> Iterator[Message]:
    """The messages to be labelled ham or spam, less what lies among them under a name that says otherwise."""
    skipped: list[str] = []

    def contradicts(path: str) -> bool:
        if found := label in _NOT and _NOT[label].fullmatch(os.path.basename(path)):
            skipped.append(path)
        return bool(found)

    yield from read_messages(paths, on_error, contradicts)
    if skipped:
        others = f" and {len(skipped) - 1} more" * (len(skipped) > 1)
        print(f"Left out {skipped[0]!r}{others}: by name, not {label}. Name one to include it.", file=sys.stderr)


def in_batches(items: Iterable[Item], most: int) -> Iterator[list[Item]]:
    """Pairs whose second half is a message, `most` at a time, or fewer if they are large."""
    batch, size = [], 0
    for item in items:
        batch.append(item)
        size += len(item[1])
        if len(batch) == most or size > _BATCH_BYTES:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def picture_message(data: bytes) -> bytes:
    return b"Content-Type: application/octet-stream\nContent-Transfer-Encoding: base64\n\n" + base64.encodebytes(data)


def _files(path: str, skip: Callable[[str], bool]) -> Iterator[str]:
    if not os.path.isdir(path):
        yield path
        return
    unreadable: list[OSError] = []
    seen: set[str] = set()
    for folder, subfolders, names in os.walk(path, onerror=unreadable.append, followlinks=True):
        if (real := os.path.realpath(folder)) in seen:
            subfolders.clear()
            continue
        seen.add(real)
        maildir = "cur" in subfolders or "new" in subfolders
        # In a Maildir, dot folders are mail folders and tmp holds unfinished deliveries.
        unwanted = ("tmp",) if maildir else (".git", "__MACOSX")
        subfolders[:] = sorted(n for n in subfolders if n not in unwanted and not skip(os.path.join(folder, n)))
        files = (os.path.join(folder, name) for name in sorted(names) if not _HOUSEKEEPING.fullmatch(name))
        yield from filterfalse(skip, files)
    yield from (error.filename for error in unreadable)  # Opening them reports the cause.


def _read_file(name: str) -> Iterator[Message]:
    if name == "-":
        yield from _read_stream("standard input", sys.stdin.buffer)
    else:
        with open(name, "rb") as file:
            yield from _read_stream(name, file)


def _read_stream(name: str, stream: Any) -> Iterator[Message]:
    for magic, unpack in _COMPRESSED.items():
        if stream.peek(8).startswith(magic):
            stream = unpack(stream)
            break
    start = stream.peek(16)
    for magic, what in _FOREIGN.items():
        if start.startswith(magic):
            raise SpamlensError(f"this is {what}")
    if stream.peek(300)[257:262] == b"ustar":
        raise SpamlensError("this is a tar archive; unpack it first")
    if IMAGE_MAGIC.match(start):
        yield Message(name, picture_message(stream.read(MAX_BYTES)))
        return
    if start[:2] in (b"\xff\xfe", b"\xfe\xff"):  # As Notepad and PowerShell save it.
        stream = io.BytesIO(stream.read(2 * MAX_BYTES + 4).decode("utf-16").encode())
    elif b"\r" in (start := stream.peek(2000)[:2000])[:-1] and b"\n" not in start:  # As classic Mac OS programs do.
        stream = io.BufferedReader(_CarriageReturnsAsNewlines(stream))
    first = stream.readline(_BLOCK).removeprefix(b"\xef\xbb\xbf")
    while first.isspace():
        first = stream.readline(_BLOCK)
    if not first:
        return
    if name.endswith(".emlx") and first.strip().isdigit():  # Apple Mail's: a length, the message, and notes.
        yield Message(name, stream.read(min(int(first[:12]), MAX_BYTES + 1)))
        return
    if not _SEPARATOR.match(first):
        yield Message(name, first + stream.read(MAX_BYTES + 1))
        return
    for number, raw in enumerate(_split_mbox(stream, dated=bool(_DATED_SEPARATOR.match(first))), 1):
        if not (number == 1 and b"FOLDER INTERNAL DATA" in raw[:1024]):  # Dovecot's and UW-IMAP's bookkeeping.
            yield Message(f"{name}:{number}", raw)


class _CarriageReturnsAsNewlines(io.RawIOBase):
    def __init__(self, stream: IO[bytes]) -> None:
        self.stream = stream

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        data = self.stream.read(len(buffer)).replace(b"\r", b"\n")
        buffer[: len(data)] = data
        return len(data)


def _split_mbox(stream: IO[bytes], dated: bool) -> Iterator[bytes]:
    """Split after the first separator. A "From " line must look like the first, with a header after it."""
    message, held, previous = bytearray(), b"", b"\n"
    for line in chain(iter(lambda: stream.readline(_BLOCK), b""), [b""]):
        if held and _HEADER.match(line):
            yield _without_gap(message)
            message.clear()
        elif held:
            message += held
        held = b""
        if line[:1] in b"F>" and previous.endswith(b"\n"):
            if _DATED_SEPARATOR.match(line) or (not dated and previous.isspace() and _SEPARATOR.match(line)):
                held = previous = line
                continue
            if _QUOTED_FROM.match(line):
                line = line[1:]
        if len(message) <= MAX_BYTES + 2:
            message += line
        previous = line
    yield _without_gap(message)


def _without_gap(message: bytearray) -> bytes:
    gap = 2 if message.endswith(b"\n\r\n") else message.endswith(b"\n\n")
    return bytes(message[: len(message) - gap])
