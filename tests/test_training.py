"""Training, on the real pretrained encoders and a handful of messages."""

import json
import math
import random
import shutil

import numpy as np
import pytest
import torch
from PIL import Image

from samples import HAM, SPAM, composed, encoded, photo, pill_advert, with_pictures
from servers import spamlens
from spamlens import Classifier, Route, SpamlensError
from spamlens.classifier import View
from spamlens.domains import Tier
from spamlens.engine import Engine
from spamlens.inputs import pixels
from spamlens.reading import parse
from spamlens.router import route
from spamlens_train import calibration, evaluation, loop, pipeline, written_mail
from spamlens_train.export import export
from spamlens_train.readback import read_network
from spamlens_train.recipe import load_recipe


@pytest.fixture(scope="module")
def mail(tmp_path_factory):
    folder = tmp_path_factory.mktemp("mail")
    for label, raw in (("ham", HAM), ("spam", SPAM)):
        (folder / label).mkdir()
        (folder / label / "one.eml").write_bytes(raw)
        for number in range(12):
            picture = photo(number) if label == "ham" else pill_advert().rotate(number, fillcolor="white")
            (folder / label / f"{number}.jpg").write_bytes(encoded(picture, "JPEG"))
    return folder


def train(mail, out):
    return pipeline.train(load_recipe("default"), [mail / "ham"], [mail / "spam"], out, quick=True)


@pytest.fixture(scope="module")
def trained(mail, tmp_path_factory):
    out = tmp_path_factory.mktemp("trained") / "model"
    return train(mail, out), out


LONG = composed("A long one", "Our meeting is on Tuesday, please bring the report. " * 40)
PROBES = [HAM, SPAM, LONG, b"", with_pictures("", photo(50)), with_pictures("Look at these prices", pill_advert())]


def graph_logits(classifier):
    logits = []
    for mail in map(parse, PROBES):
        words, signs = classifier.inputs.read(mail)
        logits += list(
            classifier.engine.head(classifier.views(mail, words)[-1].pooled, classifier.inputs.evidence(signs)[None])
        )
    return logits


@torch.no_grad()
def torch_logits(network, classifier):
    logits = []
    for mail in map(parse, PROBES):
        words, signs = classifier.inputs.read(mail)
        ids = torch.tensor([classifier.inputs.tokens(words) + [-1] * 5])  # Padding must change nothing.
        images = [torch.tensor(pixels(each.image, classifier.manifest.image_size))[None] for each in mail.pictures]
        features = network.image.frozen(images[0]) if images else None
        evidence = torch.from_numpy(classifier.inputs.evidence(signs))[None, None]
        logits.append(network(None if route(mail) is Route.IMAGE else ids, features, evidence)[0].item())
    return logits


def test_torch_onnx_and_int8_scores_agree(trained, tmp_path):
    network, folder = trained
    export(network, load_recipe("default"), tmp_path, quantise=False)
    int8, exact = Classifier(folder), Classifier(folder)
    exact.engine = Engine(tmp_path)
    assert graph_logits(exact) == pytest.approx(torch_logits(network, int8), abs=1e-3)
    assert graph_logits(int8) == pytest.approx(torch_logits(network, int8), abs=0.25)


def test_the_shipped_weights_read_back_into_the_torch_network(classifier):
    network = read_network(classifier.folder, load_recipe(str(classifier.folder / "recipe.yaml")))
    assert torch_logits(network, classifier) == pytest.approx(graph_logits(classifier), abs=0.15)


def test_the_shipped_model_is_what_the_default_recipe_makes(classifier):
    assert load_recipe(str(classifier.folder / "recipe.yaml")) == load_recipe("default")


def test_the_folder_holds_int8_weights_and_no_pickle_or_local_path(trained):
    import onnx

    _, folder = trained
    assert {path.suffix for path in folder.iterdir()} == {".onnx", ".json", ".trie", ".model", ".npy", ".yaml", ".md"}
    assert not any(b"site-packages" in path.read_bytes() for path in folder.iterdir())
    for name, share in (("text", 0.9), ("image", 0.6), ("fusion", 0.9)):
        weights = onnx.load(folder / f"{name}.onnx").graph.initializer
        small = sum(
            math.prod(w.dims) for w in weights if w.data_type in (onnx.TensorProto.INT8, onnx.TensorProto.UINT8)
        )
        assert small > share * sum(math.prod(w.dims) for w in weights)


def test_an_interrupted_run_resumes_to_the_same_model(trained, mail, tmp_path, monkeypatch, capsys):
    def interrupted(steps, *_):
        yield from steps[:15]
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(loop, "CHECKPOINT_SECONDS", 0)
        patch.setattr(loop, "progress", interrupted)
        train(mail, tmp_path / "model")
    assert not (tmp_path / "model").exists()
    resumed = train(mail, tmp_path / "model")
    assert "Resuming at step 15" in capsys.readouterr().err
    torch.testing.assert_close(resumed.state_dict(), trained[0].state_dict())
    assert [path.name for path in tmp_path.iterdir()] == ["model"]


