"""Find the MIME tree of a message (RFC 2046), however broken, within the limits on parts and depth.

Parts are offsets into the message, so an attachment that nobody reads is never copied or decoded.
"""

from __future__ import annotations

import re
from dataclasses import dataclass, field

from ..limits import MAX_BYTES, MAX_DEPTH, MAX_HEADERS, MAX_PARTS, Limit, PastLimit
from .decoding import from_transfer
from .headers import Headers, parameters, split_headers, unfold, words

_ALL_HEADERS = 100 * MAX_HEADERS
"""In all parts together: enough for a digest of as many forwarded messages as the limit on parts allows."""
_DELIMITER_LINES = 100 * MAX_PARTS
"""Lines that begin like a delimiter, whether or not they open a part."""

_TYPE = re.compile(rb"[\w.+-]+/[\w.+-]+")
_LEAD_IN = re.compile(rb"(?:\xef\xbb\xbf)?(?:\s*>?From (?!\s*:)[^\n]*\n)?")
_DELIMITER_END = re.compile(rb"(--)?[ \t\r]*(?:\n|\Z)")
_LIKELY_DELIMITER = re.compile(rb"(?im)^--(\S[^\r\n]{0,200}?)[ \t\r]*\ncontent-")
_MESSAGES = ("message/rfc822", "message/global", "message/news")


@dataclass
class Part:
    """A leaf, a multipart, or a forwarded message whose only child is that message."""

    headers: Headers
    raw: bytes = field(repr=False)
    start: int
    end: int
    type: str = "text/plain"
    charset: str = ""
    encoding: str = ""
    filename: str = ""
    children: list[Part] = field(default_factory=list)
    margins: list[Part] = field(default_factory=list)
    """A multipart's preamble and epilogue, which clients show only when there is nothing else."""

    def header(self, name: bytes) -> bytes:
        return next((unfold(value) for key, value in self.headers if key == name), b"")

    def data(self, most: int = MAX_BYTES) -> bytes:
        """The content of the first `most` encoded bytes."""
        return from_transfer(self.raw[self.start : min(self.end, self.start + most)], self.encoding)


def read_tree(raw: bytes) -> Part:
    """Raises PastLimit, and nothing else."""
    if len(raw) > MAX_BYTES:
        raise PastLimit(Limit.SIZE)
    if b"\n" not in raw.rstrip(b"\n"):
        raw = raw.replace(b"\r", b"\n")
    return _Walk().part(raw, header_start(raw), len(raw), 0)


def header_start(raw: bytes) -> int:
    """Where the headers begin, after any byte order mark or mbox separator line."""
    lead_in = _LEAD_IN.match(raw)
    return lead_in.end() if lead_in else 0


def describe(raw: bytes, start: int, end: int, in_part: bool = False, default: str = "text/plain") -> Part:
    """One part by its own headers, without its children."""
    headers, body = split_headers(raw, start, end, in_part)
    part = Part(headers, raw, body, end)
    content_type = part.header(b"content-type")
    found, given = _TYPE.search(content_type.partition(b";")[0]), parameters(content_type)
    part.type = found[0].decode().lower() if found else default
    part.charset = re.sub(rb"[^\w.:-]", b"", given.get(b"charset", b"").partition(b" ")[0]).decode().lower()
    part.encoding = part.header(b"content-transfer-encoding").decode("latin-1").lower()
    name = parameters(part.header(b"content-disposition")).get(b"filename") or given.get(b"name")
    part.filename = words(name) if name else ""
    return part


class _Walk:
    def __init__(self) -> None:
        self.parts = self.headers = self.lookalikes = 0

    def part(self, raw: bytes, start: int, end: int, depth: int, default: str = "text/plain") -> Part:
        if depth > MAX_DEPTH:
            raise PastLimit(Limit.DEPTH)
        self.parts += depth > 0
        if self.parts > MAX_PARTS:
            raise PastLimit(Limit.PARTS)
        part = describe(raw, start, end, depth > 0, default)
        self.headers += len(part.headers)
        if self.headers > _ALL_HEADERS:
            raise PastLimit(Limit.HEADERS)
        if part.type.startswith("multipart/"):
            self.divide(part, parameters(part.header(b"content-type")).get(b"boundary", b"").rstrip(), depth)
            if not part.children and (likely := _LIKELY_DELIMITER.search(raw, part.start, end)):
                self.divide(part, likely[1], depth)
            if not part.children:
                part.type = "text/plain"
        elif part.type in _MESSAGES or part.filename.lower().endswith(".eml"):
            part.type, start = "message/rfc822", part.start
            if "base64" in part.encoding or "quoted" in part.encoding:
                raw = part.data()
                start, end = 0, len(raw)
            part.children = [self.part(raw, start, end, depth + 1)]
        return part

    def divide(self, part: Part, boundary: bytes, depth: int) -> None:
        """Fill in the children. The last one runs to the end if the closing delimiter never comes."""
        raw, delimiter = part.raw, b"\n--" + boundary
        default = "message/rfc822" if part.type == "multipart/digest" else "text/plain"
        part.margins, inside, start, at = [], False, part.start, max(part.start - 1, 0)
        while True:
            at = raw.find(delimiter, at, part.end)
            rest = _DELIMITER_END.match(raw, at + len(delimiter), part.end) if at >= 0 else None
            self.lookalikes += 1
            if self.lookalikes > _DELIMITER_LINES:
                raise PastLimit(Limit.PARTS)
            if at >= 0 and not rest:
                at += len(delimiter)
                continue
            end = max(start, at - (raw[at - 1 : at] == b"\r")) if rest else part.end
            if inside:
                part.children.append(child := self.part(raw, start, end, depth + 1, default))
                child.charset = child.charset or part.charset
            elif len(part.margins) < 2:
                part.margins.append(Part([], raw, start, end))
            if not rest:
                return
            inside, start, at = not rest[1], rest.end(), rest.end() - 1
