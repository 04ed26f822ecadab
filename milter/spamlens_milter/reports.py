"""Score many messages for the command line, in order, on all cores once there are enough of them."""

import dataclasses
import multiprocessing
import signal
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ProcessPoolExecutor
from itertools import islice
from typing import Any

from spamlens.classifier import Classifier
from spamlens.explain import telling_words
from spamlens.reading import parse
from spamlens.sources import Message

from .config import Config

ALONE = 100
"""Messages scored in this process, before others are worth starting."""
BATCH, BATCH_BYTES = 32, 4 << 20

Report = dict[str, Any]

_classifier: Classifier  # Forked processes inherit it.


def reports(messages: Iterable[Message], config: Config, explain: bool = False) -> Iterator[Report]:
    global _classifier
    _classifier = Classifier(config.model, config.authserv_ids)
    messages = iter(messages)
    yield from (_report(message, explain) for message in islice(messages, ALONE if config.workers > 1 else None))
    pending: deque[Future[list[Report]]] = deque()
    fork, ignore_interrupt = multiprocessing.get_context("fork"), (signal.SIGINT, signal.SIG_IGN)
    with ProcessPoolExecutor(config.workers, fork, signal.signal, ignore_interrupt) as pool:
        for batch in _batches(messages):
            pending.append(pool.submit(_report_all, batch, explain))
            if len(pending) > 2 * config.workers:
                yield from pending.popleft().result()
        for future in pending:
            yield from future.result()


def _batches(messages: Iterator[Message]) -> Iterator[list[Message]]:
    batch: list[Message] = []
    for message in messages:
        batch.append(message)
        if len(batch) == BATCH or sum(len(each.raw) for each in batch) > BATCH_BYTES:
            yield batch
            batch = []
    if batch:
        yield batch


def _report_all(batch: list[Message], explain: bool) -> list[Report]:
    return [_report(message, explain) for message in batch]


def _report(message: Message, explain: bool) -> Report:
    judgement = _classifier.judge(parse(message.raw))
    report = {"source": message.name, "subject": judgement.mail.subject[:200]} | dataclasses.asdict(judgement.verdict)
    if explain:
        picture, effects = judgement.view.picture, sorted(judgement.effects.items(), key=lambda pair: -pair[1])
        report["effects"] = {name: round(points, 2) for name, points in effects}
        report["words"] = dict(telling_words(_classifier, judgement))
        report["picture"] = picture and f"{picture.name}, {picture.width}x{picture.height}"
    return report
