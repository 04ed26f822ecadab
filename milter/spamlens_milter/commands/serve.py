"""`spamlens serve`."""

from argparse import ArgumentParser, Namespace
from multiprocessing.connection import Connection

from .options import add_settings, config_options, settings


def serve(parser: ArgumentParser) -> None:
    """Run the milter.

    HUP reloads the settings and the model. TERM finishes the mail in hand, and stops.
    """
    add_settings(parser, model=True)
    parser.add_argument("--socket", help="unix:PATH or inet:PORT@HOST")
    parser.add_argument("--spamd-socket", metavar="SOCKET", help="also answer the spamd protocol here")
    parser.add_argument("--workers", type=int, metavar="N", help="scoring processes; by default one for each core")
    parser.set_defaults(run=_run)


def _run(options: Namespace) -> int:
    from ..daemon.supervisor import supervise

    def front(supervisor: Connection) -> None:
        from ..daemon.front import run  # Loaded in the child alone, which keeps the supervisor small.

        run(supervisor, lambda: settings(options), config_options(options))

    return supervise(front)
