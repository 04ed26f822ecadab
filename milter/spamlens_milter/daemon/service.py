"""What the connections share: the settings and workers in force, and the count of the mail in hand."""

import threading
from collections import Counter
from dataclasses import replace
from typing import TYPE_CHECKING

from spamlens.limits import Limit
from spamlens.verdict import Envelope

from .. import policy
from ..config import Config
from ..policy import Action, Arrival, Decision
from .pool import Overloaded, Pool

if TYPE_CHECKING:
    from .keeper import Keeper


class Service:
    def __init__(self, config: Config) -> None:
        self._keeper: Keeper | None = None
        self._prepare_keeper(config)
        self.config, self.pool = config, Pool(config)
        self.stopping = False
        self._changed = threading.Condition(threading.Lock())
        self._scans: Counter[Pool] = Counter()
        self._messages = self._bytes = 0

    def begin(self) -> bool:
        """Count a new message in, unless the daemon is stopping. A true answer must be followed by `end`."""
        with self._changed:
            self._messages += not self.stopping
            return not self.stopping

    def reserve(self, size: int) -> bool:
        """Whether so many more bytes may be buffered."""
        with self._changed:
            fits = self._bytes + size <= self.config.max_buffered_mib << 20
            self._bytes += size * fits
            return fits

    def release(self, size: int) -> None:
        with self._changed:
            self._bytes -= size

    def end(self) -> None:
        with self._changed:
            self._messages -= 1
            self._changed.notify_all()

    def refuse(self, limit: Limit, envelope: Envelope) -> Decision:
        return policy.decide(limit.verdict(self.pool.model), envelope, self.config)

    def judge(self, raw: bytes, envelope: Envelope, queue_id: str) -> Decision:
        """Blocks until the message is scored and, if it is to be quarantined, on disk."""
        with self._changed:
            config, pool = self.config, self.pool
            if self._scans[pool] >= config.workers + config.max_waiting:
                return policy.deferral("is overloaded")
            self._scans[pool] += 1
        try:
            scan = pool.scan(raw)
        except Overloaded:
            return policy.deferral("is overloaded")
        finally:
            with self._changed:
                self._scans[pool] -= 1
                self._changed.notify_all()
        if scan is None:
            return policy.on_failure(config)
        decision = policy.decide(scan.verdict, envelope, config)
        if not self._keeper:
            return decision
        if decision.action is Action.QUARANTINE:
            entry_id = self._keeper.hold(Arrival(raw, envelope, queue_id, *scan), config)
            return replace(decision, note=entry_id) if entry_id else policy.deferral("could not store the message")
        if policy.wants_copy(decision, config):
            self._keeper.copy(Arrival(raw, envelope, queue_id, *scan), config)
        return decision

    def reload(self, config: Config) -> None:
        """Change to new settings and workers. If those cannot start, it raises and the old ones stay."""
        self._prepare_keeper(config)
        fresh = Pool(config)
        with self._changed:
            old, self.pool, self.config = self.pool, fresh, config
            self._changed.wait_for(lambda: not self._scans[old])
            del self._scans[old]
        old.close()

    def _prepare_keeper(self, config: Config) -> None:
        if config.keeps_mail and not self._keeper:
            from .keeper import Keeper  # The database libraries are loaded only by a daemon that stores mail.

            self._keeper = Keeper()

    def drain(self, seconds: float) -> None:
        """Defer new messages, and wait for those already begun."""
        with self._changed:
            self.stopping = True
            self._changed.wait_for(lambda: not self._messages, seconds)
