"""`spamlens quarantine`."""

from __future__ import annotations

import dataclasses
import json
import os
import re
import sys
import time
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Callable
from datetime import datetime
from pathlib import Path
from typing import Any

from spamlens import SpamlensError

from .. import review
from ..config import Config
from ..learning import take_in
from ..store import quarantine as stored
from ..store import upkeep
from ..store.database import Store
from ..store.quarantine import HELD, STATES, UNCERTAIN, Entry, Filter
from ..terminal import complain, local_time, printable
from .options import add_store_action

PAGE = 50
_UNITS = {"m": 60, "h": 3600, "d": 86400, "w": 604800}


def quarantine(parser: ArgumentParser) -> None:
    """Review quarantined mail."""
    actions = parser.add_subparsers(metavar="ACTION", required=True)
    chosen = {
        run: add_store_action(actions, run) for run in (_list, _show, _release, _confirm, _delete, _export, _purge)
    }
    for run in (_list, _release, _confirm, _delete, _export):
        _add_filters(chosen[run])
    chosen[_list].add_argument(
        "--limit", type=int, metavar="N", help=f"0 for all; by default {PAGE}, or all with --json"
    )
    chosen[_show].add_argument("id", metavar="ID")
    chosen[_show].add_argument("--raw", action="store_true", help="print the message as it arrived")
    chosen[_release].add_argument("--force", action="store_true", help="also release what is uncertain")
    chosen[_confirm].add_argument("--ham", action="store_true", help="label copies of delivered mail as ham instead")
    chosen[_export].add_argument("--out", type=Path, required=True, metavar="DIR", help="gets one ID.eml for each")


def _add_filters(parser: ArgumentParser) -> None:
    parser.add_argument("ids", nargs="*", metavar="ID")
    filters = parser.add_argument_group("filters", "Without an ID or --state, only held and uncertain mail is meant.")
    filters.add_argument("--state", choices=[*STATES, "any"], action="append", default=[])
    for name in ("sender", "recipient", "subject"):
        filters.add_argument(f"--{name}", type=_text, metavar="TEXT", help="any part of it")
    for name in ("since", "before"):
        filters.add_argument(f"--{name}", type=_moment, metavar="TIME", help="an age such as 12h or 3d, or 2027-01-31")
    for name in ("min", "max"):
        filters.add_argument(f"--{name}-score", type=float, metavar="SCORE")
    filters.add_argument("--all", action="store_true", help="act on all, with no filter")


def _text(value: str) -> str:
    if not value.strip():  # An unset shell variable must not select everything.
        raise ArgumentTypeError("it is empty")
    return value


def _moment(value: str) -> float:
    if age := re.fullmatch(r"(\d+) ?([mhdw])", value):
        return time.time() - int(age[1]) * _UNITS[age[2]]
    try:
        return datetime.fromisoformat(value).timestamp()
    except ValueError:
        raise ArgumentTypeError(f"{value!r} is neither an age such as 3d nor a date such as 2027-01-31") from None


def _filter(options: Namespace) -> Filter:
    given = {field.name: getattr(options, field.name, None) for field in dataclasses.fields(Filter)}
    states = STATES if "any" in options.state else options.state or (() if options.ids else (HELD, UNCERTAIN))
    return dataclasses.replace(Filter(**given), ids=tuple(options.ids), states=tuple(states))  # type: ignore[arg-type]


def _described(entry: Entry) -> dict[str, Any]:
    lists = {name: stored.addresses(entry[name]) for name in ("recipients", "undelivered")}
    when = datetime.fromtimestamp(entry["received_at"]).astimezone().isoformat(timespec="seconds")
    values = {name: value for name, value in entry.items() if name not in ("raw", "received_line")}
    return values | lists | {"received_at": when, "reasons": list(filter(None, entry["reasons"].split(",")))}


