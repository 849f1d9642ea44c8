"""A compiled function."""

import weakref
from collections.abc import Callable
from functools import partial
from typing import Any

from hloom.compiler.fixed import FixedProgram
from hloom.compiler.specialization import DynamicProgram
from hloom.runtime import Program


class Executable:
    """A compiled function, made by `hloom.compile`.

    `executable(*arrays)` returns one array, or a tuple when the function has several results.
    `executable(*arrays, out=result)` writes into the caller's arrays.

    It pickles as its module and options, and is compiled again where it is unpickled.
    """

    # As a slot, `__call__` is the program's own function: no Python frame stands between them.
    __slots__ = ("__call__", "__weakref__", "_program", "_reduce")
    __call__: Callable[..., Any]

    def __init__(
        self, program: Program | DynamicProgram | FixedProgram, reduce: Callable[[], Any]
    ) -> None:
        self._reduce = reduce
        self._program = program
        self.__call__ = program.call
        if isinstance(program, DynamicProgram):
            program.on_repeat = partial(_redirect, weakref.ref(self))

    def __reduce__(self) -> Any:
        return self._reduce()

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


def _redirect(reference: "weakref.ref[Executable]", call: Callable[..., Any]) -> None:
    if (executable := reference()) is not None:
        executable.__call__ = call
