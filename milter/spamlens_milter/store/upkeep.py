"""Work on the store as a whole: enforce its limits, copy it, and erase an address from it."""

import re
import time
from collections import Counter

from sqlalchemy import delete, func, insert, select

from ..config import Config
from . import labels, models, quarantine, schema
from .database import Store

DAY = 86400
MODELS_KEPT = 10


def purge(store: Store, config: Config) -> Counter[str]:
    """Remove what is past its age or beyond the size limits, and count it."""
    now, entries, examples = time.time(), quarantine.Filter(), schema.examples.c
    before = quarantine.count(store, entries)
    quarantine.remove(store, quarantine.Filter(before=now - config.quarantine_days * DAY))
    with store.writing() as connection:
        quarantine.make_room(connection, config.quarantine_max_mib << 20)
        room, surplus = config.labels_max_mib << 20, []
        newest_first = select(examples.fingerprint, examples.labelled_at, examples.size).order_by(
            examples.labelled_at.desc()
        )
        for key, labelled_at, size in connection.execute(newest_first):
            room -= size
            if room < 0 or labelled_at < now - config.labels_days * DAY:
                surplus.append(key)
    _delete_examples(store, surplus)
    stored = models.listed(store)
    kept = {*models.history(store)[:MODELS_KEPT], *(model.version for model in stored[:MODELS_KEPT])}
    kept |= {model.base for model in stored if model.version in kept}
    if old := {model.version for model in stored} - kept:
        models.discard(store, config.state_dir, old)
    store.compact()
    return Counter(messages=max(before - quarantine.count(store, entries), 0), labels=len(surplus), models=len(old))


def totals(store: Store) -> dict[str, int]:
    state, size = schema.quarantine.c.state, schema.quarantine.c.size
    with store.reading() as connection:
        states = dict(connection.execute(select(state, func.count()).group_by(state)).all())
        sizes = [connection.scalar(select(func.sum(column))) or 0 for column in (size, schema.examples.c.size)]
    in_force = labels.in_force(store)
    return {name: states.get(name, 0) for name in quarantine.STATES} | {
        "quarantine_bytes": sizes[0],
        "ham_labels": sum(not label.spam for label in in_force),
        "spam_labels": sum(label.spam for label in in_force),
        "labels_from_users": sum(label.giver != labels.ADMIN for label in in_force),
        "labels_bytes": sizes[1],
    }


def merge(source: Store, target: Store) -> None:
    """Add to `target` every row that it lacks, from one consistent view of `source`. Nothing in it is overwritten."""
    with source.reading() as reading, target.writing() as writing:
        for table in schema.metadata.sorted_tables:
            key = list(table.primary_key)
            present = set(map(tuple, writing.execute(select(*key))))
            for row in reading.execute(select(table).execution_options(yield_per=20)).mappings():
                if tuple(row[column.name] for column in key) not in present:
                    writing.execute(insert(table), dict(row))


def erase(store: Store, config: Config, address: str) -> Counter[str]:
    """Remove all mail that names the address, the labels given under it, and the models that learned from either.

    Held mail that is still owed to someone else stays, without this recipient, unless it is from the address.
    """
    from spamlens.reading import parse

    pattern = re.compile(rf"(?<![\w.+-]){re.escape(address)}(?![\w-]|\.\w)", re.I)

    def names_it(raw: bytes) -> bool:
        if pattern.search(raw.decode("utf-8", "replace")):
            return True
        mail = parse(raw)
        return bool(pattern.search(f"{mail.subject} {mail.body} {mail.sender and mail.sender.name}"))

    counts: Counter[str] = Counter(messages=0, kept_for_others=0)
    for entry_id in [entry["id"] for entry in quarantine.find(store, quarantine.Filter())]:
        with store.reading() as connection:
            entry, raw = quarantine.read(connection, entry_id)
        if pattern.search(f"{entry['sender']} {entry['recipients']}") or names_it(raw):
            counts[_erase_entry(store, entry_id, pattern)] += 1
    in_force = labels.in_force(store)
    erased = {label.fingerprint for label, raw in labels.messages(store, in_force) if names_it(raw)}
    _delete_examples(store, sorted(erased))
    with store.writing() as connection:
        by_them = func.lower(schema.labels.c.giver) == address.lower()
        given = set(connection.scalars(select(schema.labels.c.fingerprint).where(by_them)))
        connection.execute(delete(schema.labels).where(by_them))
        labels.drop_unlabelled(connection, given)
    # A model that saw labels which are gone by now may have seen the address in them too.
    innocent = {label.fingerprint for label in in_force} - erased - given
    seen = {model.version: models.trained_on(store, model.version) for model in models.listed(store)}
    tainted = {version for version, keys in seen.items() if any(key[:-1] not in innocent for key in keys)}
    models.discard(store, config.state_dir, tainted)
    store.compact(thoroughly=True)
    counts.update(labels=len(erased | given), models=len(tainted))
    return counts


def _erase_entry(store: Store, entry_id: str, pattern: re.Pattern[str]) -> str:
    with store.writing() as connection:
        entry, _ = quarantine.read(connection, entry_id)
        others = {
            name: "\n".join(each for each in quarantine.addresses(entry[name]) if not pattern.fullmatch(each))
            for name in ("recipients", "undelivered")
        }
        owed = entry["state"] in (quarantine.HELD, quarantine.UNCERTAIN) and others["undelivered"]
        if owed and not pattern.search(f"{entry['sender']} {entry['author']}"):
            quarantine.change(connection, entry_id, **others)
            return "kept_for_others"
        connection.execute(delete(schema.quarantine).where(schema.quarantine.c.id == entry_id))
        return "messages"


def _delete_examples(store: Store, keys: list[str]) -> None:
    for at in range(0, len(keys), 200):
        with store.writing() as connection:
            connection.execute(delete(schema.examples).where(schema.examples.c.fingerprint.in_(keys[at : at + 200])))
