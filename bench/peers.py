"""Rspamd, SpamAssassin and bogofilter, for comparison. Needs root and their Debian packages, and redis-server.

The daemons run in a network namespace of their own, with their DNS and network tests off, and are reached
through Unix sockets. What is compared is content filtering.
"""

import contextlib
import shutil
import subprocess
import tempfile
import time
from collections.abc import Iterator, Sequence
from pathlib import Path

from harness import replay

_NETWORK_MODULES = """arc asn bimi dkim dkim_signing dmarc fuzzy_check greylist hfilter history_redis mx_check neural
once_received ratelimit rbl replies reputation rspamd_update spf whitelist""".split()


class Peer:
    """A filter in a scratch folder. The milters also have an `address`."""

    address = ""

    def __init__(self, folder: Path) -> None:
        self.folder, self.process = folder, None

    def teach(self, ham: Sequence[bytes], spam: Sequence[bytes]) -> None:
        for label, messages in (("ham", ham), ("spam", spam)):
            (lessons := self.folder / label).mkdir()
            for number, raw in enumerate(messages):
                (lessons / f"{number}.eml").write_bytes(raw)
            subprocess.run(self.lesson(label, lessons), capture_output=True)
            shutil.rmtree(lessons)
        subprocess.run(["chmod", "-R", "a+rwX", self.folder], check=True)

    def lesson(self, label: str, folder: Path) -> list[str | Path]:
        raise NotImplementedError

    def flags(self, messages: Sequence[bytes]) -> list[bool]:
        return [outcome.status.startswith("Yes") for outcome, _ in replay(self.address, messages)]

    def isolate(self, script: str, ready: list[Path]) -> None:
        subprocess.run(["chmod", "-R", "a+rwX", self.folder], check=True)
        command = [
            "unshare",
            "--net",
            "--pid",
            "--fork",
            "--kill-child",
            "sh",
            "-c",
            f"ip link set lo up; {script} wait",
        ]
        self.process = subprocess.Popen(command, cwd=self.folder, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        wait_until(lambda: all(path.exists() for path in ready))


class Rspamd(Peer):
    def __init__(self, folder: Path) -> None:
        super().__init__(folder)
        settings = {f"{module}.conf": "enabled = false;" for module in _NETWORK_MODULES} | {
            "options.inc": 'filters = "chartable,regexp"; dns { nameserver = ["127.0.0.1"]; }',
            "phishing.conf": "phishtank_enabled = false; openphish_enabled = false;",
            "redis.conf": f'servers = "{folder}/redis.sock";',
            "milter_headers.conf": 'use = ["x-spam-status"]; skip_local = false;',
            "actions.conf": "reject = null; greylist = null; add_header = 6;",
            # By default its Bayes is silent until it has 200 of each label.
            "classifier-bayes.conf": "min_learns = 1;",
            "worker-normal.inc": "enabled = false;",
            "worker-controller.inc": f'bind_socket = "{folder}/control.sock mode=0666";',
            "worker-proxy.inc": f'bind_socket = "{folder}/milter.sock mode=0666"; count = 2;\n'
            'upstream "local" { default = yes; self_scan = yes; }',
        }
        (folder / "override.d").mkdir()
        for name, text in settings.items():
            (folder / "override.d" / name).write_text(text + "\n")
        places = " ".join(f"--var={name}={folder}" for name in ("LOCAL_CONFDIR", "DBDIR", "RUNDIR", "LOGDIR"))
        self.address, log = f"unix:{folder}/milter.sock", folder / "rspamd.log"
        self.isolate(
            f"redis-server --port 0 --unixsocket {folder}/redis.sock --unixsocketperm 777 --save '' &"
            f"rspamd -f -u _rspamd -g _rspamd {places} &",
            [folder / "milter.sock", log],
        )
        wait_until(lambda: "hyperscan database of" in log.read_text())

    def lesson(self, label: str, folder: Path) -> list[str | Path]:
        return ["rspamc", "-h", self.folder / "control.sock", "-n", "4", f"learn_{label}", folder]

    def unlearn(self) -> None:
        subprocess.run(["redis-cli", "-s", self.folder / "redis.sock", "flushall"], check=True, capture_output=True)


class SpamAssassin(Peer):
    def __init__(self, folder: Path) -> None:
        super().__init__(folder)
        for plugins in Path("/etc/spamassassin").glob("*.pre"):
            shutil.copy(plugins, folder)
        settings = (
            f"bayes_path {folder}/bayes\nbayes_file_mode 0777\nbayes_auto_learn 0\nreport_safe 0\ndns_available no\n"
        )
        (folder / "local.cf").write_text(settings)
        self.address = f"unix:{folder}/milter.sock"
        self.isolate(
            f"spamd -L -x -u nobody -m 2 --min-children 2 --siteconfigpath {folder} -s null "
            f"--socketpath {folder}/spamd.sock --socketmode 0666 &"
            f"spamass-milter -m -p {folder}/milter.sock -- -U {folder}/spamd.sock -s 20000000 &",
            [folder / "milter.sock", folder / "spamd.sock"],
        )

    def lesson(self, label: str, folder: Path) -> list[str | Path]:
        return ["unshare", "--net", "sa-learn", "-L", "--siteconfigpath", self.folder, f"--{label}", folder]


class Bogofilter(Peer):
    def lesson(self, label: str, folder: Path) -> list[str | Path]:
        return ["bogofilter", "-C", "-d", self.folder, "-s" if label == "spam" else "-n", "-B", *folder.iterdir()]

    def flags(self, messages: Sequence[bytes]) -> list[bool]:
        return [subprocess.run(["bogofilter", "-C", "-d", self.folder], input=raw).returncode == 0 for raw in messages]


@contextlib.contextmanager
def running(kind: type[Peer]) -> Iterator[Peer]:
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        peer = kind.__new__(kind)
        try:
            peer.__init__(Path(folder))
            yield peer
        finally:
            if peer.process:
                peer.process.kill()
                peer.process.wait()


def wait_until(condition, seconds: float = 180) -> None:
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError("a peer did not start; is it installed, and are you root?")
        time.sleep(0.2)
