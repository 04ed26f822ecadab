"""Quarantined mail. Held mail is owed to its recipients, and leaves only by age or by an admin's command."""

import email.utils
import re
import secrets
import socket
import time
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from sqlalchemy import ColumnElement, Connection, RowMapping, delete, func, insert, or_, select, update

from spamlens.errors import SpamlensError
from spamlens.verdict import THRESHOLD, Envelope

from ..policy import Arrival
from .database import Store, StoreError
from .schema import contents, quarantine

HELD, UNCERTAIN, RELEASED, CONFIRMED, COPY = STATES = ("held", "uncertain", "released", "confirmed", "copy")
EXPENDABLE = (COPY, RELEASED, CONFIRMED)
"""What makes way when space is short, in this order."""

Entry = RowMapping
_column = quarantine.c


@dataclass(frozen=True)
class Filter:
    """Which entries are meant. Texts match any part, whatever the case."""

    ids: tuple[str, ...] = ()
    states: tuple[str, ...] = ()
    sender: str | None = None
    recipient: str | None = None
    subject: str | None = None
    anywhere: str | None = None
    since: float | None = None
    before: float | None = None
    min_score: float | None = None
    max_score: float | None = None

    def conditions(self) -> Iterator[ColumnElement[bool]]:
        for values, column in ((self.ids, _column.id), (self.states, _column.state)):
            if values:
                yield column.in_(values)
        for text, columns in (
            (self.sender, (_column.sender, _column.author)),
            (self.recipient, (_column.recipients,)),
            (self.subject, (_column.subject,)),
            (self.anywhere, (_column.sender, _column.author, _column.recipients, _column.subject)),
        ):
            if text is not None:
                yield or_(*(column.icontains(text, autoescape=True) for column in columns))
        for low, high, ordered in (
            (self.since, self.before, _column.received_at),
            (self.min_score, self.max_score, _column.score),
        ):
            if low is not None:
                yield ordered >= low
            if high is not None:
                yield ordered <= high


def add(store: Store, arrival: Arrival, state: str, max_bytes: int) -> str:
    """Store a message durably as HELD or as a COPY, and return its id. Raises StoreError if there is no room."""
    envelope, verdict, entry_id = arrival.envelope, arrival.verdict, secrets.token_hex(6)
    recipients = "\n".join(envelope.recipients)
    row = {
        "id": entry_id, "state": state, "label": "",
        "received_at": time.time(), "size": len(arrival.raw),
        "score": verdict.score, "route": verdict.route.value, "reasons": ",".join(verdict.reasons),
        "model": verdict.model, "author": arrival.author, "subject": arrival.subject,
        "sender": envelope.sender, "recipients": recipients, "undelivered": recipients if state == HELD else "",
        "client_ip": envelope.client_ip, "client_name": envelope.client_name, "helo": envelope.helo,
        "queue_id": arrival.queue_id, "received_line": _received_line(envelope, arrival.queue_id),
    }  # fmt: skip
    with store.writing() as connection:
        if not make_room(connection, max_bytes - len(arrival.raw), EXPENDABLE if state == HELD else (COPY,)):
            raise StoreError("The quarantine is full. Review it, or raise quarantine_max_mib.")
        connection.execute(insert(quarantine), row)
        connection.execute(insert(contents), {"id": entry_id, "raw": arrival.raw})
    return entry_id


def make_room(connection: Connection, max_bytes: int, expendable: tuple[str, ...] = EXPENDABLE) -> bool:
    """Delete the oldest expendable entries until the rest fit, and say whether they do."""
    excess = (connection.scalar(select(func.sum(_column.size))) or 0) - max_bytes
    for state in expendable:
        oldest = select(_column.id, _column.size).where(_column.state == state).order_by(_column.received_at).limit(20)
        while excess > 0 and (rows := connection.execute(oldest).all()):
            for entry_id, size in rows:
                if excess > 0:
                    connection.execute(delete(quarantine).where(_column.id == entry_id))
                    excess -= size
    return excess <= 0


def find(store: Store, wanted: Filter, limit: int | None = None, offset: int = 0) -> Iterator[Entry]:
    """Newest first."""
    query = select(quarantine).where(*wanted.conditions()).order_by(_column.received_at.desc())
    with store.reading() as connection:
        yield from connection.execute(query.limit(limit).offset(offset)).mappings()


def most_instructive(store: Store, limit: int) -> list[Entry]:
    """Unlabelled mail nearest to the threshold, where the model is least sure; one message for each sender."""
    query = (
        select(quarantine).where(_column.label == "").order_by(func.abs(_column.score - THRESHOLD)).limit(20 * limit)
    )
    by_author: dict[str, Entry] = {}
    with store.reading() as connection:
        for entry in connection.execute(query).mappings():
            by_author.setdefault(entry["author"].rpartition("<")[2] or entry["sender"], entry)
    return list(by_author.values())[:limit]


def count(store: Store, wanted: Filter) -> int:
    with store.reading() as connection:
        return connection.scalar(select(func.count()).select_from(quarantine).where(*wanted.conditions())) or 0


def read(connection: Connection, entry_id: str) -> tuple[Entry, bytes]:
    """An entry, and its message exactly as it arrived under our Received line."""
    query = select(quarantine, contents.c.raw).join(contents).where(_column.id == entry_id)
    if (entry := connection.execute(query).mappings().first()) is None:
        raise missing(entry_id)
    return entry, entry["received_line"].encode() + entry["raw"]


def missing(entry_id: str) -> SpamlensError:
    return SpamlensError(f"There is no message {entry_id} in the quarantine. See `spamlens quarantine list`.")


def change(connection: Connection, entry_id: str, **values: Any) -> None:
    connection.execute(update(quarantine).where(_column.id == entry_id).values(values))


def remove(store: Store, wanted: Filter) -> int:
    """In small transactions, so that the daemon never waits long to store a message."""
    total, some = 0, select(_column.id).where(*wanted.conditions()).limit(200)
    while True:
        with store.writing() as connection:
            removed = connection.execute(delete(quarantine).where(_column.id.in_(some))).rowcount
        if not removed:
            return total
        total += removed


def addresses(lines: str) -> list[str]:
    return lines.split("\n") if lines else []


def _received_line(envelope: Envelope, queue_id: str) -> str:
    """The MTA hides its own Received header from milters, so without this the client would be lost (RFC 5321 4.4)."""
    helo, name, address, host, queue = (
        re.sub(r"[^A-Za-z0-9.:\[\]_-]", "?", value[:200]) or "unknown"
        for value in (envelope.helo, envelope.client_name, envelope.client_ip, socket.gethostname(), queue_id)
    )
    date = email.utils.formatdate(localtime=True)
    return f"Received: from {helo} ({name} [{address}])\r\n\tby {host} (spamlens) id {queue};\r\n\t{date}\r\n"
