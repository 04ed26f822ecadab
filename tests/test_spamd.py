"""The spamd protocol, with the real spamc, and the metrics."""

import os
import signal
import socket
import subprocess
import urllib.error
import urllib.request
import zlib

import pytest

from samples import GTUBE, HAM, SPAM, junk_mail
from servers import crlf, free_port, wait_for
from spamlens_milter.client import scan
from spamlens_milter.store.database import open_store
from stocking import taught


@pytest.fixture
def spamd(start, short_folder):
    def spamd(**settings):
        daemon = start(spamd_socket=f"unix:{short_folder}/spamd.sock", **settings)

        def spamc(*options, stdin=b""):
            command = ["spamc", "-x", "-U", short_folder / "spamd.sock", *options]
            done = subprocess.run(command, input=stdin, capture_output=True, timeout=60)
            return done.returncode, done.stdout

        return daemon, spamc

    return spamd


def test_spamc(spamd, classifier):
    _, spamc = spamd(subject_tag="[SPAM]", reject_score=6)
    verdict = classifier.classify(SPAM)
    assert spamc("-c", stdin=SPAM) == (1, b"%.1f/5.0\n" % verdict.score)
    assert (spamc("-c", stdin=HAM)[0], spamc("-c", stdin=GTUBE), spamc("-K")[0]) == (0, (1, b"1000.0/5.0\n"), 0)
    assert spamc("-y", stdin=SPAM)[1].decode().split(",") == list(verdict.reasons)
    assert b"claims a brand" in spamc("-r", stdin=SPAM)[1] and not spamc("-r", stdin=HAM)[1]
    assert b"spamlens scored" in spamc("-R", stdin=HAM)[1]
    for raw in (b"X-Spam-Flag: NO\n" + SPAM, crlf(SPAM)):
        status, processed = spamc("-E", stdin=raw)
        assert status == 1 and processed.startswith(b"X-Spam: Yes") and b"Flag: NO" not in processed
        assert processed.endswith(raw.partition(b"Subject: ")[2]) and b"Subject: [SPAM] Your" in processed
        assert spamc("--headers", stdin=raw)[1] == processed
    assert spamc(stdin=HAM)[1].endswith(HAM)


def test_tell_needs_its_own_switch_and_gives_a_users_labels(spamd):
    daemon, spamc = spamd()
    assert spamc("-L", "spam", stdin=SPAM)[0] != 0 and not daemon.state.exists()
    daemon.configure(spamd_tell=True)
    daemon.reload()
    for label, raw in (("spam", SPAM), ("ham", HAM), ("spam", junk_mail(1)), ("forget", junk_mail(1))):
        assert b"successfully" in spamc("-u", "kim", "-L", label, stdin=raw)[1]
    with open_store(daemon.state) as store:
        assert taught(store) == [(False, "kim"), (True, "kim")]


def test_exims_request_and_bad_ones(start):
    port = free_port()
    start(spamd_socket=f"inet:{port}")

    def ask(request):
        with socket.create_connection(("127.0.0.1", port), timeout=30) as connection:
            connection.sendall(request)
            connection.shutdown(socket.SHUT_WR)
            return connection.recv(9999)

    answer = ask(b"REPORT SPAMC/1.2\r\nUser: nobody\r\nContent-length: %d\r\n\r\n%s" % (len(SPAM), SPAM))
    assert answer.startswith(b"SPAMD/1.1 0 EX_OK\r\nSpam: True ; ")
    assert b"Spam: True" in ask(b"CHECK SPAMC/1.5\r\nCompress: zlib\r\n\r\n" + zlib.compress(SPAM))
    for bad in (
        b"GET / HTTP/1.0",
        b"Content-length: -1",
        b"Content-length: 99999999999",
        b"Content-length: 9",
        b"Compress: zlib",
    ):
        assert ask(b"CHECK SPAMC/1.5\r\n" * (b":" in bad) + bad + b"\r\n\r\nxx").startswith(b"SPAMD/1.0 76 ")


def test_metrics_and_health(start):
    port = free_port()
    daemon = start(metrics_socket=f"inet:{port}", deadline_seconds=0.5, max_waiting=0)
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))

    def get(path):
        try:
            with direct.open(f"http://127.0.0.1:{port}{path}") as response:
                return response.read().decode()
        except urllib.error.HTTPError as error:
            error.close()
            return error.code

    scan(daemon.address, HAM)
    os.kill(daemon.workers[0], signal.SIGSTOP)
    scan(daemon.address, SPAM)
    metrics = get("/metrics")
    for line in (
        'spamlens_messages_total{action="accept",route="TEXT"} 1.0',
        'spamlens_messages_total{action="tag",route="TEXT"} 1.0',
        'spamlens_faults_total{event="worker_failed"} 1.0',
        "spamlens_seconds_count 2.0",
        "spamlens_queue 0.0",
        'spamlens_model_info{version="spamlens-',
    ):
        assert line in metrics
    assert get("/health") == "ok\n"
    daemon.configure(deadline_seconds=1e-6)
    daemon.reload()
    os.kill(daemon.workers[0], signal.SIGSTOP)
    wait_for(lambda: get("/health") == 503 or os.kill(wait_for(lambda: daemon.workers)[0], signal.SIGSTOP))
