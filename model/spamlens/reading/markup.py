"""Read an HTML part: its visible text, its links, and the pictures that it embeds or would load."""

import html
import re
from itertools import islice
from urllib.parse import unquote_to_bytes

from selectolax.lexbor import LexborHTMLParser, LexborNode

from .content import Content
from .decoding import from_base64
from .links import host_of, link_to, links_in
from .squeeze import squeeze
from .visibility import remove_hidden

MAX_TAGS = 6000
"""Tags parsed as a tree, which takes time quadratic in their nesting. Those beyond are only stripped."""

MUCH_HIDDEN = 400
"""Hidden letters beyond what a newsletter's preview line needs."""

_BLOCKS = "br,p,div,td,th,li,h1,h2,h3,h4,h5,h6,hr,table,blockquote,center,pre,dt,dd,section,header,footer,option"
_FORMATTING = re.compile(r"<(?:[bisu]|big|code|em|font|nobr|small|strike|strong|tt)\s[^<>]*", re.I)
_LONG_TAG = re.compile(r"<[a-zA-Z][^<>]{4000,}")
_OPENING = re.compile("<")
_NOT_CONTENT = re.compile(r"<!--(?:-?>|.*?(?:--!?>|\Z))|<(style|script)\b.*?(?:</\1\s*>|\Z)", re.I | re.S)
_LONG_NUMBER = re.compile(r"&#(?=\d{9})0*(\d*)")  # Python refuses to convert thousands of digits.
_TAG = re.compile(r"<[a-zA-Z/!?][^<>]*>")
_HREF = re.compile(r"""href\s*=\s*["']?([^\s"'<>]+)""", re.I)
_DATA_IMAGE = re.compile(r"data:[^,]{0,100},", re.I)
_STYLE_IMAGE = re.compile(r"""url\(\s*['"]?(data:[^'")]+)""", re.I)


def read_html(markup: str, most_tags: int = MAX_TAGS) -> Content:
    content, beyond, tags = Content(), "", markup.count("<")
    if tags > most_tags:
        markup = _NOT_CONTENT.sub(lambda found: found[0] if (found[1] or "").lower() == "style" else "", markup)
        if cut := next(islice(_OPENING.finditer(markup), most_tags, None), None):
            markup, beyond = markup[: cut.start()], markup[cut.start() :]
    if would_be_slow(markup, min(tags, most_tags)):
        return strip_markup(markup + beyond)
    tree = LexborHTMLParser(markup.encode("utf-8", "ignore"))
    if any((node.attrs.get("type") or "").lower() == "password" for node in tree.tags("input")):
        content.marks.add("PASSWORD_FORM")
    if remove_hidden(tree, quirks="<!doctype" not in markup[:1000].lower()) > MUCH_HIDDEN:
        content.marks.add("HIDDEN_TEXT")
    _read_links(tree, content)
    _read_images(tree, content, embeds="url(" in markup or "URL(" in markup)
    for block in tree.css(_BLOCKS):
        block.insert_before(" ")
        block.insert_after(" ")
    content.texts.append(squeeze(tree.root.text() if tree.root else ""))
    named = {host for link in content.links for host in (link.host, link.shown)}
    content.links += (link for link in links_in(content.texts[0]) if link.host not in named)
    if beyond:
        content.add(strip_markup(beyond))
    return content


def would_be_slow(markup: str, tags: int) -> bool:
    """The parser reopens each distinct unclosed formatting tag in every block, and compares all attribute pairs."""
    if tags > 1500 and tags * len(set(_FORMATTING.findall(markup))) > 600_000:
        return True
    long_tags = (tag for piece in markup.split(">") if len(piece) > 4000 for tag in _LONG_TAG.findall(piece))
    return any(len(tag.split(None, 1000)) > 1000 for tag in long_tags)


def strip_markup(markup: str) -> Content:
    """Text and links in linear time, with no tree and so no regard for styles."""
    markup = _LONG_NUMBER.sub(lambda found: "&#" + (found[1] or "0")[:8], _NOT_CONTENT.sub("", markup))
    text = squeeze(html.unescape(_TAG.sub(" ", markup)))
    urls = islice(dict.fromkeys(_HREF.findall(markup)), MAX_TAGS)
    links = [link for url in urls if (link := link_to(html.unescape(url), 1))]
    return Content(texts=[text], links=links + links_in(text))


def _read_links(tree: LexborHTMLParser, content: Content) -> None:
    base = next((node for node in tree.tags("base") if "href" in node.attrs), None)
    for node in tree.css("a[href],area[href],form[action]"):
        url = (node.attrs.get("action" if node.tag == "form" else "href") or "").strip()
        if url[:7].lower() == "mailto:":
            content.mailto.append(host_of("http://" + url.partition("?")[0].rpartition("@")[2]))
            continue
        text = node.text(strip=True)
        if not text and node.tag == "a" and not node.css_first("img"):
            continue  # Nothing to click on.
        if base and ":" not in url and not url.startswith("//"):
            url = base.attrs.get("href") or ""
        if link := link_to(url, 2 if text and _is_button(node) else 1, text):
            content.links.append(link)
    for node in tree.tags("meta"):
        if (node.attrs.get("http-equiv") or "").lower() == "refresh":
            content.links += links_in(node.attrs.get("content") or "", 2)


def _is_button(node: LexborNode) -> bool:
    if "background" in (node.attrs.get("style") or ""):
        return True
    cell = node.parent
    return (
        cell is not None
        and cell.tag == "td"
        and ("bgcolor" in cell.attrs or "radius" in (cell.attrs.get("style") or ""))
    )


def _read_images(tree: LexborHTMLParser, content: Content, embeds: bool) -> None:
    sources = [node.attrs.get("src") or node.attrs.get("background") or "" for node in tree.css("img,[background]")]
    for node in tree.css('[style*="data:" i]') if embeds else ():
        sources += _STYLE_IMAGE.findall(node.attrs.get("style") or "")
    for source in dict.fromkeys(map(str.strip, sources)):
        if prefix := _DATA_IMAGE.match(source):
            data = unquote_to_bytes(source[prefix.end() :])
            content.images.append(("data: image", from_base64(data) if "base64" in prefix[0].lower() else data))
        elif host := host_of(source):
            content.image_hosts.append(host)
