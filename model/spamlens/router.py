"""Choose the encoders for a message, from its content alone."""

from .mail import Mail
from .verdict import Route

MIN_CHARACTERS = 10
MIN_SIDE = 20
MIN_IMAGE_BYTES = 1024


def picture_counts(width: int, height: int, size: int) -> bool:
    """Whether a picture is more than a spacer, an icon or a tracking pixel."""
    return min(width, height) >= MIN_SIDE and size >= MIN_IMAGE_BYTES


def route(mail: Mail) -> Route:
    if not any(picture_counts(p.width, p.height, p.size) for p in mail.pictures):
        return Route.TEXT
    return Route.MULTIMODAL if len(mail.subject) + len(mail.body) >= MIN_CHARACTERS else Route.IMAGE
