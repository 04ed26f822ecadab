"""The process that owns the signals: HUP reloads, TERM and INT drain and stop.

libmilter takes all three for itself and stops at once on each, without finishing the mail in hand. So it runs in
a child, in a session of its own where a terminal's signals do not reach it, and is told what to do over a pipe.
"""

import contextlib
import os
import signal
import sys
import traceback
from collections.abc import Callable
from multiprocessing.connection import Connection, Pipe

import sdnotify

from spamlens.errors import SpamlensError

READY, RELOAD, STOP = b"ready", b"reload", b"stop"

_COMMANDS = {signal.SIGHUP: RELOAD, signal.SIGTERM: STOP, signal.SIGINT: STOP}


def supervise(front: Callable[[Connection], None]) -> int:
    """Run `front` in a child until it ends, and return its exit status."""
    ours, theirs = Pipe()
    signal.pthread_sigmask(signal.SIG_BLOCK, _COMMANDS)
    if not (child := os.fork()):
        ours.close()
        os.setsid()
        signal.pthread_sigmask(signal.SIG_UNBLOCK, _COMMANDS)
        os._exit(_run(front, theirs))  # Python's orderly exit would wait on libmilter's threads.
    theirs.close()
    systemd = sdnotify.SystemdNotifier()

    def forward(number: int, _frame: object) -> None:
        command = _COMMANDS[signal.Signals(number)]
        if command == STOP:
            systemd.notify("STOPPING=1")
        with contextlib.suppress(OSError):
            ours.send_bytes(command)

    for number in _COMMANDS:
        signal.signal(number, forward)
    signal.pthread_sigmask(signal.SIG_UNBLOCK, _COMMANDS)
    with contextlib.suppress(EOFError, OSError):
        while ours.recv_bytes() == READY:
            systemd.notify("READY=1")
    status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    with contextlib.suppress(OSError):  # Any worker that is stuck in a scan.
        os.killpg(child, signal.SIGKILL)
    return status if status >= 0 else 1


def _run(front: Callable[[Connection], None], supervisor: Connection) -> int:
    try:
        front(supervisor)
    except SpamlensError as error:
        print(f"spamlens: {error}", file=sys.stderr, flush=True)
        return 2
    except (EOFError, ConnectionError):  # The supervisor was killed: go too, and take the workers along.
        os.killpg(0, signal.SIGKILL)
    except BaseException:
        traceback.print_exc()
        return 1
    return 0
