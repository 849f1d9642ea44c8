"""Native code that belongs to no program, and stays until the process ends."""

import ctypes
from collections.abc import Callable, Mapping
from functools import partial

from hloom.dialect import native, target
from hloom.dialect.bindings import ir
from hloom.dialect.context import new_context
from hloom.runtime import loader
from hloom.runtime.codegen import Codegen


def _compile_now(name: str, make: Callable[[], bytes]) -> bytes:
    return make()


# Gives the object file of a name, by `make` or from an earlier process. The disk cache sets it.
store: Callable[[str, Callable[[], bytes]], bytes] = _compile_now

_loaded: dict[str, Mapping[str, int]] = {}


def load(
    name: str, build: Callable[[], None], symbols: Mapping[str, int] | None = None
) -> Mapping[str, int]:
    """The addresses of the public functions that `build` makes. A name is loaded only once.

    The code must hold no address of this process: it imports those, and `symbols` has them.
    """
    if name not in _loaded:
        code = store(name, partial(object_file, build, target.oldest_cpu()))
        _loaded.setdefault(name, loader.link([code], symbols or {}).symbols)
    return _loaded[name]


def object_file(
    build: Callable[[], None], cpu: str | None = None, *, for_library: bool = False
) -> bytes:
    with new_context():
        module = ir.Module.create()
        with ir.InsertionPoint(module.body):
            build()
        native.lower_to_llvm(module)
        with Codegen(module, cpu, for_library=for_library) as codegen:
            return codegen.finish()[0]


def keep_forever(value: object) -> None:
    """Spare `value` even at interpreter shutdown, when other threads may still be using it."""
    ctypes.pythonapi.Py_IncRef(ctypes.py_object(value))
