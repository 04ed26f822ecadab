"""Bound a text so that no amount of padding can push its words out."""

import re
from collections import deque

HEAD = 8000
TAIL = 4000
"""Characters kept from the start and the end of a longer text."""

_CHUNK = 8192
# Controls, soft hyphens, joiners, direction marks, fillers, variation selectors, tags and lone surrogates.
_INVISIBLE = re.compile(
    "[\x00-\x08\x0e-\x1b\x7f-\x9f\xad\u034f\u061c\u115f\u1160\u17b4\u17b5\u180b-\u180f\u200b-\u200f\u202a-\u202e"
    "\u2060-\u206f\u2800\u3164\ud800-\udfff\ufe00-\ufe0f\ufeff\uffa0\U000e0000-\U000e0fff]+"
)
_ORNAMENT_LENGTH = 12
_ORNAMENT = re.compile(rf"[\W_][\W_]{{{_ORNAMENT_LENGTH - 1},}}")
_LETTER_OR_NOT = bytes(b" a"[bytes([code]).isalnum()] for code in range(256))


def _tidy(text: str) -> str:
    # The guards keep a space at either end, where the next chunk may be joined on.
    tidy = " ".join(f"x{text}x".split())[1:-1]
    if not (tidy.isascii() and tidy.isprintable()):
        tidy, removed = _INVISIBLE.subn("", tidy)
        tidy = " ".join(f"x{tidy}x".split())[1:-1] if removed else tidy
    # Looking at bytes first is ten times as fast as the pattern, and most text has no ornament.
    at = tidy.encode("ascii", "replace").translate(_LETTER_OR_NOT).find(b" " * _ORNAMENT_LENGTH)
    return tidy if at < 0 else tidy[:at] + _ORNAMENT.sub(lambda run: run[0][:3].rstrip() + " ", tidy[at:])


def squeeze(text: str) -> str:
    """The text on one line, without invisible characters or long ornaments, cut to its head and tail."""
    starts, head, tail = deque(range(0, len(text), _CHUNK)), "", ""
    while starts and len(head) <= HEAD:
        at = starts.popleft()
        head = _tidy(head + text[at : at + _CHUNK])
    while starts and len(tail) <= TAIL:
        at = starts.pop()
        tail = _tidy(text[at : at + _CHUNK] + tail)
    whole = (head + tail[head.endswith(" ") and tail.startswith(" ") :]).strip()
    return whole if len(whole) <= HEAD + TAIL else f"{whole[:HEAD].rstrip()} {whole[-TAIL:].lstrip()}"
