"""Recognise a message again after delivery has added headers, changed line ends or quoted lines for an mbox."""

import hashlib
import re

_BLANK_LINE = re.compile(rb"(?:\A|\n)\r?\n")
_OWN_HEADERS = re.compile(rb"(?im)^(from|subject)[ \t]*:(.*(?:\n[ \t].*)*)")
_QUOTED_FROM = re.compile(rb"\n>+From ")


def split_message(raw: bytes) -> tuple[bytes, bytes]:
    """The header block with its last line end, and the blank line with the body."""
    blank = _BLANK_LINE.search(raw)
    cut = blank.start() + (blank.start() > 0 or len(blank[0]) > 2) if blank else len(raw)
    return raw[:cut], raw[cut:]


def body_digest(raw: bytes) -> bytes:
    return hashlib.sha256(_QUOTED_FROM.sub(b"\nFrom ", split_message(raw)[1]).translate(None, b" \t\r\n")).digest()


def fingerprint(raw: bytes) -> str:
    """The same for messages with one From, Subject and body."""
    headers = sorted((name.lower(), value.split()) for name, value in _OWN_HEADERS.findall(split_message(raw)[0]))
    return hashlib.sha256(repr(headers).encode() + body_digest(raw)).hexdigest()[:32]
