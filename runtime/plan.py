"""An image that is loaded into this process, as the record that `native.execute` takes."""

import ctypes
import weakref
from array import array
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from hloom.dialect import abi, image
from hloom.dialect.errors import Error, ExecutionError
from hloom.dialect.image import CustomCall, Image
from hloom.dialect.target import host_features
from hloom.runtime import lapack, loader, resident
from hloom.runtime.native import execute
from hloom.runtime.native.execute import Field
from hloom.runtime.native.system import WORD

_malloc = ctypes.PYFUNCTYPE(ctypes.c_size_t, ctypes.c_size_t)(("malloc", ctypes.pythonapi))


class Binding(NamedTuple):
    """The addresses that a custom call uses (see `dialect.abi`), and what keeps them valid."""

    function: int
    data: int = 0
    owner: object = None


def functions() -> Mapping[str, int]:
    """The addresses of the functions of `native.execute`."""
    return resident.load("execute", execute.build)


def _unbound(call: CustomCall) -> Binding:
    raise Error(f"no function is given for the custom call @{call.target}")


def _record(owner: object, words: Sequence[int]) -> "tuple[int, weakref.finalize[[int], Any]]":
    """The address of a plan that is released with `owner`."""
    release = ctypes.PYFUNCTYPE(None, ctypes.c_size_t)(functions()[execute.RELEASE])
    if not (address := _malloc(len(words) * WORD)):
        raise ExecutionError("cannot allocate memory to load a program")
    ctypes.memmove(address, array("Q", words).tobytes(), len(words) * WORD)
    finalizer = weakref.finalize(owner, release, address)
    # A daemon thread may be in a call when the process ends.
    finalizer.atexit = False
    return address, finalizer


class Arenas:
    """A plan without code, in which other plans keep their idle arenas."""

    def __init__(self) -> None:
        self.address, _ = _record(self, [0] * (Field.ALIASES // WORD))


class Plan:
    """The code, arenas and prepared values of an image. They are freed with this object.

    Attributes:
        address: That of the record.
        bindings: One for each of the image's custom calls.
    """

    def __init__(
        self,
        loaded: Image,
        bind: Callable[[CustomCall], Binding] = _unbound,
        arenas: Arenas | None = None,
    ) -> None:
        if missing := loaded.features - host_features():
            raise Error(f"the code needs {', '.join(sorted(missing))}, which this CPU lacks")
        self.bindings = list(map(bind, loaded.calls))
        imports = lapack.symbols(loaded.routines)
        for index, binding in enumerate(self.bindings):
            imports.update(zip(abi.call_symbols(index), binding[:2], strict=True))
        words = execute.plan_words(loaded)
        if loaded.routines:
            at = Field.BLAS_THREADS // WORD
            words[at : at + 2] = lapack.thread_functions()
        code = loader.link(loaded.objects, imports)
        addresses = {
            Field.MAIN: code.symbols[image.MAIN],
            Field.PREPARE: code.symbols.get(image.PREPARE, 0),
            Field.CODE: code.address,
            Field.CODE_BYTES: code.size,
            Field.KEEPER: 0 if arenas is None else arenas.address,
        }
        for field, value in addresses.items():
            words[field // WORD] = value
        self._arenas = arenas
        self.address, self._release = _record(self, words)

    def use_team(self, place: int) -> None:
        """While the word at `place` is not null but `GOMP_parallel`, OpenMP gives the workers."""
        ctypes.c_size_t.from_address(self.address + Field.TEAM).value = place

    def detach(self) -> int:
        """Leave the record to native code, which gives it to `RELEASE` and keeps the `bindings`."""
        self._release.detach()
        return self.address
