"""What every mail server needs of spamlens: a user, folders, a settings file and the systemd units."""

import re
import sys
from collections.abc import Iterator, Mapping
from pathlib import Path

from spamlens.errors import SpamlensError

from .. import places
from ..config import Config, load_config
from ..places import SERVICE_USER
from .system import (
    FILES,
    Change,
    command,
    file_holds,
    file_is_gone,
    folder_exists,
    has_systemd,
    owned_by,
    read,
    succeeds,
)

UNITS = Path("/etc/systemd/system")
STARTED = ("spamlens.service", "spamlens-nightly.timer")
PROGRAMS = Path(sys.executable).parent
"""Where the `spamlens` command of this installation is."""

_PACKAGED_PROGRAMS = "/opt/spamlens/bin"
_CLOSED_TO_SERVICES = ("/root", "/home", "/tmp", "/var/tmp", "/run/user")


def packaged(name: str) -> str:
    """A file that ships with spamlens, made to call this installation."""
    return (FILES / name).read_text().replace(_PACKAGED_PROGRAMS, str(PROGRAMS))


def check_reachable() -> None:
    for path in (PROGRAMS, Path(sys.executable).resolve(), FILES.resolve()):
        if any(path.is_relative_to(closed) for closed in _CLOSED_TO_SERVICES):
            raise SpamlensError(
                f"The service would not be allowed to read {path}. In the spamlens folder, run as root:\n"
                "  /usr/bin/python3 -m venv /opt/spamlens && /opt/spamlens/bin/pip install .\n"
                "and then use /opt/spamlens/bin/spamlens."
            )


def install(settings: Mapping[str, object]) -> Iterator[Change]:
    """`settings` are added to the settings file, unless the admin has set them and not asked for this."""
    if not succeeds("id", SERVICE_USER):
        home = ["--home-dir", str(places.SERVICE_STATE), "--no-create-home", "--shell", "/usr/sbin/nologin"]
        yield command("useradd", "--system", "--user-group", *home, SERVICE_USER)
    for folder in (places.SERVICE_STATE, places.default_socket(places.SERVICE_STATE).parent):
        yield from owned_by(folder, SERVICE_USER)
    yield from folder_exists(places.SERVICE_STATE, SERVICE_USER, SERVICE_USER, 0o700)
    yield from folder_exists(places.HAND_IN, SERVICE_USER, SERVICE_USER, 0o3733)
    path = places.SERVICE_CONFIG
    text = read(path) or packaged("conf/spamlens.yaml")
    for key, value in settings.items():
        current = getattr(current_config(), key)
        if current != value and (key == "quarantine_score" or current == getattr(Config(), key)):
            text, replaced = re.subn(
                rf"(?m)^#?{key}:.*", f"{key}: {value}", re.sub(rf"(?m)^{key}:.*\n", "", text), count=1
            )
            text += "" if replaced else f"\n{key}: {value}\n"
    is_new = not path.exists()
    yield from file_holds(path, text, 0o640)  # It may come to hold a database password.
    if is_new:
        yield command("chgrp", SERVICE_USER, path)
    for unit in sorted((FILES / "systemd").iterdir()):
        yield from file_holds(UNITS / unit.name, packaged(f"systemd/{unit.name}"))


def start(changed: bool) -> Iterator[Change]:
    """Before the mail server is pointed at it, so that no mail is deferred meanwhile."""
    if has_systemd() and (changed or not all(succeeds("systemctl", "is-active", unit) for unit in STARTED)):
        yield command("systemctl", "daemon-reload")
        yield command("systemctl", "enable", *STARTED)
        yield command("systemctl", "restart", *STARTED)


def remove() -> Iterator[Change]:
    """The user, the settings and the stored mail stay."""
    if has_systemd() and (UNITS / STARTED[0]).exists():
        yield command("systemctl", "disable", "--now", *STARTED)
    for unit in sorted((FILES / "systemd").iterdir()):
        yield from file_is_gone(UNITS / unit.name)


def current_config() -> Config:
    path = places.SERVICE_CONFIG
    return load_config(path) if path.exists() else Config()