def _list(options: Namespace, _config: Config, store: Store) -> int:
    """List messages, newest first."""
    wanted, limit = _filter(options), options.limit if options.limit is not None else 0 if options.json else PAGE
    shown = 0
    for shown, entry in enumerate(stored.find(store, wanted, limit or None), 1):
        if options.json:
            print(json.dumps(_described(entry)))
            continue
        if shown == 1:
            print(f"{'id':12}  {'received':16}  {'state':9}  {'score':>6}  {'sender':26}  {'recipient':22}  subject")
        sender, to, subject = (
            printable(entry[name].replace("\n", " ")) for name in ("sender", "recipients", "subject")
        )
        start = f"{entry['id']}  {local_time(entry['received_at'])}  {entry['state']:9}  {entry['score']:6.2f}"
        print(f"{start}  {sender or '<>':26.26}  {to:22.22}  {subject:.60}")
    if not options.json and not shown:
        print("No such messages.")
    elif not options.json and shown == limit and (total := stored.count(store, wanted)) > shown:
        print(f"These are the newest {shown} of {total}. Narrow the filter, or use --limit.")
    return 0


def _show(options: Namespace, _config: Config, store: Store) -> int:
    """Show a message: its envelope, its verdict and the text that a reader would see."""
    with store.reading() as connection:
        entry, raw = stored.read(connection, options.id)
    if options.raw and not sys.stdout.isatty():
        sys.stdout.buffer.write(raw)
    elif options.raw:
        print("\n".join(map(printable, raw.decode("utf-8", "replace").expandtabs().splitlines())))
    else:
        from spamlens.reading import parse

        mail = parse(raw)
        details = _described(entry) | {
            "links": list(dict.fromkeys(link.host for link in mail.links)),
            "text": mail.body,
        }
        texts = {name: ", ".join(value) if isinstance(value, list) else str(value) for name, value in details.items()}
        print(json.dumps(details) if options.json else "\n".join(f"{n:12} {printable(t)}" for n, t in texts.items()))
    return 0


def _release(options: Namespace, config: Config, store: Store) -> int:
    """Deliver messages to their recipients, and label them ham."""
    return _each(
        options, store, lambda id: f"released to {', '.join(review.release(store, config, id, options.force))}"
    )


def _confirm(options: Namespace, _config: Config, store: Store) -> int:
    """Label messages spam."""

    def confirm(entry_id: str) -> str:
        review.confirm(store, entry_id, spam=not options.ham)
        return "labelled ham" if options.ham else "labelled spam"

    return _each(options, store, confirm)


def _delete(options: Namespace, _config: Config, store: Store) -> int:
    """Delete messages without labelling them."""

    def delete(entry_id: str) -> str:
        if not stored.remove(store, Filter(ids=(entry_id,))):
            raise stored.missing(entry_id)
        return "deleted"

    return _each(options, store, delete)


def _export(options: Namespace, _config: Config, store: Store) -> int:
    """Write messages to a folder."""

    def export(entry_id: str) -> str:
        with store.reading() as connection:
            entry, raw = stored.read(connection, entry_id)
        path = options.out / f"{entry['id']}.eml"
        path.write_bytes(raw)
        return f"written to {path}"

    os.umask(0o077)
    options.out.mkdir(parents=True, exist_ok=True)
    options.all = True  # It changes nothing, so it needs no filter.
    return _each(options, store, export)


def _purge(options: Namespace, config: Config, store: Store) -> int:
    """Remove what is past the age and size limits: mail, labels and old models."""
    take_in(store, config)
    counts = upkeep.purge(store, config)
    print(json.dumps(counts) if options.json else "Removed " + ", ".join(f"{n} {what}" for what, n in counts.items()))
    return 0


def _each(options: Namespace, store: Store, act: Callable[[str], str]) -> int:
    """Act on every chosen message. One that fails does not stop the others."""
    wanted, status = _filter(options), 0
    narrowed = dataclasses.replace(wanted, ids=(), states=()) != Filter() or options.state
    if not (options.ids or narrowed or options.all):
        raise SpamlensError("Name the messages by ID or by a filter, or say --all.")
    ids = [entry["id"] for entry in stored.find(store, wanted)] if narrowed or not options.ids else options.ids
    for entry_id in dict.fromkeys(ids):
        try:
            result = act(entry_id)
        except SpamlensError as error:
            complain(error)
            status = 2
            if options.json:
                print(json.dumps({"id": entry_id, "error": str(error)}))
        else:
            print(json.dumps({"id": entry_id, "result": result}) if options.json else printable(f"{entry_id} {result}"))
    if not ids:
        print("No such messages.", file=sys.stderr)
    return status
