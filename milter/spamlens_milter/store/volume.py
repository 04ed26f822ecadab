"""Counts of all mail by day, action and whole score, for the review page's charts. They name nobody."""

import socket
from collections.abc import Mapping

from sqlalchemy import func, insert, select, update

from .database import Store
from .schema import volume

POINTS = range(-10, 20)
"""Scores beyond this count at its ends."""

Tally = Mapping[tuple[str, str, int], int]
"""By day (2027-01-31), action and score rounded down."""


def add(store: Store, tally: Tally) -> None:
    with store.writing() as connection:
        for (day, action, points), count in tally.items():
            key = {"day": day, "host": socket.gethostname(), "action": action, "points": points}
            if not connection.execute(
                update(volume).filter_by(**key).values(messages=volume.c.messages + count)
            ).rowcount:
                connection.execute(insert(volume), key | {"messages": count})


def since(store: Store, first_day: str) -> Tally:
    key = (volume.c.day, volume.c.action, volume.c.points)
    with store.reading() as connection:
        rows = connection.execute(select(*key, func.sum(volume.c.messages)).where(key[0] >= first_day).group_by(*key))
        return {(day, action, points): count for day, action, points, count in rows}
