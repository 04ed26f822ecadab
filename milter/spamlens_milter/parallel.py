"""Run a classifier over many messages, in order, on all cores once there are enough of them."""

import multiprocessing
import signal
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import Any, TypeVar

from spamlens.sources import Item, in_batches

ALONE = 100
"""Messages done in this process, before others are worth starting."""

Result = TypeVar("Result")

_function: Callable[[Any], Any]  # Forked processes inherit it, with the model that it holds.


def in_parallel(function: Callable[[Item], Result], items: Iterable[Item], workers: int) -> Iterator[Result]:
    """Like `map`, for pairs whose second half is a message. Only a few batches are in memory at a time."""
    global _function
    _function, items = function, iter(items)
    yield from map(function, islice(items, ALONE if workers > 1 else None))
    batches = in_batches(items, 32)
    if (first := next(batches, None)) is None:
        return
    from concurrent.futures import ProcessPoolExecutor

    fork, ignore_interrupt = multiprocessing.get_context("fork"), (signal.SIGINT, signal.SIG_IGN)
    with ProcessPoolExecutor(workers, fork, signal.signal, ignore_interrupt) as pool:
        pending = deque([pool.submit(_each, first)])
        for batch in batches:
            pending.append(pool.submit(_each, batch))
            if len(pending) > 2 * workers:
                yield from pending.popleft().result()
        for future in pending:
            yield from future.result()


def _each(batch: list[Any]) -> list[Any]:
    return list(map(_function, batch))
