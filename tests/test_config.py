import re
import subprocess
from pathlib import Path

import pytest

from spamlens import SpamlensError
from spamlens_milter import places
from spamlens_milter.config import Config, load_config
from spamlens_milter.sockets import parse_socket

ROOT = Path(__file__).parent.parent


def load(tmp_path, text, encoding="utf-8", **options):
    (tmp_path / "my.yaml").write_text(text, encoding)
    return load_config(tmp_path / "my.yaml", **options)


def test_the_sample_shows_every_setting_with_its_default(tmp_path):
    sample = (ROOT / "conf/spamlens.yaml").read_text()
    assert load(tmp_path, sample) == Config()
    shown = load(tmp_path, re.sub(r"(?m)^#(?=\w)", "", sample))
    assert shown.model_fields_set == set(Config.model_fields)
    assert shown == Config(workers=2, state_dir="/var/lib/spamlens")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("reject_scor: 9", "reject_scor is not a setting. Did you mean reject_score?"),
        ("reject_score: 2", "reject_score cannot be 2: it should be greater than or equal to 5"),
        ("reject_score: yes", "reject_score cannot be True: give a number"),
        ("reject_score: 9,5", "reject_score cannot be '9,5': it should be a valid number"),
        ("workers: many", "workers cannot be 'many': it should be a valid integer"),
        ("on_failure: reject", "it should be 'accept' or 'tempfail'"),
        ("socket: inet:localhost:7357", "here it is inet:7357@localhost"),
        ("socket_group: no-such-group", "there is no such group"),
        ("trusted_networks: [10.0.0.1/8]", "trusted_networks.0 cannot be '10.0.0.1/8'"),
        ("workers: 1\nworkers: 2", "line 2: workers is set twice"),
        ("workers: 1\n\tmodel: x", "line 2"),
        ("socket: unix:spamlens/x.sock", "give the whole path"),
        ("subject_tag: 2027-13-45", "Put it in quotes"),
        ("allow: [example]", "write example like ann@example.com"),
        ("database_url: postgresql://u:a@b@db/x", "with %40 for @"),
        ("workers=2", "with a space after the colon"),
    ],
)
def test_a_wrong_setting_names_file_key_and_remedy(tmp_path, text, message):
    with pytest.raises(SpamlensError, match=f"my.yaml.*{re.escape(message)}"):
        load(tmp_path, text)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_settings_as_people_type_them(tmp_path, encoding):
    config = load(
        tmp_path, "reject_score: '9'\r\nauthserv_ids: mx.test\r\nmodel: mine\r\nworkers: 3\r\n", encoding, workers=5
    )
    assert (config.reject_score, config.authserv_ids, config.model, config.workers) == (
        9,
        ["mx.test"],
        tmp_path / "mine",
        5,
    )


def test_inet_is_on_loopback_unless_told_otherwise():
    assert str(parse_socket("inet:7357")) == "inet:7357@127.0.0.1"
    assert parse_socket("inet:7357@192.0.2.1").for_postfix() == "inet:192.0.2.1:7357"


def test_the_services_default_socket_is_inside_postfixs_chroot(monkeypatch):
    monkeypatch.setattr(places, "is_service", lambda: True)
    monkeypatch.setattr(Path, "is_dir", lambda path: path == places.POSTFIX_QUEUE)
    assert parse_socket(str(places.default_socket(Path("/x")))).for_postfix() == "unix:spamlens/spamlens.sock"


def test_an_ordinary_user_gets_the_xdg_folders(monkeypatch):
    monkeypatch.setattr(places, "is_service", lambda: False)
    monkeypatch.setenv("XDG_STATE_HOME", "/state")
    assert places.default_socket(Config().state_dir) == Path("/state/spamlens/spamlens.sock")


@pytest.mark.parametrize("unit", sorted((ROOT / "systemd").iterdir()), ids=lambda path: path.name)
def test_systemd_accepts_the_unit(unit):
    done = subprocess.run(["systemd-analyze", "verify", unit], capture_output=True, text=True)
    assert done.returncode == 0 and unit.name not in done.stderr, done.stderr
