"""Join spamlens to Sendmail, whose configuration is built from sendmail.mc."""

from collections.abc import Iterator, Mapping
from pathlib import Path

from spamlens.errors import SpamlensError

from ..sockets import parse_socket
from . import service
from .system import Change, command, file_holds, has_systemd, read, with_block

CONFIG = Path("/etc/mail")
SOCKET = "unix:/run/spamlens/spamlens.sock"

_COMMENT = "dnl #"


def filter_line(socket: str) -> str:
    """F=T defers mail while the daemon is down, and R outlasts a slow scan."""
    return f"INPUT_MAIL_FILTER(`spamlens', `S={socket}, F=T, T=S:30s;R:60s;E:5m')dnl\n"


def is_joined() -> bool:
    """By `setup` or by hand."""
    return "`spamlens'" in read(CONFIG / "sendmail.mc")


def install(settings: Mapping[str, object]) -> Iterator[Change]:
    if not (CONFIG / "sendmail.mc").exists():
        raise SpamlensError(f"There is no {CONFIG}/sendmail.mc. Set Sendmail up first.")
    changes = list(service.install({"socket": SOCKET, **settings}))
    yield from changes
    yield from service.start(bool(changes))
    yield from _configure(filter_line(str(parse_socket(service.current_config().socket or SOCKET))))


def remove() -> Iterator[Change]:
    if is_joined():
        yield from _configure("")
        if "`spamlens'" in with_block(read(CONFIG / "sendmail.mc"), "", _COMMENT):
            raise SpamlensError("sendmail.mc has a spamlens filter that `setup` did not write. Take it out first.")


def _configure(block: str) -> Iterator[Change]:
    source = CONFIG / "sendmail.mc"
    if changes := list(file_holds(source, with_block(read(source), block, _COMMENT))):
        yield from changes
        yield command("make", "-C", CONFIG, "sendmail.cf")
        if has_systemd():
            yield command("systemctl", "try-restart", "sendmail")
