"""Retraining, and the model versions that it makes."""

import email
import json
import shutil
import time

import pytest

from samples import HAM, SPAM, junk_mail, mbox, personal_mail, supplier_mail
from servers import crlf, json_lines, spamlens, wait_for
from spamlens import Classifier
from spamlens.folder import SHIPPED
from spamlens_milter.client import scan
from spamlens_milter.config import Config
from spamlens_milter.state import active_model
from spamlens_milter.store import models
from spamlens_milter.store.database import open_store
from spamlens_train.site.retraining import retrain
from stocking import hold, teach

SUPPLIERS = [supplier_mail(number) for number in range(30)]
JUNK = [junk_mail(number) for number in range(30)]
PERSONAL = [personal_mail(number) for number in range(30)]
UNSEEN_SUPPLIER = supplier_mail(99)


@pytest.fixture
def run(state):
    return lambda **options: retrain(Config(state_dir=state, workers=1), **options)


@pytest.fixture
def active(state):
    return lambda: Classifier(active_model(state))


@pytest.fixture(scope="module")
def trained_state(tmp_path_factory):
    state = tmp_path_factory.mktemp("trained")
    with open_store(state) as store:
        teach(store, False, SUPPLIERS)
        teach(store, True, JUNK)
    done = spamlens("retrain", "--state-dir", state, env={"PYTHONPROFILEIMPORTTIME": "1"})
    assert done.returncode == 0 and " torch" not in done.stderr and " sklearn" not in done.stderr
    assert "active model" in done.stdout and "Rejecting from a score of" in done.stdout and "95%" in done.stdout
    return state


@pytest.fixture
def retrained(trained_state, state):
    shutil.copytree(trained_state, state, symlinks=True)
    return lambda *arguments: spamlens(*arguments, "--state-dir", state)


def test_the_whole_loop_through_the_mail_server(filtering, mta, mailbox):
    daemon, good = filtering(quarantine_score=5), supplier_mail(50) + b"\n.\n..dots\n"

    def model_changes(*arguments):
        before = daemon.log.count("event=reloaded")
        assert daemon.run(*arguments).returncode == 0
        wait_for(lambda: daemon.log.count("event=reloaded") > before)

    mta.send(good)
    (entry,) = json_lines(daemon.run("quarantine", "list", "--json"))
    assert mailbox.received.empty()
    assert [daemon.run("quarantine", "release", entry["id"]).returncode for _ in range(2)] == [0, 2]
    received = mailbox.next()
    marks = [(name, value) for name, value in email.message_from_bytes(received).items() if name.startswith("X-Spam")]
    assert received.endswith(crlf(good)) and marks == [("X-Spam-Status", "No, score=0.00 required=5.00 tests=RELEASED")]

    daemon.run("learn", "ham", stdin=mbox(*SUPPLIERS))
    daemon.run("learn", "spam", stdin=mbox(*JUNK))
    model_changes("retrain")
    mta.send(UNSEEN_SUPPLIER)
    assert b"model=site-" in mailbox.next()
    mta.send(SPAM)
    model_changes("model", "rollback")
    mta.send(UNSEEN_SUPPLIER)
    assert len(json_lines(daemon.run("quarantine", "list", "--json"))) == 2


def test_unreviewed_quarantine_and_one_sided_labels_train_nothing(store, run, capsys):
    for raw in JUNK:
        hold(store, raw)
    teach(store, False, SUPPLIERS)
    assert not run() and "spamlens learn spam" in capsys.readouterr().out


@pytest.mark.parametrize("others", [[], SUPPLIERS], ids=["plain", "mixed"])
def test_swapped_labels_are_declined(store, run, state, others):
    teach(store, True, PERSONAL)
    teach(store, False, JUNK[:10] if others else JUNK)
    teach(store, True, others)
    assert not run() and active_model(state) is None


def test_a_few_wrong_labels_flag_no_more_ham(store, run, active):
    teach(store, False, SUPPLIERS + PERSONAL[3:])
    teach(store, True, JUNK + PERSONAL[:3])
    run()
    model = active()
    assert not any(model.classify(personal_mail(number)).spam for number in range(40))


