"""The quarantine, its commands and its limits."""

import os
import stat
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from samples import HAM, SPAM, junk_mail
from servers import Mailbox, crlf, free_port, json_lines, spamlens
from spamlens import SpamlensError
from spamlens_milter import release_mark, review
from spamlens_milter.config import Config
from spamlens_milter.store import labels, quarantine, upkeep
from spamlens_milter.store.database import StoreError, open_store
from stocking import hold, states, taught, teach


@pytest.fixture
def config(state, mailbox):
    yield Config(state_dir=state, release_via=f"127.0.0.1:{mailbox.port}")
    mailbox.refusing.clear()
    assert mailbox.received.empty()


@pytest.fixture
def command(state):
    return lambda *arguments: spamlens("quarantine", *arguments, "--state-dir", state)


def test_the_state_folder_is_private(tmp_path):
    tmp_path.chmod(0o755)
    with open_store(tmp_path) as store:
        hold(store)
        assert all(not path.stat().st_mode & 0o077 for path in [tmp_path, *tmp_path.iterdir()])


def test_list_filters(store, command):
    first = hold(store, sender="Ann@shop.example", subject="ÉTÉ 100%", score=6)
    second = hold(store, to=("bob@example.org", "eve@example.org"), subject="\x1b[2J100 x", score=12)
    copy = hold(store, state="copy")
    for filters, expected in [
        ([], [second, first]),
        (["--state", "any"], [copy, second, first]),
        (["--sender", "ann@SHOP"], [first]),
        (["--recipient", "eve@"], [second]),
        (["--subject", "été"], [first]),
        (["--subject", "100%"], [first]),
        (["--subject", "' OR 1=1 --"], []),
        (["--min-score", 7], [second]),
        (["--max-score", 7, "--since", "1h"], [first]),
        (["--before", "2020-01-31"], []),
        (["--limit", 1], [second]),
    ]:
        assert [entry["id"] for entry in json_lines(command("list", "--json", *filters))] == expected, filters
    assert "\x1b" not in command("list").stdout + command("show", second).stdout
    assert "neither an age" in command("list", "--since", "01/02/2027").stderr


def test_show_and_export_give_the_exact_bytes_under_a_received_line(store, command, tmp_path):
    entry = hold(store)
    assert json_lines(command("show", entry, "--json"))[0]["text"].startswith("Dear customer")
    assert command("export", "--out", tmp_path / "out").returncode == 0
    exported = (tmp_path / "out" / f"{entry}.eml").read_bytes()
    assert exported == command("show", entry, "--raw").stdout.encode()
    assert exported.startswith(b"Received: from relay??X-Evil:?1 (relay.example.net [192.0.2.7])\r\n\tby ")
    assert exported.split(b"\r\n", 3)[3] == crlf(SPAM)


def test_only_a_review_makes_a_label(store, command):
    confirmed, deleted, copy = hold(store), hold(store, junk_mail(1)), hold(store, HAM, "copy")
    assert taught(store) == []
    for unsafe in (["delete"], ["delete", "--sender", ""], ["delete", "nosuchid"], ["confirm", "--ham", confirmed]):
        assert command(*unsafe).returncode == 2
    for arguments in (["confirm", confirmed], ["confirm", "--ham", copy], ["delete", deleted]):
        assert command(*arguments).returncode == 0
    assert states(store) == {confirmed: "confirmed", copy: "copy"} and taught(store) == [(False, ""), (True, "")]


def test_release_delivers_whole_and_once_when_admins_act_together(store, config, mailbox):
    body = b"\n\n.\n..two\n.three\n\xe4\n"
    entry = hold(
        store,
        b"X-Spam-Flag: YES\nx-spam:\n Yes\nSubject: dots" + body,
        to=('"a b"@example.org', "c@example.org"),
        sender="",
    )

    def release(_):
        with open_store(config.state_dir) as own:
            try:
                return bool(review.release(own, config, entry))
            except SpamlensError:
                return False

    with ThreadPoolExecutor(6) as pool:
        assert sum(pool.map(release, range(6))) == 1
    received = mailbox.received.get(timeout=5)
    assert (received.mail_from, received.rcpt_tos) == ("<>", ['"a b"@example.org', "c@example.org"])
    assert received.content.endswith(crlf(b"\nSubject: dots" + body))
    assert b"YES" not in received.content and b"Yes" not in received.content
    assert states(store) == {entry: "released"} and taught(store) == [(False, "")]


def test_a_message_is_kept_until_every_recipient_is_taken(store, config, mailbox):
    entry = hold(store, to=("a@example.org", "b@example.org"))
    with pytest.raises(SpamlensError, match="still held for 2 of 2.*release_via"):
        review.release(store, config.model_copy(update={"release_via": f"127.0.0.1:{free_port()}"}), entry)
    mailbox.refusing.add("b@example.org")
    with pytest.raises(SpamlensError, match="still held for 1 of 2 recipients. b@example.org: 450"):
        review.release(store, config, entry)
    mailbox.refusing.clear()
    assert states(store) == {entry: "held"} and review.release(store, config, entry) == ["b@example.org"]
    assert [mailbox.received.get(timeout=5).rcpt_tos for _ in range(2)] == [["a@example.org"], ["b@example.org"]]


