"""The front process: libmilter in a thread, and the supervisor's commands in the main one."""

import os
import resource
import threading
import time
from collections.abc import Callable
from multiprocessing.connection import Connection

import milter

from .. import places
from ..config import Config
from ..log import configure_log, log
from ..sockets import InetSocket, UnixSocket, parse_socket
from ..state import linked_model, make_state_dir
from . import listener
from .service import Service
from .supervisor import READY, RELOAD, STOP

WATCH_SECONDS = 0.25
"""How often to look whether another model has been activated."""
MAX_FILES = 8192
DRAIN_SECONDS = 30
"""How long a stop waits for messages that have begun. The MTA defers any that it cuts off."""


def run(supervisor: Connection, load: Callable[[], Config], refit: list[str]) -> None:
    """Serve until told to stop. `load` reads the settings anew, and `refit` are the options for `spamlens retrain`."""
    configure_log()
    _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (min(most_files, MAX_FILES), most_files))
    config = load()
    address = config.address
    if not config.socket and not places.is_service():
        make_state_dir(config.state_dir)
    if config.allow_is_idle:
        log.warning("allow_list_needs_verifier", remedy="set authserv_ids, or allow_unverified")
    listener.claim(address)
    linked = linked_model(config.state_dir)
    service = Service(config)
    listener.listen(address, config.socket_group, service)
    _listen_for_others(config, service)
    threading.Thread(target=_serve, daemon=True).start()
    log.info("ready", socket=str(address), workers=config.workers, model=service.pool.model)
    print(_postfix_lines(address), flush=True)
    supervisor.send_bytes(READY)

    _refit_if_outdated(config, refit)
    while (command := supervisor.recv_bytes() if supervisor.poll(WATCH_SECONDS) else None) != STOP:
        if command == RELOAD:
            _reload(service, load)
        elif (now := linked_model(service.config.state_dir)) != linked:
            linked = now
            _reload(service, lambda: service.config)
    service.drain(DRAIN_SECONDS)
    time.sleep(0.1)  # libmilter writes the last verdict after its callback has returned.
    if isinstance(address, UnixSocket):
        address.path.unlink(missing_ok=True)
    service.pool.close()
    log.info("stopped")


def _listen_for_others(config: Config, service: Service) -> None:
    if config.metrics_socket:
        from .metrics import Metrics

        service.metrics = Metrics(parse_socket(config.metrics_socket), service)
    if config.spamd_socket:
        from .spamd import serve_spamd

        serve_spamd(parse_socket(config.spamd_socket), service)


def _refit_if_outdated(config: Config, options: list[str]) -> None:
    """After an upgrade the new shipped model scores alone, until the site layer has been fitted to it."""
    if linked_model(config.state_dir) and not config.model_in_use():
        from ..learning import run_retrain

        def refit() -> None:
            log.info("site_layer_refitted", result=run_retrain(options).strip().rpartition("\n")[2])

        threading.Thread(target=refit, daemon=True).start()


def _serve() -> None:
    try:
        milter.main()
    finally:  # Someone signalled this process, or libmilter gave up. Either way nothing is listening.
        log.error("libmilter_stopped")
        os._exit(1)


def _reload(service: Service, load: Callable[[], Config]) -> None:
    old = service.config
    try:
        service.reload(load())
    except Exception as error:  # Whatever is wrong with the new, the old keeps running.
        log.error("reload_refused", cause=str(error))
        return
    if any(getattr(service.config, name) != getattr(old, name) for name in Config.model_fields if "socket" in name):
        log.warning("socket_unchanged", remedy="restart to use the new socket settings")
    log.info("reloaded", workers=service.config.workers, model=service.pool.model)


def _postfix_lines(address: UnixSocket | InetSocket) -> str:
    lines = [
        "To filter mail, add this to Postfix's main.cf (after any milters that you have) and run `postfix reload`:",
        "",
        f"    smtpd_milters = {address.for_postfix()}",
        "    milter_default_action = tempfail",
        "",
    ]
    if isinstance(address, UnixSocket) and not address.path.is_relative_to(places.POSTFIX_QUEUE):
        lines += [f"A chrooted Postfix reaches only an inet socket, or one under {places.POSTFIX_QUEUE}.", ""]
    return "\n".join(lines)
