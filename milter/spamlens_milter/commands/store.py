"""`spamlens store`."""

import json
import shutil
import sys
import tempfile
import time
from argparse import ArgumentParser, Namespace
from collections.abc import Mapping
from pathlib import Path

from spamlens import SpamlensError

from ..config import Config
from ..learning import take_in
from ..store import models, upkeep
from ..store.database import DATABASE_FILE, Store
from .options import add_store_action


def store(parser: ArgumentParser) -> None:
    """Look after all that spamlens has stored."""
    actions = parser.add_subparsers(metavar="ACTION", required=True)
    add_store_action(actions, _status)
    add_store_action(actions, _move)
    for run in (_backup, _restore):
        add_store_action(actions, run).add_argument("file", type=Path, metavar="FILE")
    add_store_action(actions, _erase).add_argument("address", metavar="ADDRESS")


def _status(options: Namespace, config: Config, store: Store) -> int:
    """Count the stored mail and labels."""
    take_in(store, config)
    return _report(options, upkeep.totals(store))


def _backup(options: Namespace, config: Config, store: Store) -> int:
    """Copy the quarantine, labels and models to a new file. The daemon may keep running."""
    if options.file.exists():
        raise SpamlensError(f"{options.file} exists. Name a new file.")
    take_in(store, config)
    with tempfile.TemporaryDirectory(dir=options.file.parent) as scratch:
        with Store(Path(scratch, "backup")) as copy:
            upkeep.merge(store, copy)
            totals = upkeep.totals(copy)
        Path(scratch, "backup").rename(options.file)
    return _report(options, totals)


def _restore(options: Namespace, config: Config, store: Store) -> int:
    """Add what a backup holds to the store. Nothing that is there is lost or changed."""
    if not options.file.is_file() or not options.file.stat().st_size:
        raise SpamlensError(f"{options.file} is missing or empty. Name a file that `spamlens store backup` wrote.")
    with tempfile.TemporaryDirectory(dir=config.state_dir) as scratch:
        copy = shutil.copyfile(options.file, Path(scratch, options.file.name))  # Opening it may migrate it.
        with Store(copy) as backup:
            upkeep.merge(backup, store)
    models.relink(store, config.state_dir)
    return _report(options, upkeep.totals(store))


def _move(options: Namespace, config: Config, store: Store) -> int:
    """Move the SQLite store of the state folder into the database that the setting database_url names."""
    local = config.state_dir / DATABASE_FILE
    if not config.database_url:
        raise SpamlensError("Set database_url and reload the daemon first, so that no new mail goes to the old store.")
    if not local.exists():
        raise SpamlensError(f"There is no {local} to move.")
    with Store(local) as old:
        upkeep.merge(old, store)
        old.compact()
    local.rename(moved := local.with_name(f"{local.name}.moved-{int(time.time())}"))
    models.relink(store, config.state_dir)
    print(f"The old store is now {moved}. Delete it when you are content.", file=sys.stderr)
    return _report(options, upkeep.totals(store))


def _erase(options: Namespace, config: Config, store: Store) -> int:
    """Erase all that is kept about a mail address, and every model that learned from it."""
    address = options.address.strip(" <>")
    if "@" not in address[1:-1]:
        raise SpamlensError(f"{options.address} is not a whole address, such as kim@example.org.")
    take_in(store, config)
    counts = upkeep.erase(store, config, address)
    _report(options, counts)
    if counts["models"] and not options.json:
        print("`spamlens retrain` fits a new model to the labels that remain.")
    return 0


def _report(options: Namespace, counts: Mapping[str, int]) -> int:
    print(
        json.dumps(counts)
        if options.json
        else "\n".join(f"{k.replace('_', ' '):18}{n:>12,}" for k, n in counts.items())
    )
    return 0
