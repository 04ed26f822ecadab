"""From the store's labels to an activated model, or to the reason why not."""

import fcntl
import os
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from spamlens import Classifier, SpamlensError
from spamlens.site import SLOTS, write_site_layer
from spamlens_milter.config import Config
from spamlens_milter.learning import take_in
from spamlens_milter.state import active_model, linked_model
from spamlens_milter.store import labels, models
from spamlens_milter.store.database import Store, open_store

from . import trial
from .fitting import corrected, fit
from .lessons import Floats, Lessons, Mask, plain_mail, study
from .trial import Declined, Trial

MARGINS = (0, 0.5, 1, 1.5, 2)
"""Points by which a site layer may be lowered, so that it flags no more ham than the active model."""


@dataclass(frozen=True)
class Situation:
    """What any candidate is made from and measured against."""

    store: Store
    workers: int
    base: Classifier
    lessons: Lessons
    anchors: Lessons
    """Plain mail that holds a site layer in place; other plain mail tests it."""
    active_scores: Floats
    seen: Mask
    """The labels that the active model's site layer was fitted to."""

    def before(self, held_out: Mask) -> Floats:
        """The active model's scores. For labels that it has seen, those of its twin that is fitted without them."""
        scores = self.active_scores[held_out]
        if (seen := self.seen[held_out]).any():
            twin = fit(self.lessons.where(self.seen & ~held_out), self.anchors, self.base.manifest.cost_ratio)
            scores[seen] = corrected(self.lessons.where(held_out & self.seen), twin)
        return scores


class Candidate(NamedTuple):
    trial: Trial
    score_plain: Callable[[Lessons], Floats]


def retrain(config: Config, full: bool = False) -> bool:
    """Prints its findings, and says whether a new model was activated."""
    if config.model:
        raise SpamlensError(
            f"The setting `model` fixes the model. Remove it, and run: spamlens model activate {config.model}"
        )
    make = site_layer
    if full:
        from .finetuning import finetuned as make

    with (
        open_store(config.state_dir, config.database_url) as store,
        tempfile.TemporaryDirectory(dir=config.state_dir) as scratch,
    ):
        lock = os.open(config.state_dir, os.O_RDONLY)
        try:
            fcntl.flock(lock, fcntl.LOCK_EX)  # A second run waits, and then finds nothing new.
            take_in(store, config)
            models.relink(store, config.state_dir)  # Another server may have changed the model.
            version = _attempt(store, config, make, Path(scratch), full)
        except Declined as reason:
            if linked_model(config.state_dir) and not active_model(config.state_dir):
                models.activate(store, config.state_dir, models.SHIPPED_NAME)
            print(f"Declined. {reason}")
            return False
        finally:
            os.close(lock)
    print(f"Activated {version}. `spamlens model rollback` undoes this.")
    return True


def _attempt(
    store: Store, config: Config, make: Callable[[Situation, Path], Candidate], folder: Path, full: bool
) -> str:
    in_force = labels.in_force(store)
    keys = frozenset(label.key for label in in_force)
    spam = sum(label.spam for label in in_force)
    print(f"Labels: {len(in_force) - spam} ham, {spam} spam.")
    active = Classifier(active_model(config.state_dir))
    base = Classifier(active.folder) if active.site else active
    for model in () if full else models.listed(store):
        if model.base == base.version and models.trained_on(store, model.version) == keys:
            raise Declined(f"{model.version} was fitted to just these labels. Label more mail first.")

    lessons = study(base, labels.messages(store, in_force), config.workers, len(in_force))
    trial.check_labels(lessons)
    known = models.trained_on(store, active.version) if active.site else frozenset()
    situation = Situation(
        store, config.workers, base, lessons,
        anchors=study(base, plain_mail(0), config.workers),
        active_scores=corrected(lessons, active.site.weights if active.site else np.zeros(SLOTS, np.float32)),
        seen=np.array([label.key in known for label in lessons.labels]),
    )  # fmt: skip
    result, score_plain = make(situation, folder)
    print(result.report())
    try:
        # A model that learned from labels since withdrawn should go, even for one that is only as good.
        result.check(base.manifest.cost_ratio, tie_wins=bool(known - keys))
        plain = study(base, plain_mail(1), config.workers)
        trial.check_plain_mail(plain, score_plain(plain))
    except Declined:
        print(result.rejecting(result.before))
        raise
    print(advice := result.rejecting(result.after))
    keys |= models.trained_on(store, base.version) if full else frozenset()
    version = models.add(store, folder, f"{result.report()}\n{advice}", keys)
    models.activate(store, config.state_dir, version)
    return version


def site_layer(situation: Situation, folder: Path) -> Candidate:
    """Tested by cross-validation, and then fitted to all labels."""
    lessons, cost_ratio = situation.lessons, situation.base.manifest.cost_ratio
    before, after, fold = np.zeros(len(lessons)), np.zeros(len(lessons)), trial.folds(lessons)
    for held_out in (fold == number for number in np.unique(fold)):
        before[held_out] = situation.before(held_out)
        after[held_out] = corrected(
            lessons.where(held_out), fit(lessons.where(~held_out), situation.anchors, cost_ratio)
        )
    allowed = trial.mistakes(before, lessons.spam)[0]
    margin = next((each for each in MARGINS if trial.mistakes(after - each, lessons.spam)[0] <= allowed), 0)
    layer = fit(lessons, situation.anchors, cost_ratio)
    layer[0] -= margin
    write_site_layer(folder, layer, situation.base.version)
    return Candidate(Trial(lessons, before, after - margin), lambda plain: corrected(plain, layer))
