"""The state folder: private, owned by whoever runs the daemon, and with a link to the active model."""

import contextlib
import os
import stat
from pathlib import Path

from spamlens.errors import SpamlensError
from spamlens.folder import base_folder

MODELS = "models"
ACTIVE = "active"


def make_state_dir(folder: Path) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True, mode=0o700)
        if stat.S_IMODE(mode := folder.stat().st_mode) & 0o077 and not mode & stat.S_ISVTX:
            folder.chmod(0o700)
    except OSError as error:
        remedy = "Run this as root or as the folder's owner, or name another with --state-dir."
        raise SpamlensError(f"Cannot use the state folder {folder}: {error.strerror}. {remedy}") from error


def give_to_owner(path: Path) -> None:
    """When root makes something in the service user's folder, the service must still be able to use it."""
    if os.geteuid() == 0:
        owner = path.parent.stat()
        for each in [*(path.iterdir() if path.is_dir() and not path.is_symlink() else ()), path]:
            os.chown(each, owner.st_uid, owner.st_gid, follow_symlinks=False)


def linked_model(state_dir: Path) -> Path | None:
    """The folder that was last activated, unless that is the shipped model."""
    with contextlib.suppress(FileNotFoundError, NotADirectoryError):
        return state_dir / os.readlink(state_dir / ACTIVE)
    return None


def active_model(state_dir: Path) -> Path | None:
    """The folder to score with, or None for the shipped model. An upgrade outdates a site layer."""
    folder = linked_model(state_dir)
    return None if folder is None or base_folder(folder) is None else folder


def link_model(state_dir: Path, version: str | None) -> None:
    """Change the active model in one step. A running daemon notices within a second."""
    link = state_dir / ACTIVE
    if version is None:
        link.unlink(missing_ok=True)
        return
    fresh = state_dir / f"{ACTIVE}.{os.getpid()}"
    fresh.symlink_to(Path(MODELS) / version)
    fresh.replace(link)
