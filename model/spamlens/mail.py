"""A message as the model sees it. Every value here was chosen by the sender."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

from .limits import Limit

if TYPE_CHECKING:
    from PIL.Image import Image


class Address(NamedTuple):
    """A display name and an address. `domain` is lower-case ASCII, and empty if there is no usable address."""

    name: str = ""
    user: str = ""
    domain: str = ""

    def __str__(self) -> str:
        return f"{self.user}@{self.domain}" if self.domain else ""


class Link(NamedTuple):
    """Somewhere that the reader is invited to go."""

    host: str
    prominence: int = 1
    """0 for an address in passing, 1 for linked words or a picture, 2 for a button, 3 for a QR code."""
    onward: str = ""
    """The host of a second URL inside this one, as a redirect carries it."""
    shown: str = ""
    """The host that the link's own text names."""


QR_PROMINENCE = 3


class Picture(NamedTuple):
    """One still picture in RGB, reduced to a thumbnail, with the measurements of its original."""

    image: Image
    width: int
    height: int
    size: int
    name: str = ""


@dataclass(frozen=True)
class Mail:
    """The visible content and the few headers that may count."""

    subject: str = ""
    body: str = ""
    sender: Address | None = None
    reply_to: Address | None = None
    recipient: Address | None = None
    authentication: tuple[str, ...] = ()
    """The Authentication-Results headers, topmost first."""
    links: tuple[Link, ...] = ()
    mailto: tuple[str, ...] = ()
    """Domains of the addresses that the body invites mail to."""
    image_hosts: tuple[str, ...] = ()
    """Where remote pictures would be loaded from. They are never fetched."""
    pictures: tuple[Picture, ...] = ()
    marks: frozenset[str] = frozenset()
    """Facts about the construction, under their names in `signs.SIGNS` or `signs.NOTES`."""
    limit: Limit | None = None
    """The limit that stopped the reading, in which case all else is empty."""
