"""As an admin does it: install into /opt, run `setup`, and use the real mail servers with their real paths.

All of it happens in namespaces with their own /etc, /opt, /var and network, so this machine is not changed.
"""

import json
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from mail_servers import TOOLS
from samples import HAM, SPAM, junk_mail, mbox, supplier_mail
from servers import AS_ROOT, children, wait_for

ROOT = Path(__file__).parent.parent
PRIVATE = "/etc /opt /run /var/lib /var/log /var/spool"
AS_SERVICE = "setpriv --reuid=spamlens --regid=spamlens --clear-groups"
SEND = "import smtplib, sys; smtplib.SMTP('127.0.0.1').sendmail('a@example.net', 'kim@example.org', sys.stdin.read())"

MAIN_CF = """compatibility_level = 3.6
myhostname = mx.example.org
inet_interfaces = 127.0.0.1
inet_protocols = ipv4
alias_maps =
smtpd_peername_lookup = no
smtp_dns_support_level = disabled
defer_transports = smtp local
maillog_file = /var/log/postfix.log
milter_default_action = accept
smtpd_milters = inet:127.0.0.1:8891 { inet:127.0.0.1:8893, connect_timeout=5s }
"""


class Machine:
    def __init__(self):
        self.folder = Path(tempfile.mkdtemp(prefix="spamlens-machine-", dir="/tmp"))
        script = f"""cd {self.folder}; ip link set lo up
            for path in {PRIVATE}; do mkdir -p .$path; done
            cp -a /etc/. etc; rm -f etc/resolv.conf; cp /etc/resolv.conf etc
            for path in {PRIVATE}; do mount --bind .$path $path; done
            rm -rf /etc/spamlens /etc/mail /etc/systemd/system/spamlens*; ! id spamlens || userdel spamlens
            echo ready; exec sleep infinity"""
        namespaces = ["unshare", "--mount", "--net", "--pid", "--fork", "--kill-child", "--mount-proc"]
        self.holder = subprocess.Popen([*AS_ROOT, *namespaces, "sh", "-ec", script], stdout=subprocess.PIPE)
        assert b"ready\n" in iter(self.holder.stdout.readline, b"")
        self.pid = self.holder.pid
        while children(self.pid):
            self.pid = children(self.pid)[0]

    def __call__(self, script, stdin=b"", status=0, online=False):
        spaces = ["--mount", "--pid", *["--net"] * (not online)]
        script = f"export PATH=/opt/spamlens/bin:/usr/sbin:/usr/bin:/sbin:/bin; umask 022; cd /; {script}"
        command = [*AS_ROOT, "nsenter", "-t", str(self.pid), *spaces, "sh", "-ec", script]
        done = subprocess.run(command, input=stdin, capture_output=True, timeout=600)
        assert done.returncode == status, done.stdout.decode() + done.stderr.decode()
        return done.stdout.decode()

    def stop(self):
        subprocess.run([*AS_ROOT, "sh", "-c", f"kill -9 {self.pid}"], check=True)
        self.holder.communicate()
        subprocess.run([*AS_ROOT, "chown", "-hR", str(os.geteuid()), self.folder], check=True)
        shutil.rmtree(self.folder)


@pytest.fixture(scope="module")
def machine(tmp_path_factory):
    """With spamlens installed from a wheel of this checkout."""
    machine, build = Machine(), tmp_path_factory.mktemp("build")
    try:
        leave_out = shutil.ignore_patterns(".*", "__pycache__", "*.egg-info", "build")
        machine.source = shutil.copytree(ROOT, build / "source", symlinks=True, ignore=leave_out)
        subprocess.run(
            [sys.executable, "-m", "pip", "wheel", "-q", "--no-deps", "-w", build, machine.source], check=True
        )
        machine(f"python3 -m venv /opt/spamlens; pip install -q --no-compile {build}/*.whl", online=True)
        yield machine
    finally:
        machine.stop()


def serves_and_retrains(machine, state):
    assert "torch" not in machine("pip list")
    machine(f"spamlens learn ham --state-dir {state}", mbox(*map(supplier_mail, range(20))))
    machine(f"spamlens learn spam --state-dir {state}", mbox(*map(junk_mail, range(20))))
    assert "Activated site-" in machine(f"spamlens retrain --state-dir {state}")
    options = f"--state-dir {state} --socket unix:{state}.sock"
    machine(f"spamlens serve --workers 1 {options} >{state}.log 2>&1 & echo $! >{state}.pid")
    wait_for(lambda: "model=site-" in machine(f"cat {state}.log"))
    assert "scores a test message" in machine(f"spamlens doctor {options} || kill $(cat {state}.pid)")


def test_the_wheel_serves_and_retrains(machine):
    serves_and_retrains(machine, "/run/wheel")
    assert "pip install '.[train]'" in machine("spamlens train default --out /run/model 2>&1", status=2)


