"""A compiled function."""

from collections.abc import Callable
from typing import Any

from hloom.runtime import Program
from hloom.specialization import DynamicProgram
from hloom.storage.origin import Origin


class Executable:
    """A compiled function, made by `hloom.compile`.

    `executable(*arrays)` returns one array, or a tuple when the function has several results.
    `executable(*arrays, out=result)` writes into the caller's arrays.

    It pickles as its module and options, and is compiled again where it is unpickled.
    """

    # As a slot, `__call__` is the program's own function: no Python frame stands between them.
    __slots__ = ("__call__", "__weakref__", "_origin", "_program")
    __call__: Callable[..., Any]

    def __init__(self, program: Program | DynamicProgram, origin: Origin) -> None:
        self._origin = origin
        self._program = program
        self.__call__ = program.call

    def __reduce__(self) -> tuple[Callable[[bytes], "Executable"], tuple[bytes]]:
        from hloom.pickling import load  # It imports the compiler, which imports this file.

        return load, (self._origin.stored(),)

    # Nothing can change an executable, so a copy needs no compilation.
    def __copy__(self) -> "Executable":
        return self

    def __deepcopy__(self, memo: object) -> "Executable":
        return self

    def __repr__(self) -> str:
        signature = self._program.signature
        arguments = ", ".join(map(str, signature.arguments))
        results = ", ".join(map(str, signature.results))
        return f"<hloom.Executable @{signature.name}({arguments}) -> ({results})>"
