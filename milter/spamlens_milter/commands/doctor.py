"""`spamlens doctor`."""

from argparse import ArgumentParser, Namespace
from collections.abc import Callable
from functools import partial
from pathlib import Path

from spamlens import SpamlensError

from ..terminal import printable
from .options import add_settings, settings


def doctor(parser: ArgumentParser) -> None:
    """Check the whole set-up, and name the remedy for each fault.

    The exit status is 0 if all is well, and 1 if not.
    """
    add_settings(parser, model=True)
    parser.add_argument("--socket", help="the daemon's socket, if it was given on its command line")
    parser.add_argument("--mta-config", type=Path, metavar="DIR", help="the folder of main.cf or sendmail.cf")
    parser.set_defaults(run=_run)


def _run(options: Namespace) -> int:
    from ..installing import checks

    try:
        config = settings(options)
    except SpamlensError as error:
        return _report("FAULT", "settings", str(error))
    every: dict[str, Callable[[], str]] = {
        name.replace("_", " "): partial(getattr(checks, name), config)
        for name in ("settings", "model", "store", "daemon", "release_path")
    } | {"mail server": partial(checks.mail_server, config, options.mta_config)}
    status = 0
    for name, check in every.items():
        try:
            _report("ok", name, check())
        except (SpamlensError, OSError) as error:
            status = _report("FAULT", name, str(error))
    return status


def _report(word: str, name: str, text: str) -> int:
    print(f"{word:6}{name:14}{printable(text)}", flush=True)
    return int(word != "ok")
