"""Native code that belongs to no program, and stays until the process ends."""

import ctypes
from collections.abc import Callable, Mapping
from functools import partial

from hloom.dialect import target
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
        code = store(name, partial(object_file, build, Codegen(target.oldest_cpu(), opt_level=1)))
        _loaded.setdefault(name, loader.link([code], symbols or {}).symbols)
    return _loaded[name]


def object_file(build: Callable[[], None], codegen: Codegen) -> bytes:
    with new_context():
        module = ir.Module.create()
        with ir.InsertionPoint(module.body):
            build()
        return codegen.submit(module).result()


def keep_forever(value: object) -> None:
    """Spare `value` even at interpreter shutdown, when other threads may still be using it."""
    ctypes.pythonapi.Py_IncRef(ctypes.py_object(value))
