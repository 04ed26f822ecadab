"""The real programs that the tests talk to: the daemon, and a private Postfix that delivers to a mailbox of ours."""

import json
import os
import queue
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path

import yaml
from aiosmtpd.controller import Controller

SPAMLENS = str(Path(sys.executable).with_name("spamlens"))
AS_ROOT = [] if os.geteuid() == 0 else ["sudo"]


def spamlens(*arguments, stdin=b"", **options):
    """Run the installed command."""
    done = subprocess.run([SPAMLENS, *map(str, arguments)], input=stdin, capture_output=True, timeout=300, **options)
    return subprocess.CompletedProcess(done.args, done.returncode, done.stdout.decode(), done.stderr.decode())


def json_lines(done):
    assert done.returncode == 0, done.stderr
    return [json.loads(line) for line in done.stdout.splitlines()]


def wait_for(condition, seconds=30):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.01)
    return result


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def children(pid):
    return [int(child) for task in Path(f"/proc/{pid}/task").glob("*/children") for child in task.read_text().split()]


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] != "Z"
    except (FileNotFoundError, ProcessLookupError):
        return False


class Daemon:
    def __init__(self, folder, address=None, env=None, **settings):
        self.address = address or f"unix:{folder}/milter.sock"
        self.config, self.log_file, self.state = folder / "spamlens.yaml", folder / "daemon.log", folder / "state"
        self.configure(**settings)
        command = [SPAMLENS, "serve", "--config", self.config, "--socket", self.address, "--state-dir", self.state]
        with self.log_file.open("wb") as log:
            self.process = subprocess.Popen(command, stdout=log, stderr=log, env=os.environ | (env or {}))
        wait_for(lambda: "smtpd_milters" in self.log or self.process.poll() is not None)
        assert self.process.poll() is None, self.log

    @property
    def log(self):
        return self.log_file.read_text()

    @property
    def front(self):
        return children(self.process.pid)[0]

    @property
    def workers(self):
        return [pid for pid in children(self.front) if is_running(pid)]

    def run(self, *arguments, **options):
        """A command on this daemon's state."""
        return spamlens(*arguments, "--config", self.config, "--state-dir", self.state, **options)

    def configure(self, **settings):
        self.config.write_text(yaml.safe_dump({"workers": 1} | settings))

    def reload(self):
        before = self.log.count("event=reload")
        self.process.send_signal(signal.SIGHUP)
        wait_for(lambda: self.log.count("event=reload") > before)

    def stop(self):
        self.process.terminate()
        return self.process.wait(60)


class Mailbox:
    """The next hop, where Postfix delivers all mail."""

    def __init__(self):
        self.port, self.received = free_port(), queue.Queue()
        self.refusing = set()
        self.controller = Controller(self, "127.0.0.1", self.port, server_hostname="mailbox.test", data_size_limit=0)
        self.controller.start()

    async def handle_RCPT(self, _server, _session, envelope, address, _options):
        if address in self.refusing:
            return "450 4.2.2 Mailbox full"
        envelope.rcpt_tos.append(address)
        return "250 OK"

    async def handle_DATA(self, _server, _session, envelope):
        self.received.put(envelope)
        return "250 OK"

    def next(self):
        return self.received.get(timeout=30).content


def crlf(raw):
    return raw.replace(b"\r\n", b"\n").replace(b"\n", b"\r\n")
