"""The long fault runs: hostile messages, a flood, a soak, kills while quarantining, and a full disk (needs root)."""

import argparse
import contextlib
import os
import random
import re
import signal
import subprocess
import tempfile
import threading
import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import hostile
from harness import Daemon, daemon, load, replay, table
from spamlens_milter.client import Outcome, scan
from spamlens_milter.store import quarantine
from spamlens_milter.store.database import open_store

SPAM = hostile.plain(b"")


@contextlib.contextmanager
def peak_memory(running: Daemon) -> Iterator[list[float]]:
    """Yields a list whose only item is the most megabytes seen so far."""
    peak, done = [running.megabytes()], threading.Event()

    def watch() -> None:
        while not done.wait(0.03):
            peak[0] = max(peak[0], running.megabytes())

    watcher = threading.Thread(target=watch)
    watcher.start()
    try:
        yield peak
    finally:
        done.set()
        watcher.join()


def described(outcome: Outcome) -> str:
    notes = re.findall(r"PLAIN_SCAN|\w+_UNREAD|UNSCANNED", outcome.status)
    return outcome.reply or " ".join([{"Yes": "tagged", "No": "NOT TAGGED"}[outcome.status.split(",")[0]], *notes])


def hostile_messages(_: list[bytes]) -> None:
    rows = [["message", "seconds at a tenth of the size", "seconds", "peak MB", "result"]]
    for name, make in hostile.CASES.items():
        messages = [make(1), make(10)]
        with daemon() as running, peak_memory(running) as peak:
            (_, small), (outcome, large) = replay(running.address, messages, connections=1)
        rows.append([name, f"{small:.2f}", f"{large:.2f}", f"{peak[0]:.0f}", described(outcome)])
    print(table(rows))


def flood(mail: list[bytes]) -> None:
    large = [hostile.parts(hostile.attachment(os.urandom(4 << 20)), hostile.attachment(hostile.noise(0, 1100)))]
    rows = [["flood", "scored", "451", "anything else", "peak MB"]]
    for name, messages, connections in [
        ("5,000 messages on 200 connections", (mail * 5000)[:5000], 200),
        ("5,000 messages on 800 connections", (mail * 5000)[:5000], 800),
        ("600 messages of 6 MB on 200 connections", large * 600, 200),
    ]:
        with daemon() as running, peak_memory(running) as peak:
            outcomes = [outcome for outcome, _ in replay(running.address, messages, connections)]
        scored = sum("route=" in outcome.status for outcome in outcomes)
        deferred = sum(outcome.reply.startswith("451") for outcome in outcomes)
        rows.append([name, scored, deferred, len(outcomes) - scored - deferred, f"{peak[0]:.0f}"])
    print(table(rows))


def soak(mail: list[bytes], total: int = 200_000, rounds: int = 10) -> None:
    rows, rng = [["messages", "unscored", "MB", "file descriptors"]], random.Random(0)
    with daemon() as running:
        for done in range(total // rounds, total + 1, total // rounds):
            results = replay(running.address, rng.choices(mail, k=total // rounds))
            time.sleep(0.2)
            unscored = sum("route=" not in outcome.status for outcome, _ in results)
            rows.append([done, unscored, f"{running.megabytes():.0f}", running.descriptors()])
    print(table(rows))


def unique_spam() -> bytes:
    return SPAM + os.urandom(random.randint(100, 60_000)).hex().encode() + b"\n"


def lost(state: Path, accepted: list[bytes]) -> int:
    with open_store(state) as store:
        ids = [entry["id"] for entry in quarantine.find(store, quarantine.Filter())]
        with store.reading() as connection:
            stored = {hash(quarantine.read(connection, each)[0]["raw"]) for each in ids}
    return sum(hash(raw.replace(b"\n", b"\r\n")) not in stored for raw in accepted)


def kills(_: list[bytes], rounds: int = 100) -> None:
    accepted, cut_off = [], 0

    def send(address: str) -> None:
        with contextlib.suppress(OSError):
            while True:
                if scan(address, raw := unique_spam()).action == "discard":
                    accepted.append(raw)

    with tempfile.TemporaryDirectory() as folder:
        for _ in range(rounds):
            running = Daemon(Path(folder), quarantine_score=5)
            with ThreadPoolExecutor(4) as pool:
                cut_off += len([pool.submit(send, running.address) for _ in range(4)])
                time.sleep(random.uniform(0.02, 0.3))
                for pid in running.processes()[:2][::-1]:
                    os.kill(pid, signal.SIGKILL)
            running.stop()
        print(
            table(
                [
                    ["kills", "accepted", "cut off", "lost"],
                    [rounds, len(accepted), cut_off, lost(running.state, accepted)],
                ]
            )
        )


def full_disk(_: list[bytes]) -> None:
    with tempfile.TemporaryDirectory() as disk:
        subprocess.run(["mount", "-t", "tmpfs", "-o", "size=16m,mode=700", "small", disk], check=True)
        try:
            with daemon(state_dir=disk, quarantine_score=5) as running:
                messages = [unique_spam() for _ in range(1000)]
                actions = [outcome.action for outcome, _ in replay(running.address, messages)]
            subprocess.run(["mount", "-o", "remount,size=64m", disk], check=True)
            accepted = [raw for raw, action in zip(messages, actions, strict=True) if action == "discard"]
            counts = Counter(actions)
            row = [len(messages), counts["discard"], counts["tempfail"], lost(Path(disk), accepted)]
            print(table([["sent to a 16 MB disk", "accepted", "451", "lost"], row]))
        finally:
            subprocess.run(["umount", disk], check=True)


def main() -> None:
    runs = {run.__name__: run for run in (hostile_messages, flood, soak, kills, full_disk)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("paths", nargs="*", metavar="PATH", help="mail for the flood and the soak")
    parser.add_argument("--only", nargs="+", choices=list(runs), default=list(runs))
    options = parser.parse_args()
    mail = [raw for path in options.paths for raw in load([path])[:120]] or [SPAM]
    for name in options.only:
        runs[name](mail)
        print(flush=True)


if __name__ == "__main__":
    main()
