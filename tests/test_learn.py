import gzip
import mailbox
import os

import pytest
from hypothesis import given
from hypothesis import strategies as st

from samples import HAM, SPAM, junk_mail, mbox
from servers import crlf, spamlens
from spamlens_milter import hand_in
from spamlens_milter.config import Config
from spamlens_milter.identity import fingerprint
from spamlens_milter.learning import take_in
from stocking import taught, teach

DELIVERY = [
    b"Received: from a\n\tby b\n",
    b"Return-Path: <a@b>\n",
    b"X-Spam-Flag: YES\n",
    b"Status: RO\n",
    b"Date: now\n",
]


@pytest.fixture
def learn(state):
    def learn(*arguments, stdin=b""):
        done = spamlens("learn", *arguments, "--state-dir", state, stdin=stdin)
        assert done.returncode == 0, done.stderr
        return done

    return learn


@given(st.lists(st.sampled_from(DELIVERY)), st.booleans(), st.integers(0, 3))
def test_delivery_does_not_change_a_messages_identity(headers, windows, blank_lines):
    raw = b"".join(headers) + HAM.replace(b"Lunch on", b"Lunch\n on") + b">From here\n" + b"\n" * blank_lines
    assert fingerprint(crlf(raw) if windows else raw) == fingerprint(HAM + b"From here\n")


def test_other_mail_has_another_identity():
    others = [HAM, HAM.replace(b"Lunch", b"Tea"), HAM.replace(b"maria.", b"mona."), HAM + b"PS", b"", b"\nx", b"\ny"]
    assert len(set(map(fingerprint, others))) == len(others)


def test_the_latest_label_wins_and_the_admins_outranks_a_users(learn, store):
    for arguments, expected in [
        (["spam", "--user", "Ann"], [(True, "ann")]),
        (["ham", "--user", "bob"], [(False, "bob")]),
        (["forget", "--user", "bob"], [(True, "ann")]),
        (["spam"], [(True, "")]),
        (["ham"], [(False, "")]),
        (["spam", "--user", "ann"], [(False, "")]),
        (["forget"], []),
        (["forget"], []),
    ]:
        learn(*arguments, stdin=b"Received: %s\r\n" % arguments[0].encode() + crlf(HAM))
        assert taught(store) == expected


def test_a_maildirs_junk_is_not_learned_as_ham(learn, store, tmp_path):
    box = mailbox.Maildir(tmp_path / "Maildir")
    box.add_folder("Archive.2026").add(HAM)
    box.add_folder("Junk").add(SPAM)
    assert ".Junk" in learn("ham", tmp_path / "Maildir").stderr and taught(store) == [(False, "")]
    learn("spam", tmp_path / "Maildir/.Junk")
    assert taught(store) == [(False, ""), (True, "")]


def test_an_amavis_quarantine_gives_its_spam(learn, store, tmp_path):
    (folder := tmp_path / "virusmails" / "j").mkdir(parents=True)
    (folder / "spam-ja7Xk2LmQ9aB.gz").write_bytes(gzip.compress(b"X-Quarantine-ID: <ja7Xk2LmQ9aB>\n" + SPAM))
    (folder / "badh-jb7Xk2LmQ9aB").write_bytes(HAM)
    (tmp_path / "box").write_bytes(mbox(SPAM, junk_mail(1)))
    learn("spam", tmp_path / "virusmails", tmp_path / "box")
    assert taught(store) == [(True, "")] * 2


def test_nothing_to_learn_is_an_error(state):
    assert spamlens("learn", "ham", "--state-dir", state).returncode == 2


def test_what_is_handed_in_is_untrusted(store, state, tmp_path):
    (folder := tmp_path / "drop").mkdir()
    teach(store, False, [HAM])
    hand_in.hand_in(folder, "forget", "", HAM)
    hand_in.hand_in(folder, "spam", "", SPAM)
    (tmp_path / "secret").write_bytes(b'{"label": "spam", "user": "x"}\n' + junk_mail(1))
    (folder / "1.label").symlink_to(tmp_path / "secret")
    (folder / "2.label").write_bytes(b"[]\n")
    (folder / "4.label").write_bytes(b"[" * 1000)
    os.mkfifo(folder / "3.label")
    take_in(store, Config(state_dir=state, hand_in_dir=folder))
    assert [(spam, bool(giver)) for spam, giver in taught(store)] == [(False, False), (True, True)]
    assert not any(folder.iterdir()) and (tmp_path / "secret").exists()


def test_another_store_leaves_the_services_drop_folder_alone(state):
    assert Config(state_dir=state).hand_in_folder is None
    assert str(Config(state_dir="/var/lib/spamlens").hand_in_folder) == "/var/spool/spamlens"
