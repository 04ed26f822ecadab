"""`spamlens web`."""

import getpass
import logging
import sys
from argparse import ArgumentParser, Namespace

from spamlens import SpamlensError

from .options import add_settings, config_options, settings

DEFAULT_PORT = 8357


def web(parser: ArgumentParser) -> None:
    """Serve the review page.

    It listens on loopback; reach it through an SSH tunnel, or a reverse proxy that adds TLS.
    """
    add_settings(parser)
    parser.add_argument("--port", type=int, default=DEFAULT_PORT, help=f"by default {DEFAULT_PORT}")
    parser.add_argument("--proxied-as", metavar="HOST", help="the public name under which an HTTPS proxy serves it")
    parser.add_argument("--set-password", action="store_true", help="read a new password, save it, and stop")
    parser.set_defaults(run=_run)


def _run(options: Namespace) -> int:
    from waitress.server import create_server

    from ..store.database import open_store
    from ..web import login
    from ..web.app import create_app

    config = settings(options)
    with open_store(config.state_dir, config.database_url) as store:
        if options.set_password:
            login.set_password(config.state_dir, getpass.getpass() if sys.stdin.isatty() else input())
            return 0
        app = create_app(config, store, config_options(options), options.proxied_as)
        try:
            server = create_server(app, host="127.0.0.1", port=options.port, max_request_body_size=1 << 16)
        except (OSError, ValueError, OverflowError) as error:
            raise SpamlensError(f"Cannot listen on port {options.port} ({error}). Name another with --port.") from error
        logging.getLogger("waitress.queue").setLevel(logging.ERROR)
        if password := login.first_password(config.state_dir):
            print(f"The password is {password}\nIt is shown only this once. --set-password changes it.")
        print(f"The review page is at http://127.0.0.1:{options.port}/", flush=True)
        server.run()
    return 0
