"""Split a header block, and read words, addresses and parameters from its values. Nothing here raises on bad syntax."""

import binascii
import re
from itertools import groupby
from urllib.parse import unquote_to_bytes

from ..limits import MAX_HEADERS, Limit, PastLimit
from ..mail import Address
from .decoding import from_base64, to_text
from .links import host_of

MAX_VALUE = 4096
"""Bytes read of one header, once its runs of white space are squeezed."""

_NAME = re.compile(rb"([!-9;-~]{1,998})[ \t]*:")
_LATER_NAME = re.compile(rb"([^\r\n:]{0,997}[^\s:])[ \t]*:")
_END = re.compile(rb"\n(?![ \t])")
_BLANK = re.compile(rb"\r?\n")
_STRAY_LINES = re.compile(rb"(?:[^\r\n][^\n]{0,998}\n){1,20}?(?=content-t[a-z-]+:)", re.I)
_ENCODED_WORD = re.compile(rb"=\?([\w.:-]+)(?:\*[\w-]*)?\?([bq])\?([^?]*)\?=(?: (?==\?))?", re.I)
_PARAMETER = re.compile(rb'[; ]([\w-]+)(?:\*(\d{1,3}))?(\*)? ?= ?(?:"((?:\\.|[^"\\])*)"?|([^;]*))')
# Quoted strings, comments and encoded words may show an address, and never are one.
_NOT_ADDRESS = re.compile(rb'"(?:\\.|[^"\\])*"|\((?:\\.|[^()\\]|\([^()]*\))*\)|=\?[^?]*\?.\?[^?]*\?=')
_IN_BRACKETS = re.compile(rb"< ?([^<>@ ]{1,256})@([^<>@ ]{1,256}) ?>")
_BARE = re.compile(rb"(?<![^<>(),;: ])([^<>(),;:@ ]{1,256})@([^<>(),;:@ ]{1,256})")

Headers = list[tuple[bytes, bytes]]


def split_headers(raw: bytes, start: int, end: int, in_part: bool = False) -> tuple[Headers, int]:
    """The headers at `start`, with lower-case names, and where the body begins.

    As in Postfix, the first line that is no header begins the body. Clients skip such lines inside a part,
    and take any line with a colon for a header once the block has begun.
    """
    headers: Headers = []
    while True:
        if name := (_LATER_NAME if headers else _NAME).match(raw, start, end):
            if len(headers) == MAX_HEADERS:
                raise PastLimit(Limit.HEADERS)
            stop = _END.search(raw, name.end(), end)
            start = stop.end() if stop else end
            headers.append((name[1].lower(), raw[name.end() : start]))
        elif in_part and (stray := _STRAY_LINES.match(raw, start, end)):
            start = stray.end()
        else:
            blank = _BLANK.match(raw, start, end)
            return headers, blank.end() if blank else start


def unfold(value: bytes) -> bytes:
    return b" ".join(value.split(None, MAX_VALUE))[:MAX_VALUE]


def words(value: bytes) -> str:
    """The text of an unfolded value, with RFC 2047 words decoded, also where one character is cut between two."""
    pieces = _ENCODED_WORD.split(value)
    chunks = [(b"", pieces[0])]
    for charset, scheme, data, plain in zip(*(pieces[n::4] for n in (1, 2, 3, 4)), strict=True):
        decoded = from_base64(data) if scheme in b"bB" else binascii.a2b_qp(data, header=True)
        chunks += [(charset.lower(), decoded), (b"", plain)]
    runs = groupby((chunk for chunk in chunks if chunk[1]), key=lambda chunk: chunk[0])
    return "".join(to_text(b"".join(data for _, data in run), charset.decode()) for charset, run in runs)


def address(value: bytes) -> Address:
    """The first mailbox of an unfolded value, with all that a client would show in front of it as the name."""
    masked = _NOT_ADDRESS.sub(lambda part: (b" " if part[0][:1] == b"(" else b"_") * len(part[0]), value)
    found = _IN_BRACKETS.search(masked) or _BARE.search(masked)
    if not found or re.search(rb"[/?#\\:%]", found[2]):
        return Address(words(value).strip('"<> '))
    name = value[: found.start()] or value[found.end() :].partition(b",")[0]
    user = to_text(value[found.start(1) : found.end(1)]).strip('"').lower()
    return Address(words(name).strip("\"'()<> "), user, host_of("http://" + to_text(found[2])))


def parameters(value: bytes) -> dict[bytes, bytes]:
    """The parameters of an unfolded value, with RFC 2231 sections joined. Of two with one name, the first holds."""
    sections: dict[bytes, dict[int, bytes]] = {}
    for name, number, extended, quoted, bare in _PARAMETER.findall(value):
        data = re.sub(rb"\\(.)", rb"\1", quoted) if quoted else bare.strip()
        if extended:
            data = unquote_to_bytes(data.split(b"'", 2)[-1])
        sections.setdefault(name.lower(), {}).setdefault(int(number or 0), data)
    return {name: b"".join(parts[n] for n in sorted(parts)) for name, parts in sections.items()}
