"""Show things to a person: progress on standard error, and mail's text made harmless."""

import sys
import time
from collections.abc import Iterable, Iterator, Sized
from typing import TypeVar

T = TypeVar("T")


def printable(text: str) -> str:
    """The text with escapes in place of anything that a terminal would obey."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)


def progress(
    items: Iterable[T], what: str, total: int | None = None, done: int = 0, quiet: bool = False
) -> Iterator[T]:
    """The items, with a progress bar that appears after a second."""
    total = len(items) if total is None and isinstance(items, Sized) else total
    items, started = iter(items), time.monotonic()
    for item in items:
        yield item
        done += 1
        if not quiet and time.monotonic() - started > 1:
            from tqdm import tqdm  # Short jobs do not wait for it to load.

            interval = 0.2 if sys.stderr.isatty() else 30
            yield from tqdm(items, what, total, initial=done, mininterval=interval, maxinterval=60)


def local_time(seconds: float) -> str:
    return time.strftime("%Y-%m-%d %H:%M", time.localtime(seconds))


def complain(error: Exception) -> None:
    for line in str(error).split("\n"):
        print(f"spamlens: {printable(line)}", file=sys.stderr)
