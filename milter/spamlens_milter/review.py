"""What an admin does with a quarantined message: release it to its recipients, or confirm what it is.

A release is written down as uncertain before the MTA hears of it, and settled afterwards. So a second admin
cannot start it again, and a crash in between shows.
"""

import contextlib
import smtplib
import socket
from typing import NamedTuple

from spamlens.errors import SpamlensError

from . import policy, release_mark
from .config import Config
from .marking import marked
from .store import labels, quarantine
from .store.database import Store
from .store.quarantine import CONFIRMED, COPY, HELD, RELEASED, UNCERTAIN, Entry

SMTP_SECONDS = 120

_NOT_RELEASABLE = {
    COPY: "is a copy of mail that was delivered",
    RELEASED: "has been released already",
    UNCERTAIN: "is being released, or a release was cut off. If the mail log shows no delivery, use --force",
}


class _Handover(NamedTuple):
    refused: dict[str, str]
    """The recipients that the MTA did not take, each with the reason."""
    certain: bool = True


def release(store: Store, config: Config, entry_id: str, force: bool = False) -> list[str]:
    """Deliver a message, label it ham, and return the recipients. Raises SpamlensError unless all were taken."""
    with store.writing() as connection:
        entry, raw = quarantine.read(connection, entry_id)
        state = entry["state"]
        if state in _NOT_RELEASABLE and not (force and state == UNCERTAIN):
            raise SpamlensError(f"{entry_id} {_NOT_RELEASABLE[state]}.")
        quarantine.change(connection, entry_id, state=UNCERTAIN, label="ham")
        labels.record(connection, _as_example(entry, raw), spam=False)
    recipients = quarantine.addresses(entry["undelivered"])
    refused, certain = _hand_over(config, entry["sender"], recipients, raw)
    if not certain:
        raise SpamlensError(
            f"{entry_id}: the mail server did not answer at the end. Its log shows if it took the message."
        )
    with store.writing() as connection:
        quarantine.change(connection, entry_id, state=HELD if refused else RELEASED, undelivered="\n".join(refused))
    if refused:
        reasons = "; ".join(f"{recipient}: {why}" for recipient, why in refused.items())
        raise SpamlensError(f"{entry_id} is still held for {len(refused)} of {len(recipients)} recipients. {reasons}")
    return recipients


def confirm(store: Store, entry_id: str, spam: bool = True) -> None:
    """Label a message. Held mail that is confirmed as spam is no longer owed to anyone."""
    with store.writing() as connection:
        entry, raw = quarantine.read(connection, entry_id)
        if not spam and entry["state"] in (HELD, CONFIRMED):
            raise SpamlensError(f"{entry_id} has not been delivered. Release it, which also labels it ham.")
        labels.record(connection, _as_example(entry, raw), spam)
        state = CONFIRMED if entry["state"] == HELD else entry["state"]
        quarantine.change(connection, entry_id, state=state, label="spam" if spam else "ham")


def _as_example(entry: Entry, raw: bytes) -> bytes:
    """With the envelope on top, so that erasing an address finds the example."""
    return f"X-Envelope: {' '.join([entry['sender'], *entry['recipients'].split()])}\r\n".encode() + raw


def _hand_over(config: Config, sender: str, recipients: list[str], raw: bytes) -> _Handover:
    smtp, refused, sending = smtplib.SMTP(local_hostname=socket.gethostname(), timeout=SMTP_SECONDS), {}, False
    smtp.command_encoding = "utf-8"
    try:
        _expect(smtp.connect(*config.release_address))
        _expect(smtp.ehlo())
        options = " BODY=8BITMIME" * (not raw.isascii() and smtp.has_extn("8bitmime"))
        options += " SMTPUTF8" * (not (sender + "".join(recipients)).isascii() and smtp.has_extn("smtputf8"))
        # Addresses go back exactly as they came, which smtplib's own methods do not promise.
        _expect(smtp.docmd("MAIL", f"FROM:<{sender}>{options}"))
        for recipient in recipients:
            code, text = smtp.docmd("RCPT", f"TO:<{recipient}>")
            if code >= 300:
                refused[recipient] = _reply(code, text)
        if taken := [recipient for recipient in recipients if recipient not in refused]:
            # It carries our verdict too, in case it re-enters by a port without milters.
            mark = release_mark.HEADER, release_mark.make_mark(config.state_dir, raw, taken)
            message, sending = marked(raw, [mark, *policy.RELEASED.headers]), True
            _expect(smtp.data(message))
        return _Handover(refused)
    except smtplib.SMTPResponseException as error:
        return _Handover(dict.fromkeys(recipients, _reply(error.smtp_code, error.smtp_error)) | refused)
    except (OSError, ValueError) as error:
        why = f"no delivery through {config.release_via} ({error}); check the setting release_via"
        return _Handover(dict.fromkeys(recipients, why), certain=not sending)
    finally:
        with contextlib.suppress(OSError):
            smtp.quit()
        smtp.close()


def _expect(reply: tuple[int, bytes]) -> None:
    if reply[0] < 0:
        raise ConnectionError("not an SMTP reply")
    if reply[0] >= 300:
        raise smtplib.SMTPResponseException(*reply)


def _reply(code: int, text: bytes | str) -> str:
    return f"{code} {text.decode('utf-8', 'replace') if isinstance(text, bytes) else text}"
