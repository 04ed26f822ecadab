"""The `spamlens` command. Exit status 0 and 1 are answers; every error is 2 or more.

A command is a function that takes an `ArgumentParser`, adds its options and sets `run`. Other packages add
theirs through the entry point group `spamlens.commands`. Only the command that is called is loaded.
"""

import argparse
import gc
import importlib
import os
import signal
import sys
import traceback
from collections.abc import Callable, Sequence

from spamlens import SpamlensError, __version__

from .terminal import complain

ERROR = 2
_BUILT_IN = ("serve", "check", "learn", "quarantine", "model", "store", "web", "setup", "doctor")

Command = Callable[[argparse.ArgumentParser], None]


def main(arguments: Sequence[str] | None = None) -> int:
    arguments = sys.argv[1:] if arguments is None else arguments
    gc.set_threshold(100_000)  # Collecting while the libraries load costs a fifth of the start.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # Threads would only slow the start.
    parser = argparse.ArgumentParser("spamlens", description="A spam filter for Postfix and Sendmail.")
    parser.add_argument("--version", action="version", version=f"spamlens {__version__}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for name, command in _commands(arguments[0] if arguments else "").items():
        about = command.__doc__ or ""
        command(commands.add_parser(name, help=about.partition("\n")[0], description=about))
    options = parser.parse_args(arguments)
    try:
        status: int = options.run(options)
        sys.stdout.flush()
        gc.freeze()  # Python would otherwise walk every object on its way out.
    except SpamlensError as error:
        complain(error)
        return ERROR
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 128 + signal.SIGPIPE
    except OSError as error:
        complain(error)
        return ERROR
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
    except Exception:  # Python would exit with 1, which means spam.
        traceback.print_exc()
        return ERROR
    return status


def _commands(wanted: str) -> dict[str, Command]:
    names = [wanted] if wanted in _BUILT_IN else _BUILT_IN
    found = {name: getattr(importlib.import_module(f"{__package__}.commands.{name}"), name) for name in names}
    if wanted not in _BUILT_IN:
        from importlib.metadata import entry_points

        found |= {entry.name: entry.load() for entry in entry_points(group="spamlens.commands")}
    return found
