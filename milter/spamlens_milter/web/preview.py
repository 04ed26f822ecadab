"""Show a message's body so that it can do nothing: no script, no link, no form, and no request to anywhere.

There are two independent guards. The markup is cut down to an allow-list, and the browser is told to sandbox
it and to load nothing.
"""

import base64
import html
import io

import nh3

from spamlens.limits import PastLimit
from spamlens.mail import Picture
from spamlens.reading.decoding import to_text
from spamlens.reading.markup import MAX_TAGS, strip_markup, would_be_slow
from spamlens.reading.message import leaves
from spamlens.reading.mime import read_tree

POLICY = "sandbox; default-src 'none'; style-src 'unsafe-inline'; form-action 'none'; frame-ancestors 'self'"
MAX_BYTES = 1 << 20

_LOOKS = {
    "style",
    "align",
    "valign",
    "bgcolor",
    "color",
    "width",
    "height",
    "colspan",
    "cellpadding",
    "cellspacing",
    "alt",
}
_STYLES = set(
    """background-color border border-radius border-top border-bottom color display font-family font-size font-style
    font-weight height line-height margin max-height max-width opacity overflow padding text-align text-decoration
    width""".split()
)
_PAGE = (
    "<!doctype html><meta charset=utf-8><body style='font:15px/1.5 system-ui,sans-serif;margin:16px;background:#fff'>"
)


def harmless_html(raw: bytes) -> bytes:
    """The first HTML part, or else the first plain one."""
    try:
        parts = [part for part in leaves(read_tree(raw)) if part.type in ("text/html", "text/plain")]
    except PastLimit:
        parts = []
    part = min(parts, key=lambda part: (bool(part.filename), part.type), default=None)
    text = to_text(part.data(MAX_BYTES), part.charset).encode("utf-8", "replace").decode() if part else "(no text)"
    if part and part.type == "text/html":
        if (tags := text.count("<")) <= MAX_TAGS and not would_be_slow(text, tags):
            cleaned = nh3.clean(
                text,
                tags=nh3.ALLOWED_TAGS | {"font"},
                clean_content_tags={"script", "style", "title"},
                attributes={"*": _LOOKS},
                filter_style_properties=_STYLES,
            )
            return (_PAGE + cleaned).encode()
        text = strip_markup(text).texts[0]
    return f"{_PAGE}<div style='white-space:pre-wrap;overflow-wrap:anywhere'>{html.escape(text)}</div>".encode()


def as_url(picture: Picture) -> str:
    """Our own thumbnail, so that the browser never decodes the sender's file."""
    file = io.BytesIO()
    picture.image.save(file, "PNG")
    return "data:image/png;base64," + base64.b64encode(file.getvalue()).decode()
