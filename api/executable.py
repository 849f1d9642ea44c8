"""A compiled function."""

from collections.abc import Callable
from typing import Any

from hloom.runtime import Program
from hloom.specialization import DynamicProgram


class Executable:
    """A compiled function, made by `hloom.compile`.

    `executable(*arrays)` returns one array, or a tuple when the function has several results.
    `executable(*arrays, out=result)` writes into the caller's arrays.
    """

    # As a slot, `__call__` is the program's own function: no Python frame stands between them.
    __slots__ = ("__call__", "__weakref__", "_program")
    __call__: Callable[..., Any]

    def __init__(self, program: Program | DynamicProgram) -> None:
        self._program = program
        self.__call__ = program.call

    def __repr__(self) -> str:
        signature = self._program.signature
        arguments = ", ".join(map(str, signature.arguments))
        results = ", ".join(map(str, signature.results))
        return f"<hloom.Executable @{signature.name}({arguments}) -> ({results})>"
