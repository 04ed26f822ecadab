"""`spamlens setup`."""

import os
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator

from spamlens import SpamlensError

from .. import places
from ..config import Config
from ..installing import dovecot, postfix, sendmail, service
from ..installing.system import Change, has_systemd
from ..settings_file import checked
from ..terminal import printable

SUGGESTED_QUARANTINE = 8.0
_TARGETS = {"postfix": postfix, "sendmail": sendmail, "dovecot": dovecot}


def setup(parser: ArgumentParser) -> None:
    """Install the service and join it to a mail server.

    It only shows what it would change, until --apply is given.
    """
    parser.add_argument("target", choices=list(_TARGETS))
    parser.add_argument("--apply", action="store_true", help="make the changes")
    parser.add_argument("--undo", action="store_true", help="take spamlens out again; settings and stored mail stay")
    about = f"also turn the quarantine on, from this score ({SUGGESTED_QUARANTINE:g})"
    parser.add_argument("--quarantine", type=float, nargs="?", const=SUGGESTED_QUARANTINE, metavar="SCORE", help=about)
    parser.set_defaults(run=_run)


def _run(options: Namespace) -> int:
    if os.geteuid() != 0:
        raise SpamlensError("Run this as root: it reads and changes the mail server's files.")
    os.umask(0o022)
    changes = list(_removal(options.target) if options.undo else _TARGETS[options.target].install(_settings(options)))
    if changes and options.apply and not options.undo:
        service.check_reachable()
    for number, change in enumerate(changes):
        print("\n".join(map(printable, change.description.expandtabs().split("\n"))), flush=True)
        try:
            if options.apply:
                change.make()
        except (SpamlensError, OSError) as error:
            for made in reversed(changes[:number]):
                made.revert()
            raise SpamlensError(
                f"{error}\nThe files written above have been put back. Mend this, and run it again."
            ) from error
    if not changes:
        print("Nothing to change.")
    elif not options.apply:
        print("\nNothing has been changed. Add --apply to do this.")
    elif not options.undo:
        start = "" if has_systemd() else f"There is no systemd here: start `spamlens serve` as {places.SERVICE_USER}. "
        print(f"\nDone. {start}Check it with: {service.PROGRAMS}/spamlens doctor")
    if not (options.undo or options.target == "dovecot" or options.quarantine or service.current_config().holds_mail):
        print("Spam is tagged and delivered. Add --quarantine to hold the clearest spam for review instead.")
    return 0


def _settings(options: Namespace) -> dict[str, object]:
    is_first = not places.SERVICE_CONFIG.exists() and options.target != "dovecot"
    if options.quarantine is None and options.apply and is_first and sys.stdin.isatty():
        answer = input(f"Hold mail that scores {SUGGESTED_QUARANTINE:g} or more in a quarantine, for review? [y/N] ")
        options.quarantine = SUGGESTED_QUARANTINE if answer.strip().lower() in ("y", "yes") else None
    if options.quarantine is None:
        return {}
    wanted = {"quarantine_score": options.quarantine}
    checked(service.current_config().model_dump(exclude_unset=True) | wanted, Config, "--quarantine")
    return dict(wanted)


def _removal(target: str) -> Iterator[Change]:
    """The mail server lets go first. The service goes when nothing else uses it."""
    yield from _TARGETS[target].remove()
    users = {"postfix": postfix.is_joined(), "sendmail": sendmail.is_joined(), "dovecot": dovecot.CONFIG.exists()}
    if not (service.current_config().spamd_socket or any(joined for name, joined in users.items() if name != target)):
        yield from service.remove()
