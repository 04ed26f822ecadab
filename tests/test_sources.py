import bz2
import gzip
import lzma
import mailbox

import pytest
from hypothesis import given
from hypothesis import strategies as st

from samples import HAM, SPAM, encoded, mbox, photo
from spamlens import SpamlensError
from spamlens.reading import parse
from spamlens.sources import read_labelled, read_messages


def raws(*paths):
    return [message.raw for message in read_messages(paths)]


@pytest.mark.parametrize(
    "pack", [bytes, gzip.compress, lzma.compress, bz2.compress, lambda data: data.replace(b"\n", b"\r")]
)
def test_mbox_whatever_its_name(tmp_path, pack):
    (tmp_path / "box").write_bytes(pack(mbox(HAM, SPAM)))
    assert raws(tmp_path / "box") == [HAM, SPAM]


@given(st.lists(st.lists(st.sampled_from([b"From me\n", b">From me\n", b"\n", b"To: x\n", b"text\n"])), min_size=1))
def test_mboxrd_comes_back_exactly(tmp_path_factory, bodies):
    messages = [b"Subject: x\n\n" + b"".join(lines) for lines in bodies]
    path = tmp_path_factory.getbasetemp() / "round.mbox"
    path.write_bytes(mbox(*messages))
    assert raws(path) == messages


def test_an_unquoted_from_line_in_a_body_does_not_split(tmp_path):
    message = HAM + b"\nFrom now on we meet at 12:30, at\nhttps://meet.example.com/\nBye\n"
    (tmp_path / "box").write_bytes(b"From a Thu Jan  1 00:00:00 2026\n" + message)
    assert raws(tmp_path / "box") == [message]


def test_maildir_with_its_dot_folders_and_without_its_housekeeping(tmp_path):
    box = mailbox.Maildir(tmp_path / "Maildir")
    box.add(HAM)
    box.add_folder("Junk").add(SPAM)
    for name in ("dovecot-uidlist", "dovecot.index.log", "subscriptions", "tmp/unfinished", ".DS_Store"):
        (tmp_path / "Maildir" / name).write_text("not mail")
    assert sorted(raws(tmp_path / "Maildir")) == sorted([HAM, SPAM])


def test_other_mail_programs_folders(tmp_path):
    (tmp_path / "Inbox").write_bytes(mbox(HAM))
    (tmp_path / "courier-note.emlx").write_bytes(b"%d\n%s<plist/>" % (len(HAM), HAM))
    (tmp_path / "loop").symlink_to(tmp_path)
    for name in ("Junk", "Trash", "Inbox.msf", "msgFilterRules.dat"):
        (tmp_path / name).write_bytes(mbox(SPAM))
    assert [message.raw for message in read_labelled([tmp_path], "ham")] == [HAM, HAM]


def test_a_picture_file_is_a_message(tmp_path):
    (tmp_path / "a.jpg").write_bytes(encoded(photo(), "JPEG"))
    assert [picture.width for raw in raws(tmp_path) for picture in parse(raw).pictures] == [320]


@pytest.mark.parametrize(
    "saved", [b"\xef\xbb\xbf" + HAM, HAM.decode().encode("utf-16"), b"\n\n" + HAM], ids=["bom", "utf-16", "gap"]
)
def test_a_message_as_editors_save_it(tmp_path, saved):
    (tmp_path / "a.eml").write_bytes(saved)
    assert raws(tmp_path / "a.eml") == [HAM]


@pytest.mark.parametrize(
    ("data", "cause"),
    [(gzip.compress(HAM)[:40], "ended before"), (b"\xd0\xcf\x11\xe0", "Outlook"), (None, "No such")],
    ids=range(3),
)
def test_an_unreadable_file_is_named_with_its_cause(tmp_path, data, cause):
    if data:
        (tmp_path / "file").write_bytes(data)
    with pytest.raises(SpamlensError, match=f"/file: .*{cause}"):
        raws(tmp_path / "file")
