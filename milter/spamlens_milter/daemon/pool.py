"""The worker processes, seen from the front: each is lent to one message, and replaced if it fails or overruns."""

import json
import os
import queue
import socket
import struct
import subprocess
import sys
import threading
import time
from pathlib import Path
from typing import Any

from spamlens.errors import SpamlensError
from spamlens.verdict import Route, Verdict

from ..config import Config
from ..log import log
from ..policy import Scan
from .worker import FULL, PLAIN

START_SECONDS = 60
WAIT_SECONDS = 20
"""How long a message waits for a free worker before it is deferred."""

_MAX_ANSWER = 1 << 16
_LENGTH = struct.Struct("!i")  # The framing of multiprocessing.connection, which the worker uses.


class Overloaded(Exception):
    """No worker came free in time."""


class WorkerFailed(Exception):
    """The worker died, overran or talked nonsense, and cannot be used again."""


class Worker:
    def __init__(self, config: Config, folder: Path | None) -> None:
        self.channel, theirs = socket.socketpair()
        environment = {k: v for k, v in os.environ.items() if k.startswith(("PYTHON", "LD_", "LANG", "LC_"))}
        with theirs:
            self.process = subprocess.Popen(
                [sys.executable, "-m", "spamlens_milter.daemon.worker", str(theirs.fileno())],
                pass_fds=[theirs.fileno()],
                stdin=subprocess.DEVNULL,
                cwd="/",
                env=environment | {"OPENBLAS_NUM_THREADS": "1"},
            )
        model = str(folder) if folder else None
        self._send(b"", json.dumps({"model": model, "authserv_ids": config.authserv_ids}).encode(), START_SECONDS)

    def await_model(self) -> str:
        try:
            answer = self._receive(START_SECONDS)
        except WorkerFailed as failure:
            answer = {"error": f"A worker could not start ({failure}). The lines above may say why."}
        if "error" in answer:
            self.stop()
            raise SpamlensError(answer["error"])
        return str(answer["model"])

    def scan(self, mode: bytes, raw: bytes, seconds: float) -> Scan:
        self._send(mode, raw, seconds)
        answer = self._receive(seconds)
        try:
            answer.update(route=Route(answer["route"]), reasons=tuple(answer["reasons"]))
            about = {name: answer.pop(name) for name in Scan._fields[1:]}
            return Scan(Verdict(**answer), **about)
        except (KeyError, TypeError, ValueError) as error:
            raise WorkerFailed(answer.get("error", "bad answer")) from error

    def stop(self) -> None:
        self.process.kill()
        self.process.wait()
        self.channel.close()

    def _send(self, mode: bytes, data: bytes, seconds: float) -> None:
        try:
            self.channel.settimeout(seconds)
            self.channel.sendall(_LENGTH.pack(len(mode) + len(data)) + mode + data)
        except OSError as error:
            raise WorkerFailed("deadline" if isinstance(error, TimeoutError) else "died") from error

    def _receive(self, seconds: float) -> dict[str, Any]:
        data, deadline = b"", time.monotonic() + seconds
        try:
            while len(data) < 4 or len(data) < 4 + min(_LENGTH.unpack_from(data)[0], _MAX_ANSWER):
                self.channel.settimeout(max(deadline - time.monotonic(), 1e-3))
                if not (more := self.channel.recv(_MAX_ANSWER)):
                    raise WorkerFailed("died")
                data += more
            return dict(json.loads(data[4:]))
        except (OSError, ValueError, TypeError) as error:
            raise WorkerFailed("deadline" if isinstance(error, TimeoutError) else "died") from error


class Pool:
    """`config.workers` workers with one model. Making it raises SpamlensError if the model cannot be used."""

    def __init__(self, config: Config) -> None:
        folder = config.model_in_use()
        self.config, self.folder = config, folder and folder.resolve()
        self.idle: queue.SimpleQueue[Worker] = queue.SimpleQueue()
        self._replacing: set[Worker] = set()
        self.closed = threading.Event()
        workers = [Worker(config, self.folder) for _ in range(config.workers)]
        try:
            for worker in workers:
                self.model = worker.await_model()
                self.idle.put(worker)
        except SpamlensError:
            for worker in workers:
                worker.stop()
            raise

    @property
    def ready(self) -> int:
        return self.config.workers - len(self._replacing)

    def scan(self, raw: bytes) -> Scan | None:
        """The full verdict, or else one from headers and plain text, or else none. Raises Overloaded."""
        attempts = [(FULL, 1), (PLAIN, 4)]
        for mode, patience in attempts:
            worker = self._borrow()
            try:
                scan = worker.scan(mode, raw, patience * self.config.deadline_seconds)
            except WorkerFailed as failure:
                log.warning("worker_failed", cause=str(failure), scan="full" if mode == FULL else "plain")
                self._replace(worker)
                # A worker that died without reading the message is no reason to read it less well.
                if isinstance(failure.__cause__, ConnectionError) and mode == FULL and len(attempts) == 2:
                    attempts.insert(1, (FULL, 1))
            else:
                self.idle.put(worker)
                return scan
        return None

    def close(self) -> None:
        """Stop the workers. No scan may be running."""
        self.closed.set()
        while not self.idle.empty():
            self.idle.get().stop()

    def _borrow(self) -> Worker:
        deadline = time.monotonic() + WAIT_SECONDS
        while True:
            try:
                worker = self.idle.get(timeout=max(deadline - time.monotonic(), 0))
            except queue.Empty:
                raise Overloaded from None
            if worker.process.poll() is None:
                return worker
            log.warning("worker_failed", cause="died while idle")
            self._replace(worker)

    def _replace(self, worker: Worker) -> None:
        def restart() -> None:
            worker.stop()
            while not self.closed.is_set():
                try:
                    fresh = Worker(self.config, self.folder)
                    fresh.await_model()
                except (SpamlensError, WorkerFailed, OSError) as error:
                    log.error("worker_not_replaced", cause=str(error))
                    self.closed.wait(5)
                else:
                    self.idle.put(fresh)
                    self._replacing.discard(worker)
                    if self.closed.is_set():
                        self.close()
                    return

        self._replacing.add(worker)
        threading.Thread(target=restart, daemon=True).start()
