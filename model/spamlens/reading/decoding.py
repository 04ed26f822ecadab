"""Undo transfer encodings and charsets as forgivingly as mail clients do. Nothing here raises on bad input."""

import binascii
import logging
import re

import pybase64
import webencodings

logging.getLogger("bs4.dammit").setLevel(logging.ERROR)  # It warns about every undecodable byte.

_NOT_BASE64 = bytes(c for c in range(256) if not re.match(rb"[A-Za-z0-9+/=]", bytes([c])))
_BASE64_RUN = re.compile(rb"[^=]{2,}")
_MAX_PADDING = 20_000
_PADDED_SOFT_BREAK = re.compile(rb"=[ \t]+(?=\r?\n)")
# Mail in these is often in a superset, or is shown by mail clients though not by browsers.
_CODECS = {
    "gbk": "gb18030", "shift_jis": "cp932", "big5": "cp950", "iso-2022-jp": "iso2022_jp_ext", "utf-16": "utf-16",
    "utf-32": "utf-32", "utf-7": "utf-7", "unicode-1-1-utf-7": "utf-7", "iso-2022-kr": "iso2022_kr", "hz-gb-2312": "hz",
}  # fmt: skip


def to_text(data: bytes, charset: str = "", html: bool = False) -> str:
    """A charset that clients know is obeyed, or one stray byte would blind the filter and not the reader."""
    known = webencodings.lookup(charset) if "ascii" not in charset else None
    if codec := _CODECS.get(charset) or (known and _CODECS.get(known.name, known.codec_info.name)):
        return data.decode(codec if codec not in ("replacement", "x-user-defined") else "latin-1", "replace")
    if data.isascii():
        return data.decode()
    from bs4 import UnicodeDammit  # Slow to load, and most mail never needs it.

    return UnicodeDammit(data, is_html=html, user_encodings=["utf-8"]).unicode_markup or ""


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
