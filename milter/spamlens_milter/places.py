"""Default paths: the service's for root and the service user, the XDG ones for everybody else."""

import os
import pwd
from pathlib import Path

SERVICE_USER = "spamlens"
SERVICE_CONFIG = Path("/etc/spamlens/spamlens.yaml")
SERVICE_STATE = Path("/var/lib/spamlens")
HAND_IN = Path("/var/spool/spamlens")
POSTFIX_QUEUE = Path("/var/spool/postfix")


def is_service() -> bool:
    try:
        return os.geteuid() == 0 or pwd.getpwnam(SERVICE_USER).pw_uid == os.geteuid()
    except KeyError:
        return False


def default_state_dir() -> Path:
    return SERVICE_STATE if is_service() else _xdg("XDG_STATE_HOME", ".local/state")


def default_config() -> Path:
    return SERVICE_CONFIG if is_service() else _xdg("XDG_CONFIG_HOME", ".config") / SERVICE_CONFIG.name


def default_socket(state_dir: Path) -> Path:
    """Inside Postfix's queue folder if possible, because Debian's Postfix is chrooted there."""
    if not is_service():
        return state_dir / "spamlens.sock"
    return (POSTFIX_QUEUE if POSTFIX_QUEUE.is_dir() else Path("/run")) / "spamlens" / "spamlens.sock"


def _xdg(variable: str, fallback: str) -> Path:
    return Path(os.environ.get(variable) or Path.home() / fallback) / "spamlens"