def test_a_release_that_is_cut_off_shows_as_uncertain(store, config, mailbox):
    class HangsUp(Mailbox):
        async def handle_DATA(self, server, _session, _envelope):
            server.transport.abort()
            return "250 Never heard"

    entry, rude = hold(store), HangsUp()
    with pytest.raises(SpamlensError, match="did not answer"):
        review.release(store, config.model_copy(update={"release_via": f"127.0.0.1:{rude.port}"}), entry)
    rude.controller.stop()
    assert states(store) == {entry: "uncertain"}
    with pytest.raises(SpamlensError, match="--force"):
        review.release(store, config, entry)
    review.release(store, config, entry, force=True)
    assert mailbox.next().endswith(crlf(SPAM))


def test_a_copy_cannot_be_released_even_after_a_label(store, config):
    copy = hold(store, state="copy")
    review.confirm(store, copy)
    with pytest.raises(SpamlensError, match="is a copy"):
        review.release(store, config, copy, force=True)


def test_the_mark_holds_only_for_its_body_recipients_key_and_time(store, state, tmp_path, monkeypatch):
    mark = release_mark.make_mark(state, SPAM, ["Kim@example.org"]).encode()
    assert release_mark.is_valid(b" " + mark, state, b"Received: x\r\n" + crlf(SPAM), ["kim@example.org"])
    assert not release_mark.is_valid(mark, state, SPAM + b"more", ["kim@example.org"])
    assert not release_mark.is_valid(mark, state, SPAM, ["kim@example.org", "bob@example.org"])
    assert not release_mark.is_valid(mark, tmp_path, SPAM, ["kim@example.org"])
    assert not any(release_mark.is_valid(bad, state, SPAM, ["kim@example.org"]) for bad in (b"", b"\xff", b"9" * 9000))
    later = time.time() + 1000
    monkeypatch.setattr(time, "time", lambda: later)
    assert not release_mark.is_valid(mark, state, SPAM, ["kim@example.org"])


def test_a_full_store_drops_copies_first_and_never_held_mail(store):
    limit = 3 * len(crlf(SPAM))
    held, reviewed, _ = hold(store), hold(store), hold(store, state="copy")
    review.confirm(store, reviewed)
    second = hold(store, limit=limit)
    assert set(states(store)) == {held, reviewed, second}
    with pytest.raises(StoreError, match="full"):
        hold(store, state="copy", limit=limit)
    third = hold(store, limit=limit)
    with pytest.raises(StoreError, match="full"):
        hold(store, limit=limit)
    assert set(states(store)) == {held, second, third}


def test_purge_goes_by_age_and_size(store, state, monkeypatch):
    earlier = time.time() - 31 * 86400
    with monkeypatch.context() as past:
        past.setattr(time, "time", lambda: earlier)
        hold(store)
        teach(store, True, [SPAM])
    large = [b"Subject: %d\n\n" % n + os.urandom(700_000) for n in range(2)]
    young = {hold(store, raw) for raw in large}
    teach(store, False, large)
    assert upkeep.purge(store, Config(state_dir=state, quarantine_max_mib=1)) == {
        "messages": 1,
        "labels": 0,
        "models": 0,
    }
    assert set(states(store)) == young
    assert upkeep.purge(store, Config(state_dir=state, labels_days=30))["labels"] == 1
    assert upkeep.purge(store, Config(state_dir=state, labels_max_mib=1))["labels"] == 1
    assert [raw for _, raw in labels.messages(store, labels.in_force(store))] == large[1:]


def test_a_backup_restores_beside_newer_mail(store, state, tmp_path):
    old = hold(store)
    teach(store, False, [HAM])
    assert spamlens("store", "backup", tmp_path / "backup", "--state-dir", state).returncode == 0
    assert stat.S_IMODE((tmp_path / "backup").stat().st_mode) == 0o600
    with open_store(tmp_path / "new") as new:
        newer = hold(new, junk_mail(1))
        for _ in range(2):
            assert spamlens("store", "restore", tmp_path / "backup", "--state-dir", tmp_path / "new").returncode == 0
        assert set(states(new)) == {old, newer} and taught(new) == [(False, "")]
        with new.reading() as connection:
            assert quarantine.read(connection, old)[1].endswith(crlf(SPAM))
    (tmp_path / "junk").write_text("not a database" * 100)
    assert "not a database" in spamlens("store", "restore", tmp_path / "junk", "--state-dir", state).stderr


def test_erasing_an_address_leaves_no_trace_and_loses_no_one_elses_mail(store, state):
    gone, raw = "zed.quill@example.com", junk_mail(1)
    hold(store, raw, sender=gone.upper())
    review.confirm(store, hold(store, junk_mail(2), to=(gone,)))
    shared, namesake = hold(store, raw, to=(gone, "kim@example.org")), hold(store, raw, sender="x" + gone[:-1] + "op")
    teach(
        store, False, [HAM + gone.encode(), b"Content-Transfer-Encoding: base64\n\nemVkLnF1aWxsQGV4YW1wbGUuY29t", HAM]
    )
    teach(store, True, [SPAM], giver=gone)
    counts = json_lines(spamlens("store", "erase", gone, "--json", "--state-dir", state))[0]
    assert counts == {"messages": 2, "kept_for_others": 1, "labels": 4, "models": 0}
    assert set(states(store)) == {shared, namesake} and taught(store) == [(False, "")]
    assert not any(gone.encode() in path.read_bytes().lower() for path in state.iterdir())
