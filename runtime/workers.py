"""Threads for native calls that need no GIL."""

import threading
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from queue import Empty, SimpleQueue
from typing import TypeAlias

_Task: TypeAlias = tuple[Callable[[], None], "Future[None]"]


class Workers:
    """Up to `count` threads, which start when they are needed, and end after `dismiss`.

    An executor would refuse work once the main thread has ended, and cannot be helped.
    """

    def __init__(self, count: int) -> None:
        self._count = count
        self._started = 0
        self._waiting: SimpleQueue[_Task | None] = SimpleQueue()
        self._unfinished: list[Future[None]] = []

    def run(self, task: Callable[[], None]) -> "Future[None]":
        future: Future[None] = Future()
        self._unfinished = [*(x for x in self._unfinished if not x.done()), future]
        self._waiting.put((task, future))
        if self._started < min(self._count, len(self._unfinished)):
            self._started += 1
            threading.Thread(target=self._work, name="hloom codegen", daemon=False).start()
        return future

    def help(self) -> None:
        """Run on this thread the tasks for which no worker is free."""
        with suppress(Empty):
            while sum(not future.done() for future in self._unfinished) > self._started:
                if task := self._waiting.get_nowait():
                    _run(*task)

    def dismiss(self) -> None:
        """They first finish their tasks."""
        for _ in range(self._started):
            self._waiting.put(None)

    def _work(self) -> None:
        while task := self._waiting.get():
            _run(*task)


def _run(task: Callable[[], None], future: "Future[None]") -> None:
    if future.set_running_or_notify_cancel():
        try:
            task()
            future.set_result(None)
        except BaseException as error:
            future.set_exception(error)
            if not isinstance(error, Exception):
                raise
