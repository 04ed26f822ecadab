"""Two daemons that share a real PostgreSQL."""

import os
import shutil
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from samples import HAM, SPAM, junk_mail, mbox, supplier_mail
from servers import Daemon, crlf, json_lines, spamlens, wait_for
from spamlens_milter.client import scan
from spamlens_milter.store.database import open_store
from stocking import hold, teach

AS_OWNER = ["setpriv", "--reuid=nobody", "--regid=nogroup", "--clear-groups"] if os.geteuid() == 0 else []


class Cluster:
    def __init__(self):
        self.folder = Path(tempfile.mkdtemp(prefix="spamlens-pg-", dir="/tmp"))
        self.programs = max(Path("/usr/lib/postgresql").glob("*/bin/initdb")).parent
        self.url = f"postgresql://spamlens:secret-word@/postgres?host={self.folder}"
        if AS_OWNER:
            shutil.chown(self.folder, "nobody")
        self.run("initdb", "--no-sync", "-U", "spamlens", "-E", "UTF8", "--locale=C", "-A", "trust")
        self.start()

    def run(self, program, *arguments):
        command = [*AS_OWNER, self.programs / program, "-D", self.folder / "data", *arguments]
        subprocess.run(command, check=True, cwd="/", stdout=subprocess.DEVNULL)

    def start(self):
        self.run("pg_ctl", "start", "-l", self.folder / "log", "-o", f"-k {self.folder} -c listen_addresses=")

    def stop(self):
        self.run("pg_ctl", "stop", "-m", "immediate")


@pytest.fixture
def cluster():
    cluster = Cluster()
    yield cluster
    cluster.stop()
    shutil.rmtree(cluster.folder)


@pytest.fixture
def pair(cluster, short_folder, mailbox):
    daemons = []
    for name in "ab":
        (short_folder / name).mkdir()
        settings = {"database_url": cluster.url, "quarantine_score": 5, "release_via": f"127.0.0.1:{mailbox.port}"}
        daemons.append(Daemon(short_folder / name, **settings))
    yield daemons
    for daemon in daemons:
        daemon.stop()


def test_a_message_held_by_one_is_released_once_by_either(pair, mailbox):
    assert scan(pair[0].address, SPAM).action == "discard"
    (entry,) = json_lines(pair[1].run("quarantine", "list", "--json", "--subject", "SUSPENDED"))
    with ThreadPoolExecutor(4) as pool:
        statuses = pool.map(lambda daemon: daemon.run("quarantine", "release", entry["id"]).returncode, pair * 2)
    assert sorted(statuses) == [0, 2, 2, 2] and mailbox.next().endswith(crlf(SPAM)) and mailbox.received.empty()
    assert json_lines(pair[0].run("store", "status", "--json"))[0]["ham_labels"] == 1
    assert pair[0].run("quarantine", "purge").returncode == 0
    assert json_lines(pair[0].run("store", "erase", "kim@example.org", "--json"))[0]["messages"] == 1


def test_a_model_retrained_on_one_goes_live_on_both(pair):
    pair[0].run("learn", "ham", stdin=mbox(*map(supplier_mail, range(30))))
    pair[1].run("learn", "spam", stdin=mbox(*map(junk_mail, range(30))))
    assert pair[0].run("retrain").returncode == 0
    wait_for(lambda: all("model=site-" in scan(daemon.address, HAM).status for daemon in pair))
    assert pair[1].run("model", "rollback").returncode == 0
    wait_for(lambda: all("model=spamlens-" in scan(daemon.address, HAM).status for daemon in pair))


def test_scoring_goes_on_while_the_database_restarts(pair, cluster):
    assert all(scan(daemon.address, SPAM).action == "discard" for daemon in pair)
    cluster.stop()
    for daemon in pair:
        assert scan(daemon.address, HAM).status.startswith("No") and scan(daemon.address, SPAM).reply.startswith("451")
    failed = pair[0].run("quarantine", "list")
    cluster.start()
    assert failed.returncode == 2 and "secret-word" not in failed.stderr + pair[0].log
    assert all(scan(daemon.address, SPAM).action == "discard" for daemon in pair)
    assert len(json_lines(pair[0].run("quarantine", "list", "--json"))) == 4


def test_a_sqlite_store_moves_there_and_can_be_backed_up_from_there(cluster, state, tmp_path):
    with open_store(state) as store:
        entry = hold(store, SPAM + b"\0\xff")
        teach(store, False, [HAM])
    before = spamlens("store", "status", "--json", "--state-dir", state)
    (tmp_path / "conf").write_text(f"database_url: {cluster.url}\nstate_dir: {state}\n")
    for action in (["move"], ["backup", tmp_path / "backup"]):
        assert json_lines(spamlens("store", *action, "--json", "--config", tmp_path / "conf")) == json_lines(before)
    assert spamlens("quarantine", "export", "--out", tmp_path, "--config", tmp_path / "conf").returncode == 0
    assert (tmp_path / f"{entry}.eml").read_bytes().endswith(crlf(SPAM) + b"\0\xff") and not (
        state / "spamlens.db"
    ).exists()
