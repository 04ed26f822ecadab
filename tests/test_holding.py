"""The daemon stores mail before it accepts it, whatever goes wrong."""

import os
import random
import resource
import signal
import threading
from concurrent.futures import ThreadPoolExecutor

from samples import HAM, SPAM
from servers import crlf, is_running, wait_for
from spamlens_milter.client import scan
from spamlens_milter.store import quarantine
from spamlens_milter.store.database import open_store
from stocking import states


def stored(daemon):
    with open_store(daemon.state) as store, store.reading() as connection:
        return [quarantine.read(connection, entry) for entry in states(store)]


def test_spam_is_on_disk_with_its_envelope_before_it_is_discarded(start):
    daemon, raw = start(quarantine_score=5), b"X-Spam-Flag:  NO\n\tfolded\n" + SPAM + b"\xff\n"
    assert scan(daemon.address, raw, sender=b"", to=b"Kim@example.org").action == "discard"
    assert scan(daemon.address, raw, to=b"postmaster@example.org").status.startswith("Yes")
    assert scan(daemon.address, HAM).action == "accept"
    ((entry, _),) = stored(daemon)
    expected = {
        "raw": crlf(raw),
        "sender": "",
        "recipients": "Kim@example.org",
        "client_ip": "192.0.2.7",
        "state": "held",
    }
    assert (
        dict(entry).items()
        >= (expected | {"subject": "Your account has been suspended!", "queue_id": "QUEUE1"}).items()
    )
    assert entry["score"] >= 5 and f"note={entry['id']}" in daemon.log


def test_a_sender_cannot_fake_the_mark_of_a_release(start):
    daemon = start()
    outcome = scan(daemon.address, b"X-Spam-Released: 1800000000.00\nX-Spam-Status: No, tests=RELEASED\n" + SPAM)
    assert outcome.status.startswith("Yes") and ("x-spam-released", 1) in outcome.deleted


def test_a_locked_store_defers_what_it_should_hold_and_nothing_else(start, classifier):
    daemon = start(quarantine_score=5, copy_margin=1000)
    with open_store(daemon.state) as store:
        with store.writing():
            assert scan(daemon.address, SPAM).reply.startswith("451 4.7.1")
            assert all(scan(daemon.address, HAM).status.startswith("No") for _ in range(30))
        assert scan(daemon.address, SPAM).action == "discard"
        wait_for(lambda: "copy" in states(store).values())


def test_a_store_that_was_deleted_is_not_written_to(start):
    daemon = start(quarantine_score=5)
    scan(daemon.address, SPAM)
    for path in daemon.state.iterdir():
        path.unlink()
    assert scan(daemon.address, SPAM).action == "discard" and len(stored(daemon)) == 1


def test_a_full_disk_defers_and_loses_nothing(start):
    daemon = start(quarantine_score=5)
    resource.prlimit(daemon.front, resource.RLIMIT_FSIZE, (1 << 20, resource.RLIM_INFINITY))
    messages = [SPAM + b"<!-- %s -->\n" % os.urandom(30_000).hex().encode() for _ in range(40)]
    actions = [scan(daemon.address, raw).action for raw in messages]
    assert set(actions) == {"discard", "tempfail"} and scan(daemon.address, HAM).action == "accept"
    accepted = {crlf(raw) for raw, action in zip(messages, actions, strict=True) if action == "discard"}
    assert accepted <= {entry["raw"] for entry, _ in stored(daemon)}
    resource.prlimit(daemon.front, resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)
    assert scan(daemon.address, SPAM).action == "discard"


def test_kill_at_random_moments_loses_nothing(start):
    rng, accepted = random.Random(1), set()

    def send(daemon, under_way):
        while True:
            raw = SPAM + b"<!-- %s -->\n" % os.urandom(20_000).hex().encode()
            try:
                assert scan(daemon.address, raw).action == "discard"
            except OSError:
                return
            accepted.add(crlf(raw))
            under_way.set()

    for _ in range(6):
        daemon, under_way = start(quarantine_score=5), threading.Event()
        front = daemon.front
        with ThreadPoolExecutor(4) as pool:
            senders = [pool.submit(send, daemon, under_way) for _ in range(4)]
            assert under_way.wait(30)
            threading.Timer(rng.uniform(0, 0.2), os.kill, (front, signal.SIGKILL)).start()
        assert all(sender.result() is None for sender in senders)
        wait_for(lambda front=front: not is_running(front))
    assert len(accepted) >= 6 and accepted <= {entry["raw"] for entry, _ in stored(daemon)}
