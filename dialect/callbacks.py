"""Python functions that MLIR calls, whose exceptions reach the caller of MLIR.

The bindings turn an exception in a walk into a `RuntimeError`, and print and drop one in a
diagnostic handler, as `ctypes` does. Ctrl-C can raise one in any Python code.
"""

from collections.abc import Callable, Generator, Iterator
from contextlib import contextmanager
from typing import Any

from hloom.dialect.bindings import ir


class Guarded:
    """A context that gives a callback of one argument, and raises at its end what that raised.

    Once `function` has raised, the callback only returns `fallback`.
    """

    __slots__ = ("_calls", "_raised")

    def __init__(self, function: Callable[[Any], object], fallback: object = None) -> None:
        self._raised: list[BaseException] = []
        self._calls = _calls(function, fallback, self._raised)

    def __enter__(self) -> Callable[[Any], object]:
        next(self._calls)
        self._raise()
        return self._calls.send

    def __exit__(self, *exception: object) -> None:
        self._calls.close()
        self._raise()

    def _raise(self) -> None:
        if self._raised:
            raise self._raised.pop() from None


def _calls(
    function: Callable[[Any], object], fallback: object, raised: list[BaseException]
) -> Generator[object, Any, None]:
    # A function takes a pending signal before its first line. A generator resumes inside its `try`.
    try:
        result = None
        while True:
            result = function((yield result))
    except GeneratorExit:
        return
    except BaseException as error:
        raised.append(error)
    while True:
        yield fallback


@contextmanager
def diagnostics(record: Callable[[Any], object]) -> Iterator[None]:
    """Send the diagnostics of the current context to `record`, and not to stderr."""

    def handle(diagnostic: Any) -> bool:
        record(diagnostic)
        return True

    with Guarded(handle, True) as handler, ir.Context.current.attach_diagnostic_handler(handler):
        yield
