"""Store mail for the front, in a thread of our own: database drivers are not safe in libmilter's threads."""

import itertools
import queue
import shutil
import threading
from concurrent.futures import Future
from concurrent.futures import TimeoutError as Late
from typing import NamedTuple

from spamlens.errors import SpamlensError

from ..config import Config
from ..log import log
from ..policy import Arrival
from ..store import quarantine
from ..store.database import Store, StoreError, open_store
from ..store.quarantine import COPY, HELD

HOLD_SECONDS = 5
"""How long a message waits to be stored before it is deferred."""
MAX_COPIES_WAITING = 20
MAX_COPY_BYTES = 5 << 20
FREE_FOR_COPIES = 512 << 20
"""No copy is stored on a disk with less space than this."""


class _Job(NamedTuple):
    is_copy: bool
    number: int
    """With `is_copy`, the order: held mail goes first."""
    arrival: Arrival
    config: Config
    done: Future[str]


class Keeper:
    def __init__(self) -> None:
        self._jobs: queue.PriorityQueue[_Job] = queue.PriorityQueue()
        self._numbers = itertools.count()
        self._store: Store | None = None
        threading.Thread(target=self._work, daemon=True).start()

    def hold(self, arrival: Arrival, config: Config) -> str | None:
        """The id under which the message is on disk, or None if it may not be."""
        job = _Job(False, next(self._numbers), arrival, config, Future())
        self._jobs.put(job)
        try:
            return job.done.result(HOLD_SECONDS)
        except Late:
            job.done.cancel()
            log.error("not_quarantined", cause="the store did not answer in time")
        except Exception as error:
            log.error("not_quarantined", cause=_cause(error))
        return None

    def copy(self, arrival: Arrival, config: Config) -> None:
        """Returns at once. A copy that would cost anything is dropped."""
        if self._jobs.qsize() < MAX_COPIES_WAITING and len(arrival.raw) <= MAX_COPY_BYTES:
            self._jobs.put(_Job(True, next(self._numbers), arrival, config, Future()))

    def _work(self) -> None:
        while True:
            job = self._jobs.get()
            if job.done.set_running_or_notify_cancel():
                try:
                    job.done.set_result(self._keep(job))
                except Exception as error:
                    job.done.set_exception(error)
            del job

    def _keep(self, job: _Job) -> str:
        state_dir, limit = job.config.state_dir, job.config.quarantine_max_mib << 20
        if self._store and not self._store.is_at(state_dir):  # Moved, or deleted: what is written there is lost.
            self._store.close()
            self._store = None
        store = self._store = self._store or open_store(state_dir, busy_seconds=HOLD_SECONDS - 2)
        disk_is_short = shutil.disk_usage(state_dir).free < FREE_FOR_COPIES
        if job.is_copy:
            return "" if disk_is_short else quarantine.add(store, job.arrival, COPY, limit)
        try:
            return quarantine.add(store, job.arrival, HELD, limit)
        except StoreError:
            if not (disk_is_short and quarantine.remove(store, quarantine.Filter(states=(COPY,)))):
                raise
        store.compact()
        return quarantine.add(store, job.arrival, HELD, limit)


def _cause(error: Exception) -> str:
    return str(error) if isinstance(error, SpamlensError | OSError) else type(error).__name__
