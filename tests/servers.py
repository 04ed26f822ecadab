"""The real programs that the tests talk to: the daemon, and a private Postfix that delivers to a mailbox of ours."""

import grp
import json
import os
import pwd
import queue
import shutil
import signal
import smtplib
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


class Postfix:
    """A Postfix instance in its own folder, chrooted as Debian's is. It knows no DNS and no host but `mailbox`."""

    def __init__(self, folder, mailbox):
        self.folder, self.port, self.queue = folder, free_port(), folder / "queue"
        unpacked = Path(__file__).parent.parent / ".tools" / "postfix"
        root = Path("/") if Path("/usr/sbin/postconf").exists() else unpacked
        assert (root / "usr/sbin/postconf").exists(), "Postfix is missing: `make test` installs it"
        owner = "postfix" if root == Path("/") else "daemon"
        self.group = grp.getgrgid(pwd.getpwnam(owner).pw_gid).gr_name
        libraries = root / "usr/lib/postfix"
        (folder / "main.cf").write_text(f"""
compatibility_level = 3.6
queue_directory = {self.queue}
data_directory = {folder}/data
daemon_directory = {libraries}/sbin
shlib_directory = {libraries}
meta_directory = {folder}
import_environment = MAIL_CONFIG LANG=C LD_LIBRARY_PATH={libraries}
mail_owner = {owner}
setgid_group = mail
maillog_file = {folder}/postfix.log
maillog_file_prefixes = {folder}
myhostname = mx.example.org
mydestination =
alias_maps =
inet_interfaces = 127.0.0.1
inet_protocols = ipv4
mynetworks = 127.0.0.0/8
relayhost = [127.0.0.1]:{mailbox.port}
smtp_dns_support_level = disabled
smtpd_peername_lookup = no
local_header_rewrite_clients =
in_flow_delay = 0
smtpd_milters = unix:spamlens/milter.sock
milter_default_action = tempfail
""")
        services = [f"127.0.0.1:{self.port} inet n - y - - smtpd", "cleanup unix n - y - 0 cleanup"]
        services += ["qmgr unix n - n 300 1 qmgr", "rewrite unix - - n - - trivial-rewrite", "smtp unix - - n - - smtp"]
        services += [f"{name} unix - - n - 0 bounce" for name in ("bounce", "defer", "trace")]
        services += [f"{name} unix - - n - - {name}" for name in ("proxymap", "anvil", "scache", "error")]
        services += ["retry unix - - n - - error", "postlog unix-dgram n - n - 1 postlogd"]
        (folder / "master.cf").write_text("\n".join(services) + "\n")
        folders = "active bounce corrupt defer deferred flush hold incoming private public trace ../data".split()
        for name in [*folders, "pid", "spamlens"]:
            (self.queue / name).mkdir(parents=True)
        subprocess.run([*AS_ROOT, "chown", owner, *folders], cwd=self.queue, check=True)
        self.milter = f"unix:{self.queue}/spamlens/milter.sock"
        master = ["env", f"LD_LIBRARY_PATH={libraries}", libraries / "sbin/master", "-c", folder, "-w"]
        subprocess.run([*AS_ROOT, *master], check=True, timeout=60)

    def admit(self):
        """Open the milter's socket to Postfix, which an ordinary user's daemon cannot do itself."""
        if AS_ROOT or self.group != "postfix":
            subprocess.run([*AS_ROOT, "chgrp", self.group, self.milter.removeprefix("unix:")], check=True)

    def connect(self):
        return smtplib.SMTP("127.0.0.1", self.port, "client.test", timeout=60)

    def send(self, raw, to="kim@example.org"):
        with self.connect() as smtp:
            smtp.sendmail("sender@example.net", to, crlf(raw))

    def stop(self):
        pid = int(subprocess.check_output([*AS_ROOT, "cat", self.queue / "pid/master.pid"]))
        subprocess.run([*AS_ROOT, "sh", "-c", f"kill {pid}"], check=True)
        wait_for(lambda: not is_running(pid))
        subprocess.run([*AS_ROOT, "chown", "-R", str(os.geteuid()), self.folder], check=True)
        shutil.rmtree(self.folder)


def crlf(raw):
    return raw.replace(b"\r\n", b"\n").replace(b"\n", b"\r\n")
