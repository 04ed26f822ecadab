"""Score messages for the command line, as plain dictionaries."""

import dataclasses
from collections.abc import Iterable, Iterator
from functools import partial
from typing import Any

from spamlens.classifier import Classifier
from spamlens.explain import telling_words
from spamlens.reading import parse
from spamlens.sources import Message

from .config import Config
from .parallel import in_parallel

Report = dict[str, Any]


def reports(messages: Iterable[Message], config: Config, explain: bool = False) -> Iterator[Report]:
    classifier = Classifier(config.model_in_use(), config.authserv_ids)
    return in_parallel(partial(_report, classifier, config.spam_score, explain), messages, config.workers)


def _report(classifier: Classifier, required: float, explain: bool, message: Message) -> Report:
    judgement = classifier.judge(parse(message.raw))
    report = {"source": message.name, "subject": judgement.mail.subject[:200]} | dataclasses.asdict(judgement.verdict)
    report |= {"spam": judgement.verdict.score >= required, "required": required}
    if explain:
        picture, effects = judgement.view.picture, sorted(judgement.effects.items(), key=lambda pair: -pair[1])
        report["effects"] = {name: round(points, 2) for name, points in effects}
        report["words"] = dict(telling_words(classifier, judgement))
        report["picture"] = picture and f"{picture.name}, {picture.width}x{picture.height}"
    return report
