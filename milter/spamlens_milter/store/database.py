"""Open the database, bring its format up to date, and run transactions. Every fault becomes a StoreError."""

import contextlib
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from sqlalchemy import URL, Connection, Engine, create_engine, event, inspect, make_url, text
from sqlalchemy.exc import DBAPIError

from spamlens.errors import SpamlensError

from ..state import give_to_owner, make_state_dir
from .schema import REVISION

DATABASE_FILE = "spamlens.db"
BUSY_SECONDS = 30

_BEGIN = {
    "sqlite": ("BEGIN", "BEGIN IMMEDIATE"),
    "postgresql": ("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ", "SELECT pg_advisory_xact_lock(7357)"),
}


class StoreError(SpamlensError):
    """The store could not do what was asked."""


class Store:
    """A SQLite file, or a PostgreSQL database by its URL. Once a `writing` block has ended, its changes are on disk."""

    def __init__(self, place: Path | str, busy_seconds: int = BUSY_SECONDS) -> None:
        self.place = place
        self.engine = _sqlite(place, busy_seconds) if isinstance(place, Path) else _postgresql(place, busy_seconds)
        self.name = str(place if isinstance(place, Path) else self.engine.url.set(query={}))  # Without the password.
        try:
            with self._translating():
                self._file = _create(place) if isinstance(place, Path) else None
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

    def is_at(self, place: Path | str) -> bool:
        """Whether this is still the store to write to: the settings may have changed, or its file been deleted."""
        if isinstance(place, Path) and self._file:
            return place.exists() and os.path.samestat(place.stat(), self._file)
        return place == self.place

    def reading(self) -> contextlib.AbstractContextManager[Connection]:
        """One consistent view, which blocks no writer."""
        return self._transaction(_BEGIN[self.engine.name][0])

    def writing(self) -> contextlib.AbstractContextManager[Connection]:
        """One writer at a time, so what is read inside still holds at the end."""
        return self._transaction(_BEGIN[self.engine.name][1])

    def compact(self, thoroughly: bool = False) -> None:
        """Give freed space back. Done `thoroughly`, it leaves no trace of deleted rows in a SQLite store's files."""
        if isinstance(self.place, Path):  # PostgreSQL's autovacuum sees to its own.
            with self._translating(), self.engine.connect() as connection:
                driver: Any = connection.connection.driver_connection
                driver.executescript("VACUUM" if thoroughly else "PRAGMA incremental_vacuum")
                driver.executescript("PRAGMA wal_checkpoint(TRUNCATE)")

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
            # Only the driver's first line: the rest, and SQLAlchemy's own words, could quote the mail.
            cause = str(getattr(error, "orig", error)).partition("\n")[0]
            raise StoreError(f"The store {self.name} failed: {cause}.") from None

    def _migrate(self) -> None:
        with self.reading() as connection:
            versioned = inspect(connection).has_table("alembic_version")
            found = connection.scalar(text("SELECT version_num FROM alembic_version")) if versioned else "0"
        if not found.isdigit() or int(found) > int(REVISION):
            raise StoreError(f"The store {self.name} has format {found}. Upgrade spamlens to open it.")
        if found != REVISION:
            from alembic import command, config  # Slow to load, and rarely needed.

            settings = config.Config()
            settings.set_main_option("script_location", str(Path(__file__).with_name("migrations")).replace("%", "%%"))
            with self.writing() as settings.attributes["connection"]:
                command.upgrade(settings, REVISION)


def open_store(state_dir: Path, url: str | None = None, busy_seconds: int = BUSY_SECONDS) -> Store:
    make_state_dir(state_dir)
    return Store(url or state_dir / DATABASE_FILE, busy_seconds)


def _create(path: Path) -> os.stat_result:
    if not path.exists():
        os.close(os.open(path, os.O_CREAT | os.O_WRONLY | os.O_NOFOLLOW, 0o600))
        give_to_owner(path)
    return path.stat()


def _sqlite(path: Path, busy_seconds: int) -> Engine:
    def configure(connection: Any, _record: Any) -> None:
        connection.isolation_level = None  # Transactions begin where this module says, not where the driver guesses.
        connection.create_function("lower", 1, str.lower, deterministic=True)  # SQLite's own knows only ASCII.
        if connection.execute("PRAGMA journal_mode").fetchone()[0] != "wal":
            connection.executescript("PRAGMA auto_vacuum=INCREMENTAL; PRAGMA journal_mode=WAL")
        connection.executescript("PRAGMA synchronous=FULL; PRAGMA foreign_keys=ON; PRAGMA journal_size_limit=67108864")

    engine = create_engine(URL.create("sqlite", database=str(path)), connect_args={"timeout": busy_seconds})
    event.listen(engine, "connect", configure)
    return engine


def _postgresql(url: str, busy_seconds: int) -> Engine:
    limits = {
        "connect_timeout": busy_seconds,
        "tcp_user_timeout": 1000 * busy_seconds,
        "options": f"-c lock_timeout={busy_seconds}s -c synchronous_commit=on",
    }
    return create_engine(make_url(url).set(drivername="postgresql+psycopg"), connect_args=limits, pool_pre_ping=True)
