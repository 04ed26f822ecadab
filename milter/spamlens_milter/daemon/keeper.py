"""The front's use of the store, in a thread of our own: database drivers are not safe in libmilter's threads."""

import contextlib
import itertools
import math
import queue
import shutil
import threading
import time
from collections import Counter
from collections.abc import Callable
from concurrent.futures import Future
from concurrent.futures import TimeoutError as Late
from typing import Any

from spamlens.errors import SpamlensError

from ..config import Config
from ..log import log
from ..policy import Arrival, Decision
from ..state import linked_model
from ..store import models, quarantine, volume
from ..store.database import DATABASE_FILE, Store, StoreError, open_store
from ..store.quarantine import COPY, HELD

HOLD_SECONDS = 5
"""How long a message waits to be stored before it is deferred."""
CHORE_SECONDS = 2
"""How often the counts are saved, and a shared store is asked for the active model."""
MAX_COPIES_WAITING = 20
MAX_COPY_BYTES = 5 << 20
FREE_FOR_COPIES = 512 << 20
"""No copy is stored on a disk with less space than this."""

_URGENT, _SPARE = 0, 1


class Keeper:
    def __init__(self, settings: Callable[[], Config]) -> None:
        self._settings = settings
        self._jobs: queue.PriorityQueue[tuple[int, int, Callable[[Store, Config], Any], Future[Any]]] = (
            queue.PriorityQueue()
        )
        self._numbers = itertools.count()
        self._store: Store | None = None
        self._tally: Counter[tuple[str, str, int]] = Counter()
        self._tallying = threading.Lock()
        for loop in (self._work, self._do_chores):
            threading.Thread(target=loop, daemon=True).start()

    def hold(self, arrival: Arrival) -> str | None:
        """The id under which the message is on disk, or None if it may not be."""
        done = self._submit(_URGENT, lambda store, config: _hold(store, config, arrival))
        try:
            return str(done.result(HOLD_SECONDS))
        except Late:
            done.cancel()
            done.add_done_callback(self._take_back)
            log.error("not_quarantined", cause="the store did not answer in time")
        except Exception as error:
            log.error(
                "not_quarantined",
                cause=str(error) if isinstance(error, SpamlensError | OSError) else type(error).__name__,
            )
        return None

    def copy(self, arrival: Arrival) -> None:
        """Returns at once. A copy that would cost anything is dropped."""
        if self._jobs.qsize() < MAX_COPIES_WAITING and len(arrival.raw) <= MAX_COPY_BYTES:
            self._submit(_SPARE, lambda store, config: _copy(store, config, arrival))

    def count(self, decision: Decision) -> None:
        if decision.verdict:
            points = min(max(math.floor(decision.verdict.score), volume.POINTS.start), volume.POINTS.stop - 1)
            with self._tallying:
                self._tally[time.strftime("%Y-%m-%d"), decision.action.value, points] += 1

    def finish(self) -> None:
        """Give the waiting copies and the counts a moment to be stored."""
        with contextlib.suppress(Exception):
            self._submit(_SPARE, self._chores).result(1)

    def _take_back(self, late: Future[str]) -> None:
        """The sender was told to try again, so a message that was stored after all would be there twice."""
        if not late.cancelled() and not late.exception():
            stored = quarantine.Filter(ids=(late.result(),), states=(HELD,))
            self._submit(_URGENT, lambda store, _config: quarantine.remove(store, stored))

    def _submit(self, urgency: int, job: Callable[[Store, Config], Any]) -> Future[Any]:
        done: Future[Any] = Future()
        self._jobs.put((urgency, next(self._numbers), job, done))
        return done

    def _work(self) -> None:
        while True:
            _, _, job, done = self._jobs.get()
            if done.set_running_or_notify_cancel():
                try:
                    done.set_result(job(self._open(config := self._settings()), config))
                except Exception as error:
                    done.set_exception(error)
            del job, done

    def _open(self, config: Config) -> Store:
        if self._store and not self._store.is_at(config.database_url or config.state_dir / DATABASE_FILE):
            self._store.close()
            self._store = None
        self._store = self._store or open_store(config.state_dir, config.database_url, HOLD_SECONDS - 3)
        return self._store

    def _do_chores(self) -> None:
        failing = False
        while True:
            time.sleep(CHORE_SECONDS)
            if self._tally or self._settings().database_url:
                error = self._submit(_SPARE, self._chores).exception()
                if error and not failing:
                    log.warning("store_unavailable", cause=str(error))
                failing = error is not None

    def _chores(self, store: Store, config: Config) -> None:
        with self._tallying:
            tally = self._tally.copy()
        if tally:
            volume.add(store, tally)
            with self._tallying:
                self._tally -= tally
        linked = linked_model(config.state_dir)
        if config.database_url and models.history(store)[0] != (linked.name if linked else models.SHIPPED_NAME):
            models.relink(store, config.state_dir)


def _disk_is_short(config: Config) -> bool:
    return not config.database_url and shutil.disk_usage(config.state_dir).free < FREE_FOR_COPIES


def _copy(store: Store, config: Config, arrival: Arrival) -> None:
    if not _disk_is_short(config):
        quarantine.add(store, arrival, COPY, config.quarantine_max_mib << 20)


def _hold(store: Store, config: Config, arrival: Arrival) -> str:
    try:
        return quarantine.add(store, arrival, HELD, config.quarantine_max_mib << 20)
    except StoreError:
        if not (_disk_is_short(config) and quarantine.remove(store, quarantine.Filter(states=(COPY,)))):
            raise
    store.compact()
    return quarantine.add(store, arrival, HELD, config.quarantine_max_mib << 20)
