"""The stage of a long compilation, on one line of the terminal."""

import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar

from hloom.dialect.locks import new_lock

QUIET_SECONDS = 1.0


class Progress:
    """Shows the stage once the work has taken `QUIET_SECONDS`, if stderr is a terminal."""

    def __init__(self) -> None:
        self._start = time.perf_counter()
        self._stream = sys.stderr
        self._lock = new_lock()
        self._timer: threading.Timer | None = None
        self._stage = self._shown = ""
        # A program may have no stderr, a closed one, or a stand-in that can only write.
        with suppress(AttributeError, ValueError):
            if self._stream.isatty():
                self._timer = threading.Timer(QUIET_SECONDS, self._show)
                self._timer.daemon = True
                self._timer.start()

    @property
    def seconds(self) -> float:
        return time.perf_counter() - self._start

    def enter(self, stage: str, blocking_seconds: float = 0) -> None:
        """Begin a stage.

        The timer cannot run while native code holds the GIL. A stage that may do so for
        `blocking_seconds` is therefore shown beforehand, if it could outlast the quiet time.
        """
        if self._timer is not None:
            self._stage = f"hloom: {stage}"
            if self._shown or self.seconds + blocking_seconds >= QUIET_SECONDS:
                self._show()

    def erase(self) -> None:
        if self._timer is not None:
            self._timer.cancel()
            self._stage = ""
            self._show()

    def _show(self) -> None:
        # A terminal that has gone away must not fail the compilation.
        with self._lock, suppress(OSError, ValueError):
            stage = self._stage
            if stage != self._shown:
                blank = f"\r{' ' * len(self._shown)}\r" if self._shown else ""
                self._stream.write(blank + stage)
                self._stream.flush()
                self._shown = stage


_current: ContextVar[Progress | None] = ContextVar("progress", default=None)


@contextmanager
def tracking() -> Iterator[Progress]:
    """The progress of the compilation that this thread is in, or else of a new one."""
    if (outer := _current.get()) is not None:
        yield outer
        return
    progress = Progress()
    token = _current.set(progress)
    try:
        yield progress
    finally:
        _current.reset(token)
        progress.erase()
