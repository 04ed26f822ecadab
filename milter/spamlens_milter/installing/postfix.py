"""Join spamlens to Postfix, and read how Postfix is set up."""

import re
from collections.abc import Iterator, Mapping
from pathlib import Path

from spamlens.errors import SpamlensError

from .. import places
from ..sockets import UnixSocket, parse_socket
from . import service
from .system import Change, command, file_holds, folder_exists, read, run, succeeds, with_block

CONFIG = Path("/etc/postfix")
RELEASE_PORT = "127.0.0.1:7358"
SOCKET = UnixSocket(places.POSTFIX_QUEUE / "spamlens" / "spamlens.sock")

# Released mail has passed every other check once. Only our milter sees it again, to take its mark off.
_RELEASE_SERVICE = """{port} inet n - {chroot} - - smtpd
  -o syslog_name=postfix/spamlens-release
  -o smtpd_milters={milter}
  -o mynetworks=127.0.0.0/8
  -o smtpd_relay_restrictions=permit_mynetworks,reject
  -o smtpd_client_restrictions= -o smtpd_helo_restrictions= -o smtpd_sender_restrictions=
  -o smtpd_recipient_restrictions= -o smtpd_data_restrictions= -o smtpd_end_of_data_restrictions=
  -o smtpd_tls_security_level=none -o smtpd_upstream_proxy_protocol= -o smtpd_proxy_filter=
"""
_SHARED = re.compile(r"\$\{?smtpd_milters\}?")
_MILTER = re.compile(r"\{(?:\$\{[^}]*\}|[^}])*\}|(?:\$\{[^}]*\}|[^\s,{])+")


def setting(name: str, folder: Path = CONFIG, expanded: bool = True) -> str:
    return run("postconf", "-c", folder, "-xh" if expanded else "-h", name).strip()


def milters(folder: Path = CONFIG, expanded: bool = True) -> list[str]:
    return _MILTER.findall(setting("smtpd_milters", folder, expanded))


def endpoint(milter: str) -> str:
    """The socket of an entry in smtpd_milters."""
    return re.split(r"[\s,]", milter.strip("{} "))[0].replace("local:", "unix:").replace(":localhost:", ":127.0.0.1:")


def is_chrooted(folder: Path = CONFIG) -> bool:
    return bool(re.search(r"(?m)^[^#\s]\S*\s+\S+\s+\S+\s+\S+\s+y\s.*\bsmtpd\b", read(folder / "master.cf")))


def is_joined() -> bool:
    """By `setup` or by hand."""
    return (CONFIG / "main.cf").exists() and not _our_endpoints().isdisjoint(map(endpoint, milters()))


def install(settings: Mapping[str, object]) -> Iterator[Change]:
    if not (CONFIG / "main.cf").exists():
        raise SpamlensError(f"There is no {CONFIG}/main.cf. Set Postfix up first: dpkg-reconfigure postfix")
    ours = _our_endpoint()
    if ours.startswith("unix:/") and is_chrooted():
        raise SpamlensError(f"Postfix is chrooted, and cannot reach {ours}. Remove the setting `socket`, or use inet.")
    if _SHARED.search(local := setting("non_smtpd_milters", expanded=False)) and not is_joined():
        # Or mail from cron and other local programs would be scored too.
        pinned = _SHARED.sub(lambda _: setting("smtpd_milters", expanded=False), local)
        yield command("postconf", "-e", f"non_smtpd_milters = {pinned}")
    changes = list(service.install({"release_via": RELEASE_PORT, **settings}))
    if ours == SOCKET.for_postfix():
        changes += folder_exists(SOCKET.path.parent, places.SERVICE_USER, "postfix", 0o2750)
    yield from changes
    yield from service.start(bool(changes))
    # After all others, so that OpenDKIM's and OpenDMARC's results are there to be read.
    entry = [] if ours in map(endpoint, milters()) else [f"{{ {ours}, default_action=tempfail }}"]
    release = _RELEASE_SERVICE.format(port=RELEASE_PORT, milter=ours, chroot="y" if is_chrooted() else "n")
    yield from _configure([*_without(_our_endpoints() - {ours}), *entry], release)


def remove() -> Iterator[Change]:
    if (CONFIG / "main.cf").exists():
        yield from _configure(_without(_our_endpoints()), "")


def _our_endpoint() -> str:
    return parse_socket(service.current_config().socket or str(SOCKET)).for_postfix()


def _our_endpoints() -> set[str]:
    """With the one that the last run wrote, since the setting may have changed."""
    block = read(CONFIG / "master.cf").partition("spamlens: begin")[2]
    return {_our_endpoint(), *re.findall(r"-o smtpd_milters=(\S+)", block)[:1]}


def _without(endpoints: set[str]) -> list[str]:
    return [each for each in milters(expanded=False) if endpoint(each) not in endpoints]


def _configure(wanted: list[str], release_service: str) -> Iterator[Change]:
    changes = list(file_holds(CONFIG / "master.cf", with_block(read(CONFIG / "master.cf"), release_service)))
    if wanted != milters(expanded=False):
        edit = ["-e", f"smtpd_milters = {', '.join(wanted)}"] if wanted else ["-X", "smtpd_milters"]
        changes.append(command("postconf", *edit))
    yield from changes
    if changes and succeeds("postfix", "status"):
        yield command("postfix", "reload")
