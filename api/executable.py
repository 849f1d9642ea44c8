"""A compiled function."""

from collections.abc import Callable
from typing import Any

from hloom.runtime import Program, Signature


class Executable:
    """A compiled function, made by `hloom.compile`.

    `executable(*arrays)` returns one array, or a tuple when the function has several results.
    `executable(*arrays, out=result)` writes into the caller's arrays.
    """

    # As a slot, `__call__` is the program's own function: no Python frame stands between them.
    __slots__ = ("__call__", "__weakref__", "_program", "_signature")
    __call__: Callable[..., Any]

    def __init__(self, program: Program, signature: Signature) -> None:
        self._program = program
        self._signature = signature
        self.__call__ = program.call

    def __repr__(self) -> str:
        arguments = ", ".join(map(str, self._signature.arguments))
        results = ", ".join(map(str, self._signature.results))
        return f"<hloom.Executable @{self._signature.name}({arguments}) -> ({results})>"
