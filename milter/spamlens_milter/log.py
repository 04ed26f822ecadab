"""The daemon's log: one logfmt line per event on standard error, with the sender's text made harmless."""

import os
import sys
from collections import Counter
from collections.abc import MutableMapping
from typing import Any

import structlog

from .terminal import printable

MAX_VALUE = 400

FAULTS: Counter[str] = Counter()
"""How often each warning and error has been logged."""

log = structlog.get_logger()


def configure_log() -> None:
    # The journal stamps each line itself.
    stamp = [] if "JOURNAL_STREAM" in os.environ else [structlog.processors.TimeStamper(fmt="iso", key="time")]
    structlog.configure(
        processors=[
            *stamp,
            structlog.processors.add_log_level,
            _count,
            _harmless,
            structlog.processors.LogfmtRenderer(key_order=["time", "level", "event"], drop_missing=True),
        ],
        logger_factory=lambda *_: _Lines(),
        cache_logger_on_first_use=True,
    )


class _Lines:
    def info(self, line: str) -> None:
        """One write and no lock, since libmilter's threads come and go. A log that fails must not fail the mail."""
        try:
            os.write(sys.stderr.fileno(), line.encode() + b"\n")
        except OSError:
            return

    warning = error = info


def _count(_logger: Any, level: str, event: MutableMapping[str, Any]) -> MutableMapping[str, Any]:
    if level != "info":
        FAULTS[event["event"]] += 1
    return event


def _harmless(_logger: Any, _level: str, event: MutableMapping[str, Any]) -> dict[str, Any]:
    return {
        key: printable(value[:MAX_VALUE]) if isinstance(value, str) else value
        for key, value in event.items()
        if value is not None
    }
