"""Work out where a URL leads, by a browser's rules and without fetching it."""

import re
from urllib.parse import unquote

import ada_url

from ..mail import Link
from .decoding import from_base64

URL = re.compile(r"(?:https?://|www\.)[^\s<>\"\[\]()\xab\xbb\u2013-\u2026\u3000-\u9fff\uff00-\uffef]+", re.I)
_INNER_URL = re.compile(r"(?:https?://|/amp/s/)([\w.-]{4,253})", re.I)
_SHOWN_HOST = re.compile(r"(?:https?://|(?=www\.|[\w.-]+\.(?:com|net|org|gov)$))([\w.-]{4,253})(?:[/?]\S*)?", re.I)
_BASE64_URL = re.compile(r"aHR0c[A-Za-z0-9_-]{12,}")
_URL_SAFE = bytes.maketrans(b"-_", b"+/")
_MAX_URL = 8192


def host_of(url: str) -> str:
    """The lower-case ASCII host of a web address, or nothing."""
    try:
        parts = ada_url.parse_url(url, attributes=("protocol", "hostname"))
    except ValueError:
        return ""
    return parts["hostname"].strip(".")[-253:] if parts["protocol"] in ("http:", "https:", "ftp:") else ""


def link_to(url: str, prominence: int, text: str = "") -> Link | None:
    url = url.strip()
    if url.startswith("//") or url[:4].lower() == "www.":
        url = "http://" + url.lstrip("/")
    if not (host := host_of(url)):
        return None
    tail = url[8:_MAX_URL]
    if wrapped := _BASE64_URL.search(tail):
        tail += " " + from_base64(wrapped[0].encode().translate(_URL_SAFE)).decode("latin-1")
    inner = _INNER_URL.findall(unquote(unquote(tail))) if "http" in tail or "/amp/" in tail else None
    shown = _SHOWN_HOST.fullmatch(text)
    return Link(
        host,
        prominence,
        onward=host_of("http://" + inner[-1]) if inner else "",
        shown=host_of("http://" + shown[1]) if shown else "",
    )


def links_in(text: str, prominence: int = 0) -> list[Link]:
    """The addresses in plain text that a mail client would make clickable."""
    if "://" not in text and "www." not in text.lower():
        return []
    return [link for url in URL.findall(text) if (link := link_to(url.rstrip(".,;:!?'*"), prominence))]
