"""From a recipe and labelled mail to a model folder."""

import shutil
from dataclasses import replace
from pathlib import Path
from random import Random

import numpy as np
import torch
import yaml

from spamlens.classifier import Classifier
from spamlens.errors import SpamlensError
from spamlens.folder import MANIFEST, PASSAGES_FILE, TOKENIZER_FILE, Manifest, checksum
from spamlens.inputs import Inputs
from spamlens.signs import SIGNS
from spamlens.verdict import Route
from spamlens.wording import plain_words
from spamlens_milter.terminal import progress

from . import calibration, card, domain_table, loop, vocabulary
from .cache import digest
from .data import drawing, sets, written
from .data.batches import Batches
from .data.examples import Examples
from .data.names import Names
from .data.senders import Senders
from .export import export
from .networks.network import Network
from .passages import passage_weights
from .recipe import Recipe


def train(recipe: Recipe, ham: list[str], spam: list[str], out: Path, quick: bool = False) -> Network:
    """Write the model to `out`. Until it is whole, the work lies beside it in `OUT.partial`."""
    out = out.resolve()
    if out.exists() and not (out / MANIFEST).exists() and (out.is_file() or any(out.iterdir())):
        raise SpamlensError(f"{out} exists and is not a model folder. Name a new folder after --out.")
    recipe = recipe.quick() if quick else recipe
    training, validation = sets.split(_samples(recipe, ham, spam), recipe.training.validation)
    work = out.with_name(out.name + ".partial")
    folder = work / "model"
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)

    device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
    domain_table.build_table(folder, quick=quick)
    np.save(folder / PASSAGES_FILE, passage_weights(training))
    words = (plain_words(f"{s.mail.subject} {s.mail.body[:600]}")[0].decode() for s in training if not s.old)
    vectors = vocabulary.distil(recipe.text, words, folder / TOKENIZER_FILE, device)
    inputs = Inputs(folder, recipe.text.max_tokens, list(SIGNS))
    senders = Senders(Names(folder, inputs.domains), inputs.domains)

    torch.manual_seed(recipe.seed)
    network = Network(recipe, vectors, len(SIGNS)).to(device)
    batches = Batches(inputs, training, network.image, recipe)
    settings = recipe.model_dump(exclude={"name", "decision"})
    run = digest([settings, list(SIGNS), *((s.campaign, s.spam) for s in training)])
    loop.fit(network, Examples(training, recipe.data, senders), batches, recipe, work / "checkpoint.pt", run)

    export(network, recipe, folder)
    (folder / card.RECIPE_FILE).write_text(yaml.safe_dump(recipe.model_dump(), sort_keys=False))
    _seal(recipe, folder, Examples(validation, recipe.data.model_copy(update={"noise": 0, "filler": 0}), senders))
    card.write_card(Classifier(folder), training, validation)
    if out.exists():
        out.rename(work / "replaced")
    folder.rename(out)
    shutil.rmtree(work)
    return network


def _samples(recipe: Recipe, ham: list[str], spam: list[str]) -> list[sets.Sample]:
    samples = sets.read_samples(recipe, ham, spam) + list(written.written_samples(recipe))
    good = [sample for sample in samples if not sample.spam]
    drawn = list(drawing.drawn_samples(recipe.data.drawn_pictures, good, recipe.seed))
    # Drawn pictures are a third of the good ones, however many of either there are.
    share = sum(s.weight for s in good if s.mail.pictures and not s.mail.body) / 2 or 1
    return samples + [replace(sample, weight=share / len(drawn)) for sample in drawn]


def _seal(recipe: Recipe, folder: Path, held_out: Examples) -> None:
    """Write the manifest: first uncalibrated, so that the files can be loaded, and then for good."""
    manifest = Manifest(
        recipe.name, recipe.text.max_tokens, recipe.image.size, list(SIGNS), recipe.decision.cost_ratio,
        calibration={route.value: [1.0, 0.0] for route in Route},
        checksums={path.name: checksum(path) for path in sorted(folder.iterdir()) if path.name != card.RECIPE_FILE},
    )  # fmt: skip
    manifest.write(folder)
    rng = Random(recipe.seed)
    examples = (held_out.draw(rng) for _ in progress(range(recipe.training.calibration_examples), "Calibrating"))
    replace(manifest, calibration=calibration.calibrate(Classifier(folder), examples, recipe.decision)).write(folder)
