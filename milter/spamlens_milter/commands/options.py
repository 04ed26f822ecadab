"""Options that several commands share."""

from __future__ import annotations

import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from spamlens import SpamlensError

if TYPE_CHECKING:
    from ..config import Config
    from ..store.database import Store


def add_settings(parser: ArgumentParser, model: bool = False) -> None:
    parser.add_argument("--config", type=Path, metavar="FILE", help="the settings file")
    parser.add_argument("--state-dir", type=Path, metavar="DIR", help="where spamlens keeps what it stores")
    if model:
        parser.add_argument("--model", type=Path, metavar="DIR", help="a model folder, in place of the active model")


def add_paths(parser: ArgumentParser) -> None:
    about = "a message, picture, mbox (also .gz, .xz or .bz2), Maildir or folder; standard input if there is none"
    parser.add_argument("paths", nargs="*", metavar="PATH", help=about)


def add_store_action(actions: Any, run: Callable[[Namespace, Config, Store], int]) -> ArgumentParser:
    """A subcommand that works on the open store. The function gives its name and its help."""

    def with_store(options: Namespace) -> int:
        from ..store.database import open_store

        config = settings(options)
        with open_store(config.state_dir, config.database_url) as store:
            return run(options, config, store)

    parser: ArgumentParser = actions.add_parser(run.__name__.lstrip("_"), help=run.__doc__, description=run.__doc__)
    add_settings(parser)
    parser.add_argument("--json", action="store_true", help="print JSON, one object to a line")
    parser.set_defaults(run=with_store)
    return parser


def settings(options: Namespace) -> Config:
    from ..config import load_config

    given = {key: getattr(options, key, None) for key in ("state_dir", "model", "socket", "spamd_socket", "workers")}
    return load_config(options.config, **given)


def config_options(options: Namespace) -> list[str]:
    """What another spamlens process needs, to work on the same state."""
    given = {"--config": options.config, "--state-dir": options.state_dir}
    return [f"{name}={value.absolute()}" for name, value in given.items() if value]


def paths(options: Namespace) -> list[str]:
    if not options.paths and sys.stdin.isatty():
        raise SpamlensError("Name a message, mailbox or folder, or send a message to standard input.")
    return options.paths or ["-"]
