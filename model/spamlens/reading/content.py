"""What has been gathered from the parts of a message so far."""

from __future__ import annotations

from dataclasses import dataclass, field

from ..mail import Link


@dataclass
class Content:
    texts: list[str] = field(default_factory=list)
    links: list[Link] = field(default_factory=list)
    mailto: list[str] = field(default_factory=list)
    image_hosts: list[str] = field(default_factory=list)
    images: list[tuple[str, bytes]] = field(default_factory=list)
    """Picture files, still encoded, with their names."""
    pdfs: list[tuple[str, bytes]] = field(default_factory=list)
    marks: set[str] = field(default_factory=set)

    def shows_something(self) -> bool:
        return any(self.texts) or bool(self.links or self.image_hosts or self.images or self.pdfs)

    def add(self, other: Content) -> None:
        self.texts += other.texts
        self.links += other.links
        self.mailto += other.mailto
        self.image_hosts += other.image_hosts
        self.images += other.images
        self.pdfs += other.pdfs
        self.marks |= other.marks