def test_one_user_cannot_turn_a_supplier_into_spam(store, run, active):
    def invoice(number):
        text = f"Subject: Invoice {number}\n\nHere is invoice {number} for this week's flour and yeast. Thank you.\n"
        return f"From: Meyer Mill <accounts@meyer-mill.de>\n{text}".encode()

    teach(store, False, SUPPLIERS + PERSONAL)
    teach(store, True, JUNK)
    teach(store, True, map(invoice, range(300)), giver="grumpy")
    assert run() and not any(active().classify(invoice(number)).spam for number in (1, 999))


def test_few_labels_stay_close_to_the_shipped_model(store, run, active, classifier):
    teach(store, False, SUPPLIERS[:2])
    teach(store, True, JUNK[:2])
    run()
    for raw in (HAM, SPAM):
        assert active().classify(raw).score == pytest.approx(classifier.classify(raw).score, abs=2)


def test_versions_can_be_listed_shown_rolled_back_and_activated(retrained, classifier, tmp_path):
    (tmp_path / "mail").write_bytes(UNSEEN_SUPPLIER)
    site, shipped = json_lines(retrained("model", "list", "--json"))
    assert (site["active"], site["base"], shipped["version"]) == (True, classifier.version, classifier.version)
    assert "ham flagged" in retrained("model", "show").stdout
    assert "SITE" in json_lines(retrained("check", "--json", tmp_path / "mail"))[0]["reasons"]
    assert [retrained("model", "rollback").returncode for _ in range(2)] == [0, 2]
    assert retrained("check", tmp_path / "mail").returncode == 1
    assert retrained("retrain").returncode == 1, "the nightly run must not undo a rollback"
    assert retrained("model", "activate", site["version"]).returncode == 0
    assert retrained("check", tmp_path / "mail").returncode == 0


def test_a_further_run_must_beat_the_active_site_layer(retrained, store, run, active):
    first = active().version
    teach(store, False, map(supplier_mail, range(30, 90)))
    teach(store, True, map(junk_mail, range(30, 90)))
    assert run() and active().version != first
    assert models.roll_back(store, store.place.parent) == first == active().version


def test_a_damaged_model_is_refused_and_the_old_one_stays(start, tmp_path, trained_state):
    daemon = start()
    damaged = shutil.copytree(SHIPPED, tmp_path / "damaged")
    (damaged / "text.onnx").write_bytes(b"")
    assert "text.onnx is damaged" in daemon.run("model", "activate", damaged).stderr
    before = scan(daemon.address, HAM)
    (daemon.state / "active").symlink_to(damaged)
    wait_for(lambda: "reload_refused" in daemon.log)
    assert scan(daemon.address, HAM) == before


def test_after_an_upgrade_the_site_layer_is_fitted_again(start, short_folder, trained_state, classifier):
    state = shutil.copytree(trained_state, short_folder / "state", symlinks=True)
    old = shutil.copytree(state / "active", short_folder / "old")
    manifest = json.loads((old / "site.json").read_text()) | {"version": "site-old", "base": "spamlens-earlier"}
    (old / "site.json").write_text(json.dumps(manifest))
    with open_store(state) as store:
        models.discard(store, state, {models.history(store)[0]})
        with store.writing() as connection:
            connection.execute(models.activations.insert(), {"activated_at": time.time(), "version": "site-old"})
        models.add(store, old, "")
        models.relink(store, state)
    daemon = start()
    assert f"model={classifier.version}" in daemon.log
    assert wait_for(
        lambda: "model=site-" in (status := scan(daemon.address, UNSEEN_SUPPLIER).status) and status, 30
    ).startswith("No")


def test_erasing_an_address_removes_the_models_that_learned_from_it(retrained, state, run):
    assert json_lines(retrained("store", "erase", "offers@cafe-wholesale-3.biz", "--json"))[0]["models"] == 1
    assert active_model(state) is None and not any((state / "models").iterdir())
    assert run()


def test_a_restored_store_brings_its_active_model(retrained, tmp_path, active):
    retrained("store", "backup", tmp_path / "backup")
    spamlens("store", "restore", tmp_path / "backup", "--state-dir", tmp_path / "new")
    assert Classifier(active_model(tmp_path / "new")).classify(HAM) == active().classify(HAM)


def test_full_retraining_tunes_the_network_itself(store, run, active):
    teach(store, False, SUPPLIERS)
    teach(store, True, JUNK)
    assert run(full=True)
    model = active()
    assert model.version.startswith("tuned-") and model.site is None
    assert not model.classify(UNSEEN_SUPPLIER).spam and model.classify(SPAM).spam
