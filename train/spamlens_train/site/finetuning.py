"""`retrain --full`: fine-tune the encoders and the head on the site's labels, starting from the active weights."""

import shutil
from dataclasses import replace
from pathlib import Path

import torch

from spamlens import Classifier
from spamlens.folder import checksum
from spamlens.reading import parse
from spamlens_milter.store import labels

from .. import card, loop
from ..data.batches import Batches
from ..data.examples import Examples
from ..data.names import Names
from ..data.senders import Senders
from ..data.sets import Sample
from ..data.written import written_samples
from ..export import export
from ..readback import read_network
from ..recipe import load_recipe
from . import trial
from .lessons import plain_mail, study
from .retraining import Candidate, Situation

NAME = "tuned"
PASSES = 8
STEPS = range(40, 1500)
LABEL_WEIGHT = 0.2
"""Of one label, in the recipe's weights of sets. More would let a few odd labels unlearn plain spam."""
GENTLENESS = 0.25
"""The share of the recipe's learning rates that is used."""


def finetuned(situation: Situation, folder: Path) -> Candidate:
    """One fold is held out. The model-written examples are mixed in, so that the model does not forget other mail."""
    base, lessons, store = situation.base, situation.lessons, situation.store
    held_out = trial.folds(lessons) == 1
    taught, tested = lessons.where(~held_out), lessons.where(held_out)
    recipe = load_recipe(str(base.folder / card.RECIPE_FILE))
    plan = recipe.training
    slower = {name: getattr(plan, name) * GENTLENESS for name in ("rate", "embedding_rate", "image_rate")}
    steps = min(max(PASSES * len(taught) // plan.batch, STEPS.start), STEPS.stop)
    recipe = recipe.model_copy(
        update={"training": plan.model_copy(update=slower | {"steps": steps}), "most_per_set": None}
    )

    beliefs = dict(zip(taught.labels, taught.beliefs().tolist(), strict=True))
    scale = min(LABEL_WEIGHT, 2 * recipe.data.other_sets / sum(beliefs.values()))
    samples = list(written_samples(recipe))
    for label, raw in labels.messages(store, taught.labels):
        mail = parse(raw)
        if beliefs[label]:
            samples.append(
                Sample(
                    replace(mail, pictures=mail.pictures[:1]),
                    label.spam,
                    "site",
                    "other",
                    weight=scale * beliefs[label],
                )
            )

    network = read_network(base.folder, recipe).to("cuda" if torch.cuda.is_available() else "cpu")
    senders = Senders(Names(base.folder, base.inputs.domains), base.inputs.domains)
    batches = Batches(base.inputs, samples, network.image, recipe, cache=False)
    loop.fit(network, Examples(samples, recipe.data, senders), batches, recipe)

    for name in [*base.manifest.checksums, card.RECIPE_FILE]:
        shutil.copyfile(base.folder / name, folder / name)
    export(network, recipe, folder)
    (folder / card.CARD_FILE).write_text(
        f"# {NAME}\n\n{base.version}, fine-tuned on {len(taught)} labels of this site.\n"
    )
    checksums = {name: checksum(folder / name) for name in base.manifest.checksums}
    replace(base.manifest, name=NAME, checksums=checksums).write(folder)

    candidate = Classifier(folder)
    after = study(candidate, labels.messages(store, tested.labels), workers=1).scores
    result = trial.Trial(tested, situation.before(held_out), after)
    return Candidate(result, lambda _: study(candidate, plain_mail(1), workers=1).scores)
