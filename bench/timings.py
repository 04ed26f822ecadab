"""How long each interface takes, on small and large inputs. The run through Postfix needs root."""

import argparse
import itertools
import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from PIL import Image

import hostile
from harness import SPAMLENS, daemon, load, table
from spamlens import Classifier, Envelope, Route, Verdict
from spamlens_milter.client import scan
from spamlens_milter.policy import Arrival
from spamlens_milter.store import quarantine, schema
from spamlens_milter.store.database import open_store

sys.path.append(str(Path(__file__).parent.parent / "tests"))
from mail_servers import Postfix  # noqa: E402
from samples import mbox  # noqa: E402
from servers import Mailbox  # noqa: E402

SENTENCES = b"The committee met on Tuesday and agreed to move the workshop to the second week of March.\n"


def median_ms(act: Callable[[], object], times: int) -> str:
    def once() -> float:
        start = time.perf_counter()
        act()
        return time.perf_counter() - start

    return f"{1000 * statistics.median(once() for _ in range(times)):.1f}"


def command(*arguments: object, stdin: bytes = b"") -> tuple[float, float]:
    """Seconds, and the megabytes of its largest process."""
    start = time.perf_counter()
    done = subprocess.run(
        ["/usr/bin/time", "-f", "%M", SPAMLENS, *map(str, arguments)],
        input=stdin,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
    )
    assert done.returncode < 2, done.stderr
    return time.perf_counter() - start, int(done.stderr.split()[-1]) / 1000


def photo(width: int, height: int) -> bytes:
    rng = np.random.default_rng(0)
    soft = Image.fromarray(rng.integers(0, 230, (30, 40, 3), np.uint8)).resize(
        (width, height), Image.Resampling.BICUBIC
    )
    return hostile.encoded(
        Image.fromarray(np.asarray(soft) + rng.integers(0, 12, (height, width, 1), np.uint8) // 2), "JPEG", quality=92
    )


def single_messages(mail: list[bytes], scratch: Path) -> None:
    row = b"<tr><td style='padding:4px'><a href='https://example.com/item'>" + SENTENCES + b"</a></td></tr>"
    messages = {
        "TEXT, 2 KB": hostile.plain(SENTENCES * 22),
        "TEXT, 100 KB of HTML": hostile.html(b"<table>" + row * 600),
        "TEXT, 10 MB of text": hostile.plain(SENTENCES * 110_000),
        "TEXT, 10 MB attachment": hostile.parts(hostile.attachment(os.urandom(7_200_000))),
        "IMAGE, 640 x 480": hostile.attachment(photo(640, 480)),
        "MULTIMODAL, 640 x 480": hostile.parts(hostile.attachment(photo(640, 480))),
        "MULTIMODAL, 12 megapixels": hostile.parts(hostile.attachment(photo(4000, 3000))),
        "MULTIMODAL, one-page PDF": hostile.parts(hostile.attachment(hostile.busy_pdf(10))),
    }
    classifier, mailbox = Classifier(), Mailbox()
    (scratch / "postfix").mkdir()
    postfix = Postfix(scratch / "postfix", mailbox)
    rows = [
        ["message", "Python API, ms", "milter, ms", "through Postfix to the mailbox, ms", "`check`, start to end, ms"]
    ]
    try:
        with daemon(postfix.milter) as running:
            for name, raw in messages.items():
                times = 5 if len(raw) > 1e6 else 40
                ways = [
                    (lambda raw=raw: classifier.classify(raw), times),
                    (lambda raw=raw: scan(running.address, raw), times),
                    (lambda raw=raw: (postfix.send(raw), mailbox.next()), 5),
                    (lambda raw=raw: command("check", "--state-dir", scratch / "none", stdin=raw), 3),
                ]
                rows.append([name, *itertools.starmap(median_ms, ways)])
            print(table(rows))
            start = time.perf_counter()
            with ThreadPoolExecutor(4) as pool:
                list(pool.map(postfix.send, mail[:1000]))
            print(f"\nPostfix accepts {len(mail[:1000]) / (time.perf_counter() - start):.0f} messages a second.")
    finally:
        postfix.stop()
        mailbox.controller.stop()


def many_messages(ham: list[bytes], spam: list[bytes], scratch: Path, sizes: list[int]) -> None:
    cells: dict[str, list[str]] = {}
    for size in sizes:
        state = ["--state-dir", scratch / f"state-{size}"]
        for label, mail in (("ham", ham), ("spam", spam)):
            with (scratch / label).open("wb") as file:  # A number in the Subject makes each one a new message.
                file.writelines(mbox(b"Subject: %d\n" % number + random.choice(mail)) for number in range(size // 2))
        runs = {"`check` on an mbox": command("check", scratch / "ham", scratch / "spam", *state)}
        learned = [command("learn", label, scratch / label, *state) for label in ("ham", "spam")]
        runs["`learn` from an mbox"] = sum(seconds for seconds, _ in learned), max(peak for _, peak in learned)
        runs["`learn`, one more on standard input"] = sorted(
            command("learn", "ham", *state, stdin=raw) for raw in ham[:5]
        )[2]
        runs["`retrain`"] = command("retrain", *state)
        with open_store(state[1]) as store:
            arrival = Arrival(
                spam[0], Envelope("a@example.net", ("b@example.org",)), "", Verdict(True, 9, Route.TEXT, (), "")
            )
            quarantine.add(store, arrival, quarantine.HELD, 1 << 40)
            entry = dict(next(iter(list(quarantine.find(store, quarantine.Filter())))))
            with store.writing() as connection:
                copies = [entry | {"id": f"{n:012}", "received_at": entry["received_at"] - n} for n in range(1, size)]
                connection.execute(schema.quarantine.insert(), copies)
            storing = median_ms(
                lambda store=store, arrival=arrival: quarantine.add(store, arrival, quarantine.HELD, 1 << 40), 20
            )
        runs["`quarantine list`"] = command("quarantine", "list", *state)
        runs["`quarantine list --subject`"] = command("quarantine", "list", "--subject", "no such", *state)
        runs["`quarantine list --json`, all"] = command("quarantine", "list", "--json", *state)
        for name, (seconds, peak) in runs.items():
            cells.setdefault(name, []).append(f"{seconds:.2f} s, {peak:.0f} MB")
        cells.setdefault("storing one message", []).append(f"{storing} ms")
    print(table([["", *(f"{size:,} messages" for size in sizes)], *([name, *row] for name, row in cells.items())]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for label in ("ham", "spam"):
        parser.add_argument(f"--{label}", nargs="+", required=True, metavar="PATH")
    parser.add_argument("--sizes", type=int, nargs="+", default=[1000, 10_000, 100_000])
    options = parser.parse_args()
    random.seed(0)
    ham, spam = load(options.ham), load(options.spam)
    with tempfile.TemporaryDirectory(dir="/tmp") as scratch:
        os.chmod(scratch, 0o755)
        single_messages(random.sample(ham + spam, len(ham + spam)), Path(scratch))
        print(flush=True)
        many_messages(ham, spam, Path(scratch), options.sizes)


if __name__ == "__main__":
    main()
