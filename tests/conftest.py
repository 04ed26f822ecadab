import shutil
import tempfile
from pathlib import Path

import pytest
from hypothesis import settings

import spamlens
from mail_servers import Postfix, Sendmail
from servers import Daemon, Mailbox
from spamlens_milter.store.database import open_store

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=150, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def classifier():
    return spamlens.Classifier()


@pytest.fixture
def short_folder():
    """A folder whose path is short enough for a socket, and which other users can enter."""
    folder = Path(tempfile.mkdtemp(prefix="spamlens-", dir="/tmp"))
    folder.chmod(0o755)
    yield folder
    shutil.rmtree(folder)


@pytest.fixture
def start(short_folder):
    """Starts daemons, and stops them after the test."""
    daemons = []

    def start(*arguments, **settings):
        daemons.append(Daemon(short_folder, *arguments, **settings))
        return daemons[-1]

    yield start
    for daemon in daemons:
        daemon.stop()


@pytest.fixture(scope="session")
def mailbox():
    mailbox = Mailbox()
    yield mailbox
    mailbox.controller.stop()


@pytest.fixture(scope="session", params=[Postfix, Sendmail], ids=["postfix", "sendmail"])
def mta(request, mailbox):
    folder = Path(tempfile.mkdtemp(prefix="spamlens-mta-", dir="/tmp"))
    folder.chmod(0o755)
    server = request.param(folder, mailbox)
    yield server
    server.stop()


@pytest.fixture
def filtering(start, mta, mailbox):
    def filtering(**settings):
        daemon = start(mta.milter, release_via=f"127.0.0.1:{mta.port}", **settings)
        mta.admit()
        return daemon

    yield filtering
    assert mailbox.received.empty()


@pytest.fixture
def state(tmp_path):
    return tmp_path / "state"


@pytest.fixture
def store(state):
    with open_store(state) as store:
        yield store