@pytest.mark.skipif(not Path("/usr/sbin/postfix").exists(), reason="this machine's own mail server is not Postfix")
def test_setup_postfix_works_twice_and_can_be_undone(machine):
    machine("cat >/etc/postfix/main.cf; cp /usr/share/postfix/master.cf.dist /etc/postfix/master.cf", MAIN_CF.encode())
    machine("mkdir /var/spool/postfix; postfix check")

    def postfix_files():
        return machine("postconf -n | tr -d ,; cat /etc/postfix/master.cf")

    before, plan = postfix_files(), machine("spamlens setup postfix")
    assert "useradd" in plan and "--quarantine" in plan and postfix_files() == before
    machine("postconf -e 'non_smtpd_milters = $smtpd_milters'; timeout 3 spamlens serve --workers 1 || true")
    machine("test ! -e /etc/spamlens; spamlens setup postfix --apply --quarantine 6")
    assert machine("spamlens setup postfix --apply --quarantine 6") == "Nothing to change.\n"
    assert machine("postconf -h smtpd_milters").endswith(
        "5s }, { unix:spamlens/spamlens.sock, default_action=tempfail }\n"
    )
    assert "spamlens" not in machine("postconf -xh non_smtpd_milters; postconf -X non_smtpd_milters")

    machine(f"{AS_SERVICE} spamlens serve --workers 1 >/run/service.log 2>&1 & postfix start >/dev/null 2>&1")
    wait_for(lambda: "event=ready" in machine("cat /run/service.log"))
    machine("spamlens doctor")
    for raw in (HAM, SPAM):
        machine(f"python3 -c {shlex.quote(SEND)}", raw)
    entry = json.loads(machine("spamlens quarantine list --json"))
    machine(f"spamlens quarantine release {entry['id']}; {AS_SERVICE} spamlens store status")
    queued = wait_for(lambda: len(lines := machine("postqueue -j").splitlines()) == 2 and lines)
    headers = "".join(machine(f"postcat -hq {json.loads(line)['queue_id']}") for line in queued)
    assert "route=TEXT" in headers and "tests=RELEASED" in headers and "X-Spam-Released" not in headers

    machine("echo 'socket: inet:7357' >>/etc/spamlens/spamlens.yaml; spamlens setup postfix --apply")
    assert machine("postconf -h smtpd_milters").endswith("5s }, { inet:127.0.0.1:7357, default_action=tempfail }\n")
    machine("spamlens setup postfix --undo --apply; test ! -e /etc/systemd/system/spamlens.service; postfix stop")
    assert postfix_files() == before and machine("spamlens setup postfix --undo --apply") == "Nothing to change.\n"
    assert entry["id"] in machine("spamlens quarantine list --state any")


def test_setup_sendmail(machine):
    macros = machine.folder / "opt" / "cf"
    subprocess.run([*AS_ROOT, "cp", "-r", TOOLS / "sendmail/usr/share/sendmail/cf", macros], check=True)
    original = "OSTYPE(`linux')dnl\nINPUT_MAIL_FILTER(`opendkim', `S=inet:8891@127.0.0.1')dnl\nMAILER(`smtp')dnl\n"
    machine("mkdir /etc/mail; cat >/etc/mail/sendmail.mc", original.encode())
    machine("spamlens setup sendmail --apply", status=2)
    assert machine("cat /etc/mail/sendmail.mc") == original
    machine("cat >/etc/mail/Makefile", b"sendmail.cf: sendmail.mc\n\tm4 -D_CF_DIR_=/opt/cf/ /opt/cf/m4/cf.m4 $< >$@\n")
    machine("spamlens setup sendmail --apply")
    assert "O InputMailFilters=opendkim, spamlens\n" in machine("cat /etc/mail/sendmail.cf")
    assert machine("spamlens setup sendmail --apply").startswith("Nothing to change.")
    assert "ok    mail server" in machine("spamlens doctor --mta-config /etc/mail || true")
    machine("spamlens setup sendmail --undo --apply; ! grep -q spamlens /etc/mail/sendmail.cf")
    assert machine("cat /etc/mail/sendmail.mc") == original


def test_setup_dovecot(machine):
    machine("spamlens setup dovecot --apply; ls /etc/dovecot/spamlens/learn-ham.svbin")
    assert "learn-spam.sieve" in machine("doveconf -n")
    assert machine("spamlens setup dovecot --apply") == "Nothing to change.\n"
    machine(
        "setpriv --reuid=nobody --regid=nogroup --clear-groups /etc/dovecot/spamlens/spamlens-learn spam kim",
        junk_mail(7),
    )
    assert json.loads(machine(f"{AS_SERVICE} spamlens store status --json"))["labels_from_users"] == 1
    machine("spamlens setup dovecot --undo --apply")
    assert "spamlens" not in machine("doveconf -n")


def test_a_git_url_serves_and_retrains(machine):
    identity = "-c user.name=test -c user.email=test@example.org"
    subprocess.run(
        f"rm -rf build *.egg-info; git init -q; git add .; git {identity} commit -qm all",
        shell=True,
        cwd=machine.source,
        check=True,
    )
    trusting = "GIT_CONFIG_COUNT=1 GIT_CONFIG_KEY_0=safe.directory GIT_CONFIG_VALUE_0='*'"
    machine(f"{trusting} pip install -q --force-reinstall --no-deps git+file://{machine.source}", online=True)
    serves_and_retrains(machine, "/run/git")
    assert "Write /etc/systemd/system/spamlens.service" in machine("spamlens setup dovecot")
