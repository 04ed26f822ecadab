"""Choose the parts of a message that a reader would see, and put them together as a `Mail`."""

import re
from collections.abc import Iterator

from ..limits import PastLimit
from ..mail import Address, Mail, Picture
from ..sources import IMAGE_MAGIC
from .content import Content
from .decoding import to_text
from .headers import address, unfold, words
from .links import links_in
from .markup import MAX_TAGS, read_html, strip_markup
from .mime import Part, read_tree
from .pictures import read_pictures
from .squeeze import squeeze

PLAIN_BYTES = 8 << 20
"""How much of a message's text parts `parse_plainly` reads, from both ends of each."""

_SNIFF_BYTES = 2048
_HTML_START = re.compile(
    rb"(?:\xef\xbb\xbf)?\s*(?:<\?xml[^>]*>\s*)?<(?:!doctype html|!--|html|head|body|script|meta|svg)", re.I
)
_PREFERENCE = {"text/html": 2, "text/plain": 1}
_HTML_NAMES = (".htm", ".html", ".shtml", ".xhtml", ".svg")
_PROGRAM_NAME = re.compile(r"\.(?:exe|scr|pif|com|bat|cmd|vbs|vbe|jse|wsf|hta|lnk|iso|img|msi|cab|ace|arj|docm|xlsm)$")
_NOT_PROSE = re.compile(r"calendar|card|rfc822-headers|csv|css|xml|json|rtf|script")
_ADDRESS_DOMAIN = re.compile(r"@([a-z0-9-]{1,63}(?:\.[a-z0-9-]{1,63}){1,4})", re.I)


class _Tags:
    """How many more tags of one message may be parsed as a tree."""

    left = 3 * MAX_TAGS

    def take(self, wanted: int) -> int:
        granted = min(wanted, MAX_TAGS, self.left)
        self.left -= granted
        return granted


def parse(raw: bytes) -> Mail:
    """Read any bytes as a message. It never raises; past a limit, `Mail.limit` names it."""
    try:
        root = read_tree(raw)
    except PastLimit as past:
        return Mail(limit=past.limit)
    content = _read(root, _Tags())
    pictures = read_pictures(content) if content.images else []
    if content.pdfs:
        from .pdf import read_pdfs  # PDFium takes as long to load as a hundred messages take to read.

        pictures += read_pdfs(content)
    return _assemble(root, content, pictures)


def parse_plainly(raw: bytes) -> Mail:
    """Headers and bounded text alone, with no HTML, picture or PDF library: for a message that `parse` choked on."""
    try:
        root = read_tree(raw)
    except PastLimit as past:
        return Mail(limit=past.limit)
    content = Content(marks={"PLAIN_SCAN"})
    parts = [part for part in leaves(root) if part.type in ("text/html", "text/plain")]
    share = min(1, PLAIN_BYTES / max(sum(part.end - part.start for part in parts), 1))
    for part in sorted(parts, key=lambda part: part.type):
        data, half = part.data(), int(share * (part.end - part.start) / 2) + 1024
        text = to_text(data if len(data) <= 2 * half else data[:half] + data[-half:], part.charset)
        content.add(strip_markup(text) if part.type == "text/html" else _read_plain(text))
    return _assemble(root, content, [])


def _assemble(root: Part, content: Content, pictures: list[Picture]) -> Mail:
    def mailbox(name: bytes) -> Address | None:
        value = root.header(name)
        return address(value) if value else None

    texts = list(filter(None, content.texts))
    body = texts[0] if len(texts) == 1 else squeeze(" ".join(texts))
    return Mail(
        subject=squeeze(words(root.header(b"subject"))),
        body=body,
        sender=mailbox(b"from"),
        reply_to=mailbox(b"reply-to"),
        recipient=mailbox(b"to"),
        authentication=tuple(
            unfold(value).decode("latin-1") for name, value in root.headers if name == b"authentication-results"
        ),
        links=tuple(content.links),
        mailto=tuple(dict.fromkeys(filter(None, content.mailto + [d.lower() for d in _ADDRESS_DOMAIN.findall(body)]))),
        image_hosts=tuple(dict.fromkeys(content.image_hosts)),
        pictures=tuple(pictures),
        marks=frozenset(content.marks),
    )


def leaves(part: Part) -> Iterator[Part]:
    if not part.children:
        yield part
    for child in part.children:
        yield from leaves(child)


def _read(part: Part, tags: _Tags) -> Content:
    if not part.children:
        return _read_leaf(part, tags)
    content, children = Content(), part.children
    if part.type == "message/rfc822":
        content.texts.append(squeeze(words(children[0].header(b"subject"))))
    if part.type == "multipart/alternative":
        # Clients show the last version that they can (RFC 2046 5.1.4), and stray attachments beside it.
        versions = [child for child in children if child.children or child.type.startswith("text/")]
        children = [child for child in children if not (child.children or child.type.startswith("text/"))]
        versions.sort(key=lambda version: max(_PREFERENCE.get(leaf.type, 0) for leaf in leaves(version)))
        while versions and not content.shows_something():
            content = _read(versions.pop(), tags)
    for child in children:
        content.add(_read(child, tags))
    if not content.shows_something() and all(leaf.type.startswith("text/") for leaf in leaves(part)):
        for margin in part.margins:
            content.add(_read_leaf(margin, tags))
    return content


def _read_leaf(part: Part, tags: _Tags) -> Content:
    """A client shows a body as what it claims to be, and opens an attachment as what it is."""
    content, name, start = Content(), part.filename.lower().rstrip(". "), part.data(_SNIFF_BYTES)
    is_body = not name and part.type in _PREFERENCE
    if IMAGE_MAGIC.match(start) or (part.type.startswith("image/") and not start):
        content.images.append((part.filename or part.type, part.data()))
    elif b"%PDF-" in start and (start.startswith(b"%PDF-") or not part.type.startswith("text/")):
        content.pdfs.append((part.filename or "PDF", part.data()))
    if content.shows_something() and not is_body and part.type != "text/html":
        return content
    if "html" in part.type or name.endswith(_HTML_NAMES) or (not is_body and _HTML_START.match(start)):
        markup = to_text(part.data(), part.charset, html=True)
        content.add(read_html(markup, tags.take(markup.count("<"))))
        content.marks |= {"HTML_ATTACHMENT"} if name else set()
    elif _PROGRAM_NAME.search(name):
        content.marks.add("PROGRAM_ATTACHMENT")
    elif part.type.startswith("text/") and not _NOT_PROSE.search(part.type):
        text = to_text(part.data(), part.charset)
        # Some senders mislabel a whole page. Read as plain text, it would be all markup.
        is_page = text.count("</") >= 20 and "<html" in text[:_SNIFF_BYTES].lower()
        content.add(strip_markup(text) if is_page else _read_plain(text))
    return content


def _read_plain(text: str) -> Content:
    text = squeeze(text)
    return Content(texts=[text], links=links_in(text))
