"""What the connections share: the settings and workers in force, and the count of the mail in hand."""

import threading
from collections import Counter
from dataclasses import replace
from typing import TYPE_CHECKING

from spamlens.limits import Limit
from spamlens.verdict import Envelope

from .. import policy
from ..config import Config
from ..log import log
from ..policy import Action, Arrival, Decision, Scan
from .pool import Overloaded, Pool

if TYPE_CHECKING:
    from .keeper import Keeper
    from .metrics import Metrics


class Service:
    def __init__(self, config: Config) -> None:
        self._keeper: Keeper | None = None
        self.metrics: Metrics | None = None
        self.config = config
        self._prepare_keeper(config)
        self.pool = Pool(config)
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

    def load(self) -> tuple[int, int]:
        """Messages being scored or waiting, and bytes in memory."""
        with self._changed:
            return self._scans.total(), self._bytes

    def is_healthy(self) -> bool:
        try:
            return not self.stopping and self.scan(b"Subject: health check\r\n\r\n") is not None
        except Overloaded:
            return False

    def refuse(self, limit: Limit, envelope: Envelope) -> Decision:
        return policy.decide(Scan(limit.verdict(self.pool.model)), envelope, self.config)

    def scan(self, raw: bytes) -> Scan | None:
        """Blocks until a worker has scored the message, or failed to. Raises Overloaded."""
        with self._changed:
            pool = self.pool
            if self._scans[pool] >= self.config.workers + self.config.max_waiting:
                raise Overloaded
            self._scans[pool] += 1
        try:
            return pool.scan(raw)
        finally:
            with self._changed:
                self._scans[pool] -= 1
                self._changed.notify_all()

    def judge(self, raw: bytes, envelope: Envelope, queue_id: str) -> Decision:
        """Blocks until the message is scored and, if it is to be quarantined, on disk."""
        try:
            scan = self.scan(raw)
        except Overloaded:
            return policy.deferral("is overloaded")
        config = self.config
        decision = policy.decide(scan, envelope, config)
        held = decision.action is Action.QUARANTINE
        if decision.verdict and (held or policy.wants_copy(decision, config)):
            assert self._keeper
            arrival = Arrival(raw, envelope, queue_id, decision.verdict, *(scan[1:3] if scan else ()))
            if not held:
                self._keeper.copy(arrival)
            elif entry_id := self._keeper.hold(arrival):
                return replace(decision, note=entry_id)
            else:
                return policy.deferral("could not store the message")
        return decision

    def record(self, decision: Decision, envelope: Envelope, queue_id: str, size: int, seconds: float) -> None:
        """Log and count a message."""
        verdict = decision.verdict
        log.info(
            "message",
            queue_id=queue_id or None,
            client=envelope.client_ip or None,
            sender=envelope.sender or "<>",
            action=decision.action.value,
            route=verdict and verdict.route.value,
            score=verdict and verdict.score,
            tests=verdict and ",".join(verdict.reasons),
            model=verdict and verdict.model,
            note=decision.note or None,
            bytes=size,
            ms=round(1000 * seconds, 1),
        )
        if self.metrics:
            self.metrics.count(decision, seconds)
        if self._keeper and self.config.uses_store:
            self._keeper.count(decision)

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
        if config.uses_store and not self._keeper:
            from .keeper import Keeper  # The database libraries are loaded only by a daemon that stores mail.

            self._keeper = Keeper(lambda: self.config)

    def drain(self, seconds: float) -> None:
        """Defer new messages, and wait for those already begun."""
        with self._changed:
            self.stopping = True
            self._changed.wait_for(lambda: not self._messages, seconds)
        if self._keeper:
            self._keeper.finish()
