"""The checks of `spamlens doctor`. Each returns what it found, or raises SpamlensError with the remedy."""

import os
import pwd
import re
import smtplib
import socket
import stat
from pathlib import Path

from spamlens import SpamlensError
from spamlens.classifier import GTUBE, Classifier

from ..client import scan
from ..config import Config
from ..sockets import UnixSocket
from ..state import linked_model
from ..store import upkeep
from ..store.database import DATABASE_FILE, open_store
from . import postfix
from .system import read

_HAM = b"From: doctor@localhost\nSubject: Lunch\n\nShall we have lunch together on Thursday?\n"


def settings(config: Config) -> str:
    if config.allow_is_idle:
        raise SpamlensError(
            "`allow` lists senders, who count only once verified. Set authserv_ids or allow_unverified."
        )
    return ", ".join(f"{name} {getattr(config, name) or 'off'}" for name in config.SCORES)


def model(config: Config) -> str:
    if linked_model(config.state_dir) and not config.model_in_use():
        raise SpamlensError("The site layer belongs to an earlier release's model. Run `spamlens retrain`.")
    return Classifier(config.model_in_use()).version


def store(config: Config) -> str:
    if not (config.uses_store or (config.state_dir / DATABASE_FILE).exists()):
        return "not in use"
    with open_store(config.state_dir, config.database_url, busy_seconds=5) as opened:
        with opened.writing():
            pass
        totals = upkeep.totals(opened)
    if totals["quarantine_bytes"] > 0.95 * (config.quarantine_max_mib << 20) and not totals["copy"]:
        raise SpamlensError("The quarantine is nearly full. Review it, or raise quarantine_max_mib.")
    return f"{totals['held']} held, {totals['ham_labels'] + totals['spam_labels']} labels"


def daemon(config: Config) -> str:
    """Two test messages, over the milter protocol. They are for postmaster, so neither is held."""
    try:
        ham, test = (scan(str(config.address), raw, to=b"postmaster") for raw in (_HAM, f"\n{GTUBE}\n".encode()))
    except OSError as error:
        remedy = "Run this as root" if isinstance(error, PermissionError) else "Start it: systemctl start spamlens"
        raise SpamlensError(f"Nothing answers at {config.address} ({error.strerror or error}). {remedy}") from error
    if "route=" not in ham.status or not test.reply.startswith("550"):
        answer = ham.reply or ham.status or "no verdict"
        raise SpamlensError(f"A test message was not scored ({answer}). See why: journalctl -u spamlens")
    return f"{config.address} scores a test message, and refuses GTUBE"


def release_path(config: Config) -> str:
    """As far as MAIL: nothing is sent."""
    if not config.holds_mail:
        return "not in use"
    try:
        with smtplib.SMTP(*config.release_address, local_hostname=socket.gethostname(), timeout=10) as smtp:
            smtp.ehlo()
            code, text = smtp.mail("")
    except OSError as error:
        raise SpamlensError(
            f"No mail server at {config.release_via} ({error}). Start it, or set release_via."
        ) from error
    if code != 250:
        raise SpamlensError(f"{config.release_via} answers {code} {text.decode('utf-8', 'replace')}. See its log.")
    return f"{config.release_via} takes mail"


def mail_server(config: Config, folder: Path | None) -> str:
    for each in [folder] if folder else (postfix.CONFIG, Path("/etc/mail")):
        if (each / "main.cf").exists():
            return _postfix(config, each)
        if (each / "sendmail.cf").exists():
            return _sendmail(config, each)
    if config.spamd_socket:
        return "none; spamd clients only"
    raise SpamlensError("Found neither Postfix's main.cf nor sendmail.cf. Name their folder with --mta-config.")


def _postfix(config: Config, folder: Path) -> str:
    address, queue = config.address, Path(postfix.setting("queue_directory", folder))
    entries, ours = postfix.milters(folder), address.for_postfix()
    if isinstance(address, UnixSocket) and address.path.is_relative_to(queue):
        ours = f"unix:{address.path.relative_to(queue)}"
    places = [at for at, entry in enumerate(entries) if postfix.endpoint(entry) in (ours, str(address))]
    if not places:
        raise SpamlensError(f"smtpd_milters does not list {ours}. Run `spamlens setup postfix`.")
    entry, later = entries[places[0]], " ".join(entries[places[0] + 1 :])
    if re.search(r"dkim|dmarc|:889[13]\b", later):
        raise SpamlensError(f"In smtpd_milters, spamlens comes before {later}. Move it to the end.")
    own_action = re.search(r"default_action\s*=\s*(\w+)", entry)
    if (action := own_action[1] if own_action else postfix.setting("milter_default_action", folder)) in (
        "accept",
        "reject",
    ):
        raise SpamlensError(
            f"While spamlens is down, Postfix would {action} all mail. Write {{ {ours}, default_action=tempfail }}."
        )
    if postfix.setting("smtpd_proxy_filter", folder):
        raise SpamlensError("With smtpd_proxy_filter, milters never see a message. Use content_filter instead.")
    if isinstance(address, UnixSocket):
        if postfix.is_chrooted(folder) and postfix.endpoint(entry).startswith("unix:/"):
            raise SpamlensError(
                f"smtpd is chrooted to {queue}. Put the socket there and name it relatively, or use inet."
            )
        _check_access(address.path, postfix.setting("mail_owner", folder))
    return f"Postfix calls {ours}"


def _check_access(path: Path, user: str) -> None:
    account = pwd.getpwnam(user)
    groups = os.getgrouplist(user, account.pw_gid)
    for each, needed in ((path.parent, stat.S_IXOTH), (path, stat.S_IWOTH)):
        if each.exists():
            status = each.stat()
            shift = 6 if status.st_uid == account.pw_uid else 3 if status.st_gid in groups else 0
            if not status.st_mode >> shift & needed:
                raise SpamlensError(
                    f"The user {user} may not use {each}. Run `spamlens setup postfix`, or set socket_group."
                )


def _sendmail(config: Config, folder: Path) -> str:
    text, place = read(folder / "sendmail.cf"), re.escape(str(config.address).partition(":")[2])
    found = re.search(rf"(?m)^X(\w+),.*S=\w+:{place}\b.*", text)
    if not (found and re.search(rf"(?m)^O InputMailFilters=.*\b{found[1]}\b", text)):
        raise SpamlensError(f"sendmail.cf has no input filter at {config.address}. Run `spamlens setup sendmail`.")
    if not re.search(r"F=[T4]", found[0]):
        raise SpamlensError("While spamlens is down, Sendmail would not defer mail. Give the filter F=T.")
    return f"Sendmail calls {config.address}"
