"""Have Dovecot hand in a label when a user moves mail into or out of Junk."""

import re
from collections.abc import Iterator, Mapping
from pathlib import Path

from spamlens.errors import SpamlensError

from . import service
from .system import Change, command, file_holds, file_is_gone, run, succeeds

SCRIPTS = Path("/etc/dovecot/spamlens")
CONFIG = Path("/etc/dovecot/conf.d/95-spamlens.conf")


def install(settings: Mapping[str, object]) -> Iterator[Change]:
    version = run("dovecot", "--version")[:3]
    if version not in ("2.3", "2.4"):
        raise SpamlensError(f"This is Dovecot {version}, and spamlens has scripts for 2.3 and 2.4.")
    if not any(Path("/usr").glob("lib*/dovecot/**/lib*_imap_sieve_plugin.so")):
        raise SpamlensError("Dovecot's Sieve plugin is missing. Install it: apt install dovecot-sieve")
    # Our file sets these outright, and must not switch off what the admin has.
    theirs = "" if CONFIG.exists() else run("doveconf", "-n")
    replaced = "sieve_pipe_bin_dir" + "|imapsieve_mailbox[12]_|sieve_plugins|sieve_global_extensions" * (
        version == "2.3"
    )
    if taken := re.search(replaced, theirs):
        sample = service.FILES.resolve() / "conf/dovecot"
        raise SpamlensError(f"Dovecot already sets {taken[0]}. Merge in the files of {sample} by hand.")
    changes = list(service.install(settings))
    yield from changes
    yield from service.start(bool(changes))
    changes = list(file_holds(SCRIPTS / "spamlens-learn", service.packaged("conf/dovecot/spamlens-learn"), 0o755))
    for name in ("learn-spam.sieve", "learn-ham.sieve"):
        changes += file_holds(SCRIPTS / name, service.packaged(f"conf/dovecot/{name}"))
    changes += file_holds(CONFIG, service.packaged(f"conf/dovecot/dovecot-{version}.conf"))
    yield from changes
    if changes:
        yield command("sievec", SCRIPTS)  # The mail user may not write compiled scripts there.
        yield from _reload()


def remove() -> Iterator[Change]:
    if changes := [*file_is_gone(CONFIG), *file_is_gone(SCRIPTS)]:
        yield from changes
        yield from _reload()


def _reload() -> Iterator[Change]:
    if succeeds("doveadm", "process", "status"):
        yield command("doveadm", "reload")
