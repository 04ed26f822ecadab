"""The daemon, through the milter protocol."""

import os
import signal
import socket
import stat
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from samples import GTUBE, HAM, SPAM, encoded, multipart, nested, part, pdf, photo
from servers import Daemon, free_port, is_running, spamlens, wait_for
from spamlens_milter.client import MilterClient, scan

FORGED = b"X-Spam-Status: No\nx-spam-status: No\nX-Spam: No\nX-Spam-Flag: NO\nX-Spammer: kept\n"
DELETIONS = [("x-spam-status", 2), ("x-spam-status", 1), ("x-spam", 1), ("x-spam-flag", 1)]


@pytest.fixture(scope="module")
def daemon(tmp_path_factory):
    daemon = Daemon(tmp_path_factory.mktemp("d"), trusted_networks=["198.51.100.0/24"], workers=2)
    yield daemon
    assert daemon.stop() == 0 and "Traceback" not in daemon.log.replace(UNDECODABLE, "")


UNDECODABLE = "Traceback (most recent call last):\nUnicodeDecodeError"


def test_the_daemon_scores_as_the_library_does(daemon, classifier):
    """Root's workers have given up root, so this also shows that they need to load nothing more."""
    kinds = [part(encoded(photo(), kind), "image/x") for kind in ("JPEG", "PNG", "GIF", "WEBP", "TIFF")]
    texts = [
        b"Content-Type: text/plain; charset=%s\n\n\xc4\xe3\xba\xc3\xca\xc0\xbd\xe7" % c
        for c in (b"gbk", b"koi8-r", b"")
    ]
    others = [part(pdf("Invoice"), "application/pdf"), "From: Р <a@xn--pypal-4ve.com>\n\nРауРаl".encode()]
    for raw in [HAM, SPAM, b"", *kinds, *texts, *others]:
        verdict = classifier.classify(raw)
        assert (
            f"score={verdict.score:.2f} required=5.00 tests={','.join(verdict.reasons) or 'none'} "
            in scan(daemon.address, raw).status
        )


def test_forged_headers_go_from_the_last_down(daemon):
    assert scan(daemon.address, FORGED + HAM).deleted == DELETIONS


def test_exempt_mail_is_not_scored_but_loses_forged_headers(daemon):
    with MilterClient(daemon.address, client_ip="198.51.100.4") as client:
        client.begin(FORGED + GTUBE)
        trusted = client.end()
    for outcome in (
        trusted,
        scan(daemon.address, FORGED + GTUBE, login=b"kim"),
        scan(daemon.address, FORGED + GTUBE, login=b"\xff"),
    ):
        assert (outcome.action, outcome.added, outcome.deleted) == ("accept", [], DELETIONS)


@pytest.mark.parametrize(
    ("raw", "reply"),
    [
        (GTUBE, "550 5.7.1 Message holds the GTUBE"),
        (nested(51), "550 5.7.1 Message is nested deeper than the limit of 50"),
        (multipart(*[b"\nx"] * 1001), "550 5.7.1 Message has more than the limit of 1000 MIME parts"),
        (b"X-Spam-Flag: NO\n" * 5000 + HAM, "550 5.7.1 Message has more than the limit of 1000 headers"),
        (HAM + b"x" * (64 << 20), "552 5.3.4 Message is larger than the limit of 64 MiB"),
    ],
    ids=["gtube", "depth", "parts", "headers", "size"],
)
def test_refusals_name_their_cause(daemon, raw, reply):
    assert scan(daemon.address, raw).reply.startswith(reply)


def test_a_mail_server_without_the_newer_options_gets_the_same_verdict(daemon):
    with MilterClient(daemon.address, offer=0x3F) as client:
        client.begin(SPAM)
        plain = client.end()
    assert plain.added == [(name, value.removeprefix(" ")) for name, value in scan(daemon.address, SPAM).added]


def test_an_aborted_message_leaves_nothing_behind(daemon):
    with MilterClient(daemon.address) as client:
        client.begin(FORGED + GTUBE, login=b"kim")
        client.abort()
        client.begin(HAM)
        assert client.end() == scan(daemon.address, HAM)


def test_undecodable_bytes_are_scored_and_logged_safely(daemon):
    raw = "Subject: Zażółć gęślą\n\nconfidential words".encode("iso-8859-2")
    with MilterClient(daemon.address, helo=b"\xff\xfe") as client:
        client.begin(raw, sender=b'\xe9"\x1b[2J\nlevel=error@example.net', to=b"\xff@example.org")
        assert "route=TEXT" in client.end().status
    line = wait_for(lambda: [line for line in daemon.log.splitlines() if "[2J" in line])[0]
    assert line.isprintable() and "confidential" not in daemon.log
    assert all(f" {key}=" in line for key in ("queue_id", "sender", "route", "score", "action", "ms", "model"))


def test_many_connections_at_once_get_their_own_verdicts(daemon):
    messages = [HAM, SPAM] * 100
    with ThreadPoolExecutor(200) as pool:
        outcomes = list(pool.map(lambda raw: scan(daemon.address, raw), messages))
    assert outcomes == [scan(daemon.address, HAM), scan(daemon.address, SPAM)] * 100


def test_the_socket_is_closed_to_others_and_the_workers_are_not_root(daemon):
    assert stat.S_IMODE(os.stat(daemon.address.removeprefix("unix:")).st_mode) == 0o660
    assert all("Uid:\t0\t" not in Path(f"/proc/{pid}/status").read_text() for pid in daemon.workers)


