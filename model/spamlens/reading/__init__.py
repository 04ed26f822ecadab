"""Turn the untrusted bytes of a message into what a mail client would show."""

from .message import parse, parse_plainly

__all__ = ["parse", "parse_plainly"]