def test_the_command_trains_from_a_recipe_file_and_the_model_learns(mail, tmp_path):
    (tmp_path / "mine.yaml").write_text("name: mine\nwidth: 64\ndata: {pictures: 0.6}\n")
    labels = ["--ham", mail / "ham", "--spam", mail / "spam"]
    done = spamlens("train", tmp_path / "mine.yaml", *labels, "--out", tmp_path / "m", "--quick")
    assert done.returncode == 0, done.stderr
    assert json.loads(spamlens("check", "--json", "--model", tmp_path / "m", stdin=HAM).stdout)["model"].startswith(
        "mine-"
    )
    figures = json.loads(spamlens("evaluate", "--json", "--model", tmp_path / "m", *labels).stdout)
    assert figures["IMAGE"]["auc"] > 0.95


def test_training_refuses_what_it_cannot_use(mail, tmp_path):
    with pytest.raises(SpamlensError, match="is not a model folder"):
        train(mail, mail)
    with pytest.raises(SpamlensError, match="no spam to train on"):
        pipeline.train(load_recipe("default"), [mail / "ham"], [], tmp_path / "m")
    (tmp_path / "r.yaml").write_text("data: {sets: {mine: {hamm: 1}}}")
    with pytest.raises(SpamlensError, match="data.sets.mine.hamm is not a setting. Did you mean ham"):
        load_recipe(str(tmp_path / "r.yaml"))


def test_the_cost_is_counted_once(classifier):
    """The loss moves its optimum by the cost, calibration moves it back, and the threshold is at odds of 9 to 1."""
    shift = torch.tensor(-math.log(9), requires_grad=True)
    loop.cost_sensitive_loss(shift.expand(2), torch.tensor([0.0, 1.0]), 9).sum().backward()
    assert shift.grad.item() == pytest.approx(0, abs=1e-6)
    rng = random.Random(0)
    true = [rng.gauss(0, 3) for _ in range(20000)]
    pairs = [(odds - math.log(9), rng.random() < 1 / (1 + math.exp(-odds))) for odds in true]
    assert calibration.platt(pairs) == pytest.approx((1, math.log(9)), abs=0.1)
    pooled, evidence = np.zeros((1, 128), np.float32), classifier.inputs.evidence(())
    slope, intercept = classifier.manifest.calibration["TEXT"]
    log_odds = slope * classifier.engine.head(pooled, evidence[None])[0] + intercept
    assert classifier.scores([View(Route.TEXT, pooled)], evidence)[0] == pytest.approx(
        5 + log_odds - math.log(9), abs=1e-4
    )


def test_evaluate_reports_both_mistakes_by_route_and_draws(tmp_path):
    for name, raw in {"ham/1": HAM, "ham/2": SPAM, "ham/3": with_pictures("", photo()), "spam/1": SPAM}.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_bytes(raw)
    done = spamlens("evaluate", "--ham", tmp_path / "ham", "--spam", tmp_path / "spam", "--roc", tmp_path / "roc.png")
    rows = {line.split()[0]: line for line in done.stdout.splitlines()}
    assert "1 of 3, 33.33% (6.15% to 79.23%)" in rows["all"] and "0 of 1" in rows["all"] and "1 of 2" in rows["TEXT"]
    with Image.open(tmp_path / "roc.png") as plot:
        assert plot.width > 500
    assert evaluation.rate(0, 100)["high"] == pytest.approx(0.037, abs=1e-3)


def test_the_domain_table_can_be_rebuilt_with_further_lists(tmp_path, classifier):
    (tmp_path / "list.csv").write_text("Rank;Domain\r\n1;www.Kellers-Bakery.de\r\n", "utf-16")
    assert spamlens("domains", "--out", tmp_path / "m", "--known", tmp_path / "list.csv").returncode == 0
    rebuilt = Classifier(tmp_path / "m")
    assert rebuilt.inputs.domains.site("kellers-bakery.de").tier is Tier.KNOWN and rebuilt.version != classifier.version
    shutil.rmtree(tmp_path / "m")


def test_the_written_examples_are_distinct_and_cover_both_labels_in_each_language():
    entries = list(written_mail.entries())
    assert len({entry["body"] for entry in entries}) == len(entries) > 3000
    for language in ["en", "de", "fr", "es", "pt", "ru", "zh", "ja", "hi"]:
        for label in ("ham", "spam"):
            assert sum(entry["lang"] == language and entry["label"] == label for entry in entries) >= 70
