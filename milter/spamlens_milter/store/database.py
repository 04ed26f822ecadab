"""Open the database, bring its format up to date, and run transactions. Every fault becomes a StoreError."""

import contextlib
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from sqlalchemy import URL, Connection, create_engine, event, inspect, text
from sqlalchemy.exc import DBAPIError

from spamlens.errors import SpamlensError

from ..state import give_to_owner, make_state_dir
from .schema import REVISION

DATABASE_FILE = "spamlens.db"
BUSY_SECONDS = 30


class StoreError(SpamlensError):
    """The store could not do what was asked, and has not changed."""


class Store:
    """A SQLite file. Once a `writing` block has ended, its changes are on disk."""

    def __init__(self, path: Path, busy_seconds: float = BUSY_SECONDS) -> None:
        self.path = path
        self.engine = create_engine(URL.create("sqlite", database=str(path)), connect_args={"timeout": busy_seconds})
        event.listen(self.engine, "connect", _configure)
        try:
            with self._translating():
                if not path.exists():
                    os.close(os.open(path, os.O_CREAT | os.O_WRONLY | os.O_NOFOLLOW, 0o600))
                    give_to_owner(path)
                self._file = path.stat()
                self._migrate()
        except StoreError:
            self.close()
            raise

    def __enter__(self) -> "Store":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self.engine.dispose()

    def is_at(self, state_dir: Path) -> bool:
        """Whether the open file is still that folder's store."""
        path = state_dir / DATABASE_FILE
        return path.exists() and os.path.samestat(path.stat(), self._file)

    def reading(self) -> contextlib.AbstractContextManager[Connection]:
        """One consistent view, which blocks no writer."""
        return self._transaction("BEGIN")

    def writing(self) -> contextlib.AbstractContextManager[Connection]:
        """One writer at a time, so what is read inside still holds at the end."""
        return self._transaction("BEGIN IMMEDIATE")

    def compact(self, thoroughly: bool = False) -> None:
        """Give freed space back. Done `thoroughly`, it leaves no trace of deleted rows in the files."""
        with self._translating(), self.engine.connect() as connection:
            driver: Any = connection.connection.driver_connection
            driver.executescript(
                f"{'VACUUM' if thoroughly else 'PRAGMA incremental_vacuum'}; PRAGMA wal_checkpoint(TRUNCATE)"
            )

    @contextlib.contextmanager
    def _transaction(self, begin: str) -> Iterator[Connection]:
        with self._translating(), self.engine.begin() as connection:
            connection.exec_driver_sql(begin)
            yield connection

    @contextlib.contextmanager
    def _translating(self) -> Iterator[None]:
        try:
            yield
        except (DBAPIError, self.engine.dialect.loaded_dbapi.Error, PermissionError) as error:
            # Only the driver's words: SQLAlchemy's own would quote the mail.
            raise StoreError(f"The store {self.path} failed: {getattr(error, 'orig', error)}.") from None

    def _migrate(self) -> None:
        with self.reading() as connection:
            versioned = inspect(connection).has_table("alembic_version")
            found = connection.scalar(text("SELECT version_num FROM alembic_version")) if versioned else "0"
        if int(found) > int(REVISION):
            raise StoreError(f"The store {self.path} has format {found}. Upgrade spamlens to open it.")
        if found != REVISION:
            from alembic import command, config  # Slow to load, and rarely needed.

            settings = config.Config()
            settings.set_main_option("script_location", str(Path(__file__).with_name("migrations")).replace("%", "%%"))
            with self.writing() as settings.attributes["connection"]:
                command.upgrade(settings, REVISION)


def open_store(state_dir: Path, busy_seconds: float = BUSY_SECONDS) -> Store:
    make_state_dir(state_dir)
    return Store(state_dir / DATABASE_FILE, busy_seconds)


def _configure(connection: Any, _record: Any) -> None:
    connection.isolation_level = None  # Transactions begin where this module says, not where the driver guesses.
    connection.create_function("lower", 1, str.lower, deterministic=True)  # SQLite's own knows only ASCII.
    if connection.execute("PRAGMA journal_mode").fetchone()[0] != "wal":
        connection.executescript("PRAGMA auto_vacuum=INCREMENTAL; PRAGMA journal_mode=WAL")
    connection.executescript("PRAGMA synchronous=FULL; PRAGMA foreign_keys=ON; PRAGMA journal_size_limit=67108864")
