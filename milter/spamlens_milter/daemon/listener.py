"""Open the milter socket, and connect libmilter's callbacks to sessions.

This uses pymilter's C module directly. Its Python layer leaves no gap to set the socket's permissions, and
drops every negotiated option when it is asked for macros.
"""

import contextlib
import fcntl
import grp
import os
import socket
import stat
from collections.abc import Callable
from pathlib import Path
from typing import Any

import milter

from spamlens.errors import SpamlensError

from ..log import log
from ..sockets import InetSocket, UnixSocket
from .service import Service
from .session import Session

BACKLOG = 1024
MTA_GROUPS = ("postfix", "smmsp")


def claim(address: UnixSocket | InetSocket) -> None:
    """Make sure that the address is ours to take. libmilter would remove a live daemon's socket."""
    if isinstance(address, InetSocket):
        return
    path = address.path
    try:
        if not path.parent.exists():
            path.parent.mkdir(parents=True)
            path.parent.chmod(0o755)
        # Held until this process ends.
        fcntl.flock(
            os.open(f"{path}.lock", os.O_CREAT | os.O_RDWR | os.O_NOFOLLOW, 0o600), fcntl.LOCK_EX | fcntl.LOCK_NB
        )
    except BlockingIOError:
        raise SpamlensError(f"Another spamlens is serving {address}. Stop it, or name another socket.") from None
    except OSError as error:
        raise SpamlensError(
            f"Cannot create {path}: {error.strerror}. Name a socket in a folder you may write to."
        ) from error
    if path.exists() and not path.is_socket():
        raise SpamlensError(f"{path} exists and is not a socket. Name another path.")
    with socket.socket(socket.AF_UNIX) as probe:
        probe.setblocking(False)
        if probe.connect_ex(str(path)) == 0:
            raise SpamlensError(f"Another program is listening on {address}. Stop it, or name another socket.")


def bind(address: UnixSocket | InetSocket, mode: int) -> socket.socket:
    """A listening socket for one of the daemon's other protocols."""
    claim(address)
    try:
        if isinstance(address, InetSocket):
            family = socket.AF_INET6 if address.family == "inet6" else socket.AF_INET
            return socket.create_server((address.host, address.port), family=family, backlog=BACKLOG)
        address.path.unlink(missing_ok=True)
        listening = socket.create_server(str(address.path), family=socket.AF_UNIX, backlog=BACKLOG)
        address.path.chmod(mode)
    except OSError as error:
        raise SpamlensError(f"Cannot listen on {address}: {os.strerror(error.errno or 0)}.") from error
    return listening


def listen(address: UnixSocket | InetSocket, group: str | None, service: Service) -> None:
    """Open the socket. `milter.main()` then serves it."""
    _register(service)
    milter.setconn(str(address))
    milter.setbacklog(BACKLOG)
    before, umask = _open_sockets(), os.umask(0o117)
    try:
        milter.opensocket(True)
    except milter.error:
        raise SpamlensError(f"Cannot listen on {address}. Is it in use, or not an address of this machine?") from None
    finally:
        os.umask(umask)
    if isinstance(address, UnixSocket):
        _admit_mta(address.path, group)
        return
    # libmilter writes each header apart, so Nagle's algorithm would add 40 ms. Accepted sockets inherit this.
    for descriptor in _open_sockets() - before:
        with socket.socket(fileno=os.dup(descriptor)) as opened:
            if opened.family != socket.AF_UNIX:
                opened.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)


def _register(service: Service) -> None:
    def session(context: Any) -> Session:
        if (existing := context.getpriv()) is None:
            context.setpriv(existing := Session(service, context))
        found: Session = existing
        return found

    def collecting(step: str) -> Callable[..., int]:
        return lambda context, *arguments: session(context).collect(step, *arguments)

    def negotiate(context: Any, options: list[int]) -> int:
        session(context).negotiate(options)
        return int(milter.CONTINUE)

    def close(context: Any) -> int:
        result = session(context).forget()
        context.setpriv(None)
        return result

    # pymilter raises before our code runs if HELO is not UTF-8. Any other policy would then hang the message.
    milter.set_exception_policy(milter.CONTINUE)
    milter.set_flags(milter.ADDHDRS | milter.CHGHDRS)
    milter.set_connect_callback(collecting("connect"))
    milter.set_helo_callback(collecting("hello"))
    milter.set_envfrom_callback(collecting("envfrom"))
    milter.set_envrcpt_callback(collecting("envrcpt"))
    milter.set_header_callback(collecting("header"))
    milter.set_body_callback(collecting("body"))
    milter.set_eom_callback(lambda context: session(context).eom())
    milter.set_abort_callback(lambda context: session(context).forget())
    milter.set_close_callback(close)
    milter.register("spamlens", negotiate=negotiate)


def _admit_mta(path: Path, group: str | None) -> None:
    """Give the socket to the group that was asked for, or else to the mail server's if there is one."""
    for name in [group] if group else MTA_GROUPS:
        try:
            os.chown(path, -1, grp.getgrnam(name).gr_gid)
        except KeyError:
            continue
        except PermissionError:
            if group:
                raise SpamlensError(f"Cannot give {path} to the group {name}. Add this user to that group.") from None
            log.warning("socket_closed_to_mta", remedy=f"add this user to the group {name}, or use an inet socket")
        return


def _open_sockets() -> set[int]:
    found = set()
    for descriptor in map(int, os.listdir("/dev/fd")):
        with contextlib.suppress(OSError):  # One of them was the listing itself.
            if stat.S_ISSOCK(os.fstat(descriptor).st_mode):
                found.add(descriptor)
    return found
