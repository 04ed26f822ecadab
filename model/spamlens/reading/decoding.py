"""Undo transfer encodings and charsets as forgivingly as mail clients do. Nothing here raises on bad input."""

import binascii
import logging
import re

import pybase64
from bs4 import UnicodeDammit

logging.getLogger("bs4.dammit").setLevel(logging.ERROR)  # It warns about every undecodable byte.

_NOT_BASE64 = bytes(c for c in range(256) if not re.match(rb"[A-Za-z0-9+/=]", bytes([c])))
_BASE64_RUN = re.compile(rb"[^=]{2,}")
_MAX_PADDING = 20_000
_PADDED_SOFT_BREAK = re.compile(rb"=[ \t]+(?=\r?\n)")
# Python knows these and no mail client does, so naming one would garble the text for the filter alone.
_NOT_CHARSETS = ["punycode", "idna", "unicode_escape", "unicode-escape", "raw_unicode_escape", "raw-unicode-escape"]


def to_text(data: bytes, charset: str = "", html: bool = False) -> str:
    if charset in ("utf-8", "utf8"):  # Obeyed, or one stray byte would blind the filter and not the reader.
        return data.decode("utf-8-sig", "replace")
    known = [charset] if charset else []
    guess = UnicodeDammit(data, known, is_html=html, user_encodings=["utf-8"], exclude_encodings=_NOT_CHARSETS)
    return guess.unicode_markup or ""


def from_base64(data: bytes) -> bytes:
    """Decode it all: foreign characters are skipped, and padding ends only its own run."""
    clean = data.translate(None, _NOT_BASE64).rstrip(b"=")
    if clean.count(b"=") > _MAX_PADDING:  # In one pass instead, at the price of a zero byte for each.
        clean = clean.replace(b"=", b"A")
    runs = _BASE64_RUN.findall(clean) if b"=" in clean else [clean]
    whole = (run[:-1] if len(run) % 4 == 1 else run + b"=" * (-len(run) % 4) for run in runs)
    return b"".join(pybase64.b64decode(run, validate=True) for run in whole)


def from_transfer(data: bytes, encoding: str) -> bytes:
    if "base64" in encoding:
        return from_base64(data)
    if "quoted-printable" in encoding:
        return binascii.a2b_qp(_PADDED_SOFT_BREAK.sub(b"=", data))
    return data
