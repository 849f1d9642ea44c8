"""Tries something in a copy of the process first.

MLIR's bytecode reader trusts its input: on a damaged file it may abort, fault or ask for terabytes.
"""

import contextlib
import ctypes
import faulthandler
import gc
import os
import resource
import signal
from collections.abc import Callable
from pathlib import Path

from hloom.dialect.errors import Error

# Unlike `os.fork`, this runs no Python hooks. JAX's would print a warning for each module read.
_fork = ctypes.PyDLL(None, use_errno=True).fork


def survives(action: Callable[[], object], seconds: int, memory_bytes: int) -> bool:
    """Whether `action` returns or raises, within that time and that much more memory."""
    used = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
    receiver, sender = os.pipe()
    with open(receiver, "rb") as verdict:
        try:
            child = _fork()
            if child == 0:
                _perform(action, seconds, used + memory_bytes, sender)
        finally:
            os.close(sender)
        if child < 0:
            raise Error(f"cannot start a process: {os.strerror(ctypes.get_errno())}")
        # Through a pipe, since a program that ignores SIGCHLD never sees an exit status.
        survived = bool(verdict.read(1))
    with contextlib.suppress(ChildProcessError):
        os.waitpid(child, 0)
    return survived


def _perform(action: Callable[[], object], seconds: int, address_space: int, sender: int) -> None:
    try:
        gc.disable()
        faulthandler.disable()
        os.dup2(os.open(os.devnull, os.O_WRONLY), 2)
        for number in (signal.SIGXCPU, signal.SIGALRM):
            ctypes.PyDLL(None).signal(number, 0)
        # A wait for a lock of one of the original's other threads would use no CPU time.
        signal.alarm(10 * seconds)
        limits = {
            resource.RLIMIT_CORE: 0,
            resource.RLIMIT_CPU: seconds,
            resource.RLIMIT_AS: address_space,
        }
        for kind, limit in limits.items():
            soft, hard = resource.getrlimit(kind)
            resource.setrlimit(kind, (limit if soft < 0 else min(limit, soft), hard))
        action()
    finally:
        os.write(sender, b"1")
        os._exit(0)
