"""What the benchmarks share: test mail as a server would receive it, and a running daemon."""

import contextlib
import email.utils
import re
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import yaml

from spamlens.sources import read_messages
from spamlens_milter.client import Outcome, scan

SPAMLENS = str(Path(sys.executable).with_name("spamlens"))

_LINKED_HOST = re.compile(rb"(?<!src=.)https?://(?:www\.)?(?!www\.|w3\.org|fonts\.|schemas?\.)([a-z0-9.-]+\.[a-z]{2,})")


def load(paths: Iterable[str | Path]) -> list[bytes]:
    return [as_received(message.raw) for message in read_messages(paths)]


def as_received(raw: bytes) -> bytes:
    """With today's date, and with the headers that a published corpus may have dropped.

    Ham or spam, a missing From becomes the host that the message links to most.
    """
    head, _, body = raw.replace(b"\r\n", b"\n").partition(b"\n\n")
    head = re.sub(rb"(?im)^date:.*\n(?:[ \t].*\n)*", b"", head + b"\n")
    host = next(iter(Counter(_LINKED_HOST.findall(body)).most_common(1)), [b"example.net"])[0].decode()
    defaults = {
        "From": f"<info@{host}>",
        "To": "user@example.org",
        "Message-ID": email.utils.make_msgid(domain=host),
        "Date": email.utils.formatdate(),
    }
    added = (f"{k}: {v}\n" for k, v in defaults.items() if not re.search(rb"(?im)^%s:" % k.encode(), head))
    return "".join(added).encode() + head + b"\n" + body


def share(count: int, of: int) -> str:
    return f"{count} of {of} ({count / max(of, 1):.1%})"


def table(rows: Sequence[Sequence[object]]) -> str:
    """In Markdown. The first row is the heading."""
    return "\n".join(f"| {' | '.join(map(str, row))} |" for row in [rows[0], ["---"] * len(rows[0]), *rows[1:]])


def replay(address: str, messages: Sequence[bytes], connections: int = 4) -> list[tuple[Outcome, float]]:
    """Each message on a connection of its own, with the seconds that it took."""

    def timed(raw: bytes) -> tuple[Outcome, float]:
        start = time.perf_counter()
        return scan(address, raw), time.perf_counter() - start

    with ThreadPoolExecutor(connections) as pool:
        return list(pool.map(timed, messages))


class Daemon:
    def __init__(self, folder: Path, address: str = "", **settings: object) -> None:
        self.address, self.state = (
            address or f"unix:{folder}/milter.sock",
            Path(str(settings.get("state_dir", folder / "state"))),
        )
        self.config, started = folder / "spamlens.yaml", time.perf_counter()
        self.config.write_text(
            yaml.safe_dump({"workers": 2, "socket": self.address, "state_dir": str(self.state)} | settings)
        )
        with (folder / "log").open("ab") as log:
            self.process = subprocess.Popen(
                [SPAMLENS, "serve", "--config", self.config], stdout=subprocess.PIPE, stderr=log
            )
        assert self.process.stdout and self.process.stdout.readline(), (folder / "log").read_text()
        self.start_seconds = time.perf_counter() - started

    def processes(self) -> list[int]:
        """The supervisor, the front, and the workers."""
        found = [self.process.pid]
        for pid in found:
            for task in Path(f"/proc/{pid}/task").glob("*/children"):
                with contextlib.suppress(OSError):
                    found += map(int, task.read_text().split())
        return found

    def megabytes(self) -> float:
        """Proportional set size, over all processes."""
        total = 0
        for pid in self.processes():
            with contextlib.suppress(OSError):
                total += sum(map(int, re.findall(r"(?m)^Pss: +(\d+)", Path(f"/proc/{pid}/smaps_rollup").read_text())))
        return total * 1024 / 1e6

    def descriptors(self) -> int:
        return sum(len(list(Path(f"/proc/{pid}/fd").iterdir())) for pid in self.processes())

    def stop(self) -> None:
        self.process.terminate()
        self.process.communicate()


@contextlib.contextmanager
def daemon(address: str = "", **settings: object) -> Iterator[Daemon]:
    with tempfile.TemporaryDirectory() as folder:
        running = Daemon(Path(folder), address, **settings)
        try:
            yield running
        finally:
            running.stop()
