"""Options that several commands share."""

from __future__ import annotations

import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import TYPE_CHECKING

from spamlens import SpamlensError

if TYPE_CHECKING:
    from ..config import Config


def add_settings(parser: ArgumentParser, model: bool = False) -> None:
    parser.add_argument("--config", type=Path, metavar="FILE", help="the settings file")
    parser.add_argument("--state-dir", type=Path, metavar="DIR", help="where spamlens keeps what it stores")
    if model:
        parser.add_argument("--model", type=Path, metavar="DIR", help="a model folder, in place of the active model")


def add_paths(parser: ArgumentParser) -> None:
    about = "a message, picture, mbox (also .gz, .xz or .bz2), Maildir or folder; standard input if there is none"
    parser.add_argument("paths", nargs="*", metavar="PATH", help=about)


def settings(options: Namespace) -> Config:
    from ..config import load_config

    given = {key: getattr(options, key, None) for key in ("state_dir", "model", "socket", "workers")}
    return load_config(options.config, **given)


def paths(options: Namespace) -> list[str]:
    if not options.paths and sys.stdin.isatty():
        raise SpamlensError("Name a message, mailbox or folder, or send a message to standard input.")
    return options.paths or ["-"]