def test_a_second_daemon_cannot_take_a_live_socket(daemon):
    done = spamlens("serve", "--socket", daemon.address)
    assert done.returncode == 2 and "Another spamlens" in done.stderr
    assert scan(daemon.address, HAM).status.startswith("No")


def test_inet_listens_on_loopback(start):
    port = free_port()
    daemon = start(f"inet:{port}")
    assert scan(daemon.address, SPAM).status.startswith("Yes")
    assert f"0100007F:{port:04X} 00000000:0000 0A" in Path("/proc/net/tcp").read_text()
    assert "Cannot listen" in spamlens("serve", "--socket", daemon.address, "--workers", 1).stderr


def test_a_wrong_setting_or_model_stops_the_start(short_folder):
    (short_folder / "bad.yaml").write_text("wokers: 2")
    for arguments, cause in [
        (["--config", short_folder / "bad.yaml"], "Did you mean workers"),
        (["--model", short_folder], "manifest"),
    ]:
        done = spamlens("serve", "--socket", f"unix:{short_folder}/s", *arguments)
        assert done.returncode == 2 and cause in done.stderr


def test_a_hung_worker_is_replaced_and_its_message_is_scored_plainly(start):
    daemon = start(deadline_seconds=1)
    (worker,) = daemon.workers
    os.kill(worker, signal.SIGSTOP)
    status = scan(daemon.address, SPAM).status
    assert status.startswith("Yes") and "PLAIN_SCAN" in status and not is_running(worker)
    assert "PLAIN_SCAN" not in scan(daemon.address, SPAM).status


def test_a_worker_killed_while_idle_affects_no_message(start):
    daemon = start()
    before, (worker,) = scan(daemon.address, SPAM), daemon.workers
    os.kill(worker, signal.SIGKILL)
    wait_for(lambda: not is_running(worker))
    assert scan(daemon.address, SPAM) == before


def test_a_message_that_cannot_be_scored_is_delivered_or_deferred(start):
    slow = FORGED + SPAM + b"<p>x" * 200_000
    daemon = start(deadline_seconds=1e-6, reject_score=5)
    outcome = scan(daemon.address, slow)
    assert (outcome.action, outcome.status) == ("accept", "No, score=0.00 required=5.00 tests=UNSCANNED")
    assert outcome.deleted == DELETIONS
    daemon.configure(deadline_seconds=1e-6, on_failure="tempfail")
    daemon.reload()
    assert scan(daemon.address, slow).reply.startswith("451 4.7.1")


def test_overload_defers(start):
    daemon = start(max_waiting=0, deadline_seconds=60)
    (worker,) = daemon.workers
    os.kill(worker, signal.SIGSTOP)
    with ThreadPoolExecutor(5) as pool:
        scans = [pool.submit(scan, daemon.address, HAM) for _ in range(5)]
        wait_for(lambda: sum(each.done() for each in scans) == 4)
        os.kill(worker, signal.SIGCONT)
    replies = sorted(each.result().reply for each in scans)
    assert replies == [""] + ["451 4.7.1 Spam filter is overloaded, try again later"] * 4


def test_buffered_mail_is_bounded(start):
    daemon, large = start(max_buffered_mib=64), multipart(part(bytes(28 << 20), "application/zip"))
    with MilterClient(daemon.address) as first:
        first.begin(large)
        assert scan(daemon.address, large).reply.startswith("451")
        assert first.end().action == "accept"
    assert scan(daemon.address, large).action == "accept"


def test_hup_reloads_under_load_and_a_bad_file_changes_nothing(start):
    daemon = start()
    with ThreadPoolExecutor(4) as pool:
        outcomes = pool.map(lambda raw: scan(daemon.address, raw), [HAM] * 1500)
        daemon.configure(reject_score=5)
        daemon.reload()
        assert len({outcome.status for outcome in outcomes}) == 1
    for settings in ({"reject_score": "high"}, {"model": "/no/such/model"}):
        daemon.configure(**settings)
        daemon.reload()
        assert scan(daemon.address, SPAM).reply == "550 5.7.1 Message refused as spam"
    assert daemon.log.count("reload_refused") == 2 and len(daemon.workers) == 1


def test_term_finishes_the_mail_in_hand_and_defers_the_rest(start):
    daemon = start()
    processes = [daemon.front, *daemon.workers]
    with MilterClient(daemon.address, offer=0x3F) as begun:  # With replies, so that the daemon surely has it.
        begun.begin(SPAM)
        daemon.process.terminate()
        assert "stopping" in wait_for(lambda: scan(daemon.address, HAM).reply)
        assert begun.end().status.startswith("Yes")
    assert daemon.process.wait(30) == 0
    assert not any(map(is_running, processes)) and not os.path.exists(daemon.address.removeprefix("unix:"))


def test_after_kill_nothing_lingers_and_the_next_start_works(start):
    daemon = start()
    processes = [daemon.front, *daemon.workers]
    daemon.process.kill()
    wait_for(lambda: not any(map(is_running, processes)))
    assert scan(start().address, HAM).status.startswith("No")


def test_systemd_is_told_when_the_daemon_is_ready(start, short_folder):
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as systemd:
        systemd.bind(f"{short_folder}/notify")
        systemd.settimeout(30)
        daemon = start(env={"NOTIFY_SOCKET": f"{short_folder}/notify"})
        assert systemd.recv(100) == b"READY=1"
        daemon.stop()
        assert systemd.recv(100) == b"STOPPING=1"
