"""The shipped Sieve scripts in a real Dovecot, which runs as another user and speaks IMAP over a pipe."""

import imaplib
import os
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest

import spamlens
import spamlens_milter
from samples import HAM, SPAM, junk_mail
from servers import AS_ROOT, crlf
from spamlens_milter.config import Config
from spamlens_milter.learning import take_in
from spamlens_milter.store.database import open_store
from stocking import taught

CONF = Path(__file__).parent.parent / "conf" / "dovecot"
AS_MAIL_USER = [*AS_ROOT, "setpriv", "--reuid=nobody", "--regid=nogroup", "--clear-groups"]


@pytest.fixture
def dovecot(short_folder):
    """The files of conf/dovecot with their paths moved, and a `spamlens` that the mail user can reach."""
    folder, version = short_folder, subprocess.check_output(["/usr/sbin/dovecot", "--version"], text=True)[:3]
    for package in (spamlens, spamlens_milter):
        shutil.copytree(
            package.__path__[0], folder / "lib" / package.__name__, ignore=shutil.ignore_patterns("shipped")
        )
    (folder / "spamlens").write_text(
        f'#!/bin/sh\nPYTHONPATH={folder}/lib exec /usr/bin/python3 -B -m spamlens_milter "$@"\n'
    )
    moved = {"/etc/dovecot/spamlens": folder, "/opt/spamlens/bin": folder, "/var/spool/spamlens": folder / "drop"}
    for path in CONF.iterdir():
        text = path.read_text()
        for old, new in moved.items():
            text = text.replace(old, str(new))
        (folder / path.name).write_text(text)
    storage = {
        "2.3": "mail_location = maildir:~/mail",
        "2.4": "dovecot_config_version = 2.4.0\ndovecot_storage_version = 2.4.0\n"
        "mail_driver = maildir\nmail_path = ~/mail",
    }[version]
    (folder / "dovecot.conf").write_text(
        f"{storage}\nssl = no\nstats_writer_socket_path =\n"
        f"log_path = {folder}/home/log\n!include dovecot-{version}.conf\n"
    )
    subprocess.run(["chmod", "-R", "a+rX", folder], check=True)
    for name, mode in (("spamlens", 0o755), ("spamlens-learn", 0o755)):
        (folder / name).chmod(mode)
    for name, mode in (("drop", 0o3733), ("home", 0o777)):
        (folder / name).mkdir()
        (folder / name).chmod(mode)
    imap = [
        "env",
        "-i",
        "USER=kim@example.org",
        f"HOME={folder}/home",
        "/usr/lib/dovecot/imap",
        "-c",
        f"{folder}/dovecot.conf",
    ]
    with imaplib.IMAP4_stream(shlex.join([*AS_MAIL_USER, *imap])) as session:
        yield session
    subprocess.run([*AS_ROOT, "chown", "-R", str(os.geteuid()), folder], check=True)


def test_moves_become_a_users_labels_and_dovecot_can_read_nothing(dovecot, short_folder):
    for name in ("Junk", "Trash"):
        dovecot.create(name)
    for source, raw, target in [("INBOX", SPAM, "Junk"), ("Junk", HAM, "INBOX"), ("Junk", junk_mail(1), "Trash")]:
        dovecot.append(source, None, None, crlf(raw))
        dovecot.select(source)
        assert dovecot.xatom("MOVE", "*", target)[0] == "OK"
    drop, state = short_folder / "drop", short_folder / "state"
    with open_store(state) as store:
        assert len(list(drop.iterdir())) == 2, subprocess.check_output([*AS_ROOT, "cat", short_folder / "home/log"])
        for closed in (["ls", drop], ["ls", state], ["cat", store.place]):
            assert b"Permission denied" in subprocess.run([*AS_MAIL_USER, *closed], capture_output=True).stderr
        take_in(store, Config(state_dir=state, hand_in_dir=drop))
        assert taught(store) == [(False, "kim@example.org"), (True, "kim@example.org")]
