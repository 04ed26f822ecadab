"""A worker process: it holds the model, and scores one message at a time for the front.

It is the only process that decodes hostile files, so it has no network, store or secret, gives up root, and can
be killed at any moment. Its answers are JSON: the front must be able to distrust them.
"""

import contextlib
import gc
import importlib
import json
import os
import pkgutil
import pwd
import resource
import sys
from multiprocessing.connection import Connection

FULL, PLAIN = b"F", b"P"
"""The first byte of a request. The message follows."""

MAX_MEMORY = 900 << 20
"""Bytes of data that a worker may allocate. Beyond it a scan fails, instead of the machine swapping."""


def main(channel: Connection) -> None:
    gc.disable()  # Until all is loaded, it would only slow the start.
    from spamlens import Classifier, SpamlensError
    from spamlens.authentication import is_verified
    from spamlens.mail import Address
    from spamlens.reading import parse, parse_plainly
    from spamlens.reading.squeeze import squeeze

    settings = json.loads(channel.recv_bytes())
    try:
        classifier = Classifier(settings["model"], settings["authserv_ids"])
    except SpamlensError as error:
        channel.send_bytes(json.dumps({"error": str(error)}).encode())
        return
    _load_everything()
    gc.freeze()
    gc.set_threshold(20_000)
    gc.enable()
    _confine()
    channel.send_bytes(json.dumps({"model": classifier.version}).encode())
    while True:
        request = channel.recv_bytes()
        try:
            mail = (parse if request[:1] == FULL else parse_plainly)(request[1:])
            sender = mail.sender or Address()
            answer = vars(classifier.judge(mail).verdict) | {
                "author": squeeze(f"{sender.name} <{sender}>" if sender.domain else sender.name)[:400],
                "subject": mail.subject[:400],
                "address": str(sender),
                "verified": bool(is_verified(mail, classifier.inputs.domains, classifier.authserv_ids)),
            }
        except Exception as error:  # Only its type is reported, as its text could quote the message.
            answer = {"error": type(error).__name__}
        channel.send_bytes(json.dumps(answer).encode())


def _confine() -> None:
    hard = resource.getrlimit(resource.RLIMIT_DATA)[1]
    limit = MAX_MEMORY if hard == resource.RLIM_INFINITY else min(MAX_MEMORY, hard)
    resource.setrlimit(resource.RLIMIT_DATA, (limit, limit))
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    if os.geteuid() == 0:
        nobody = pwd.getpwnam("nobody")
        with contextlib.suppress(OSError):  # A container may have no other user to become.
            os.setgroups([])
            os.setgid(nobody.pw_gid)
            os.setuid(nobody.pw_uid)


def _load_everything() -> None:
    """Now and not on first use: no message should wait, and root's files may be closed to nobody."""
    import encodings

    from PIL import Image

    from spamlens.disguise import to_latin
    from spamlens.reading.decoding import to_text

    for name in ["spamlens.reading.pdf", *(f"encodings.{m.name}" for m in pkgutil.iter_modules(encodings.__path__))]:
        with contextlib.suppress(ImportError):  # Some codecs are for Windows.
            importlib.import_module(name)
    Image.init()
    to_latin()
    to_text("Grüße, señor, добрый день".encode("gb18030"))


if __name__ == "__main__":
    with contextlib.suppress(EOFError, ConnectionError):  # The front has gone.
        main(Connection(int(sys.argv[1])))
