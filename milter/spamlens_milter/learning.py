"""Record labels in the store, from the command line and from the hand-in folder."""

from sqlalchemy import Connection

from .config import Config
from .hand_in import collect
from .store import labels
from .store.database import Store


def apply_label(connection: Connection, label: str, raw: bytes, giver: str, at: float | None = None) -> bool:
    """`label` is ham, spam or forget. Says whether anything was there to do."""
    if label == "forget":
        return labels.forget(connection, raw, giver)
    labels.record(connection, raw, label == "spam", giver, at)
    return True


def take_in(store: Store, config: Config) -> None:
    """Move what users have handed in to the store."""
    if folder := config.hand_in_folder:
        for item in collect(folder):
            with store.writing() as connection:
                apply_label(connection, item.label, item.raw, item.giver, item.at)
