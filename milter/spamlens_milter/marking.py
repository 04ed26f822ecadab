"""Our marks on a message: the verdict headers and the Subject tag. They are ASCII, and hold no word of the sender's."""

import re
from collections.abc import Iterable

from spamlens.verdict import THRESHOLD, Verdict

from .identity import split_message

MAX_STARS = 50

Headers = tuple[tuple[str, str], ...]

_VERDICT_HEADERS = re.compile(rb"(?im)^x-spam(?:-[^:\n]*)?[ \t]*:.*(?:\n[ \t].*)*\n?")
_SUBJECT = re.compile(rb"(?im)^subject[ \t]*:[ \t]*")


def is_ours(header_name: str) -> bool:
    """Whether an incoming header could be taken for our verdict."""
    name = header_name.lower()
    return name == "x-spam" or name.startswith("x-spam-")


def verdict_headers(verdict: Verdict, required: float = THRESHOLD) -> Headers:
    status = (
        f"{'Yes' if verdict.spam else 'No'}, score={verdict.score + 0.0:.2f} required={required:.2f} "
        f"tests={','.join(verdict.reasons) or 'none'} route={verdict.route} model={verdict.model}"
    )
    flags = (("X-Spam", "Yes"), ("X-Spam-Flag", "YES")) if verdict.spam else ()
    return (*flags, ("X-Spam-Status", status), ("X-Spam-Level", "*" * min(int(verdict.score), MAX_STARS)))


def unscored_headers(why: str) -> Headers:
    return (("X-Spam-Status", f"No, score=0.00 required={THRESHOLD:.2f} tests={why}"),)


def tagged(subject: bytes, tag: str) -> bytes:
    """A Subject's value with the tag in front, once."""
    subject = subject.lstrip(b" \t")
    return subject if subject.startswith(tag.encode()) else tag.encode() + b" " * bool(subject.strip()) + subject


def marked(raw: bytes, headers: Iterable[tuple[str, str]], subject_tag: str = "") -> bytes:
    """A whole message with our headers on top, in place of any that it had, for where no MTA does the editing."""
    end = "\r\n" if raw[: raw.find(b"\n") + 1].endswith(b"\r\n") else "\n"
    first = raw[: raw.find(b"\n") + 1] if raw.startswith(b"From ") else b""  # An mbox separator stays first.
    head, body = split_message(raw[len(first) :])
    head, headers = _VERDICT_HEADERS.sub(b"", head), list(headers)
    if subject_tag and (subject := _SUBJECT.search(head)):
        head = head[: subject.end()] + tagged(head[subject.end() :], subject_tag)
    elif subject_tag:
        headers.append(("Subject", subject_tag))
    return first + "".join(f"{name}: {value}{end}" for name, value in headers).encode() + head + body


def untagged(raw: bytes, tag: str) -> bytes:
    """The message as it arrived, so that the tag is not learned as a word of spam."""
    subject = _SUBJECT.search(split_message(raw)[0]) if tag else None
    return raw[: subject.end()] + raw[subject.end() :].removeprefix(tag.encode()) if subject else raw
