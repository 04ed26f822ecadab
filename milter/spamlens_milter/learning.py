"""Record labels in the store, from the command line and from the hand-in folder."""

import subprocess
import sys

from sqlalchemy import Connection

from .config import Config
from .hand_in import collect
from .marking import untagged
from .store import labels
from .store.database import Store


def apply_label(
    connection: Connection, config: Config, label: str, raw: bytes, giver: str, at: float | None = None
) -> bool:
    """`label` is ham, spam or forget. Says whether anything was there to do."""
    raw = untagged(raw, config.subject_tag)
    if label == "forget":
        return labels.forget(connection, raw, giver)
    labels.record(connection, raw, label == "spam", giver, at)
    return True


def run_retrain(options: list[str]) -> str:
    """In a process of its own, as training is no part of this package. Returns what it printed."""
    command = [sys.executable, "-m", __package__, "retrain", *options]
    done = subprocess.run(command, cwd="/", capture_output=True, text=True)
    return done.stdout + done.stderr * (done.returncode > 1)


def take_in(store: Store, config: Config) -> None:
    """Move what users have handed in to the store."""
    if folder := config.hand_in_folder:
        for item in collect(folder):
            with store.writing() as connection:
                apply_label(connection, config, item.label, item.raw, item.giver, item.at)
