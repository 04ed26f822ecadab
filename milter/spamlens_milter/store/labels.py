"""Labels, and the messages that they are about. Only a person's act makes a label; a verdict never does."""

import time
import zlib
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from sqlalchemy import Connection, bindparam, delete, exists, insert, select, update

from ..identity import fingerprint
from .database import Store
from .schema import examples, labels

ADMIN = ""
"""The giver of the admin's labels. Any other giver is a user."""

_example = examples.c.fingerprint == bindparam("key")
_own_label = (labels.c.fingerprint == bindparam("key")) & (labels.c.giver == bindparam("who"))
_WHEN_GIVEN = select(labels.c.given_at).where(_own_label)
_WITHDRAW = delete(labels).where(_own_label)
_TOUCH = update(examples).where(_example).values(labelled_at=bindparam("now"))


class Label(NamedTuple):
    fingerprint: str
    spam: bool
    giver: str

    @property
    def key(self) -> str:
        """Changes when the label does. Models list the keys that they were trained on."""
        return self.fingerprint + "hs"[self.spam]


def record(connection: Connection, raw: bytes, spam: bool, giver: str = ADMIN, at: float | None = None) -> None:
    """Give a label, which replaces that giver's earlier one for the same message."""
    key, at = fingerprint(raw), at or time.time()
    if (connection.scalar(_WHEN_GIVEN, {"key": key, "who": giver}) or 0) > at:
        return
    if not connection.execute(_TOUCH, {"key": key, "now": time.time()}).rowcount:
        deflated = zlib.compress(raw, 1)
        row = {"fingerprint": key, "labelled_at": time.time(), "size": len(deflated), "deflated": deflated}
        connection.execute(insert(examples), row)
    connection.execute(_WITHDRAW, {"key": key, "who": giver})
    connection.execute(insert(labels), {"fingerprint": key, "giver": giver, "spam": spam, "given_at": at})


def forget(connection: Connection, raw: bytes, giver: str = ADMIN) -> bool:
    """A user withdraws their own label, and the admin everyone's. Says whether there was one."""
    key = fingerprint(raw)
    if giver == ADMIN:
        return bool(connection.execute(delete(examples).where(_example), {"key": key}).rowcount)
    withdrawn = connection.execute(_WITHDRAW, {"key": key, "who": giver}).rowcount
    drop_unlabelled(connection, [key])
    return bool(withdrawn)


def drop_unlabelled(connection: Connection, keys: Iterable[str]) -> None:
    unlabelled = ~exists().where(labels.c.fingerprint == examples.c.fingerprint)
    for key in keys:
        connection.execute(delete(examples).where(_example, unlabelled), {"key": key})


def in_force(store: Store) -> list[Label]:
    """One label for each message: the admin's, or else the latest."""
    query = select(labels.c.fingerprint, labels.c.spam, labels.c.giver)
    with store.reading() as connection:
        rows = connection.execute(query.order_by(labels.c.giver == ADMIN, labels.c.given_at))
        return sorted({row[0]: Label(*row) for row in rows}.values())


def messages(store: Store, chosen: Iterable[Label]) -> Iterator[tuple[Label, bytes]]:
    """Each label with its message, unless that has been removed meanwhile."""
    query = select(examples.c.deflated).where(_example)
    with store.reading() as connection:
        for label in chosen:
            if deflated := connection.scalar(query, {"key": label.fingerprint}):
                yield label, zlib.decompress(deflated)
