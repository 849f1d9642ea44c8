"""Pickling an executable, and unpickling it, which compiles it once in each process."""

import weakref
from collections import OrderedDict
from collections.abc import Callable, Mapping
from typing import Any

from hloom.compiler import programs
from hloom.compiler.executable import Executable
from hloom.compiler.fixed import FixedProgram
from hloom.compiler.options import Settings
from hloom.compiler.specialization import DynamicProgram
from hloom.dialect.locks import new_lock
from hloom.runtime import Program
from hloom.runtime.python import callbacks
from hloom.source import Source
from hloom.source.held import Held
from hloom.storage.origin import Origin
from hloom.storage.recipe import Recipe, checked_digest, decode

MAX_KEPT = 16
MAX_KEPT_BYTES = 2 << 30

# By the digest of the stored bytes. `_recent` keeps some alive between tasks, and has their sizes.
_alive: weakref.WeakValueDictionary[bytes, Executable] = weakref.WeakValueDictionary()
_recent: OrderedDict[Executable, int] = OrderedDict()
# `_compiling` makes threads that meet one new pickle compile it once. A known one does not wait.
_compiling, _updating = new_lock(), new_lock()


def executable(program: Program | DynamicProgram, origin: Origin) -> Executable:
    """`program` as an executable that pickles as `origin`."""
    return Executable(program, lambda: (load, (origin.stored(),)))


def bound_executable(
    source: Source,
    entry: str,
    settings: Settings,
    origin: Origin,
    fixed: Mapping[int, Any] | None,
    custom_calls: Mapping[str, Callable[..., Any]] | None,
) -> Executable:
    """One that is bound to Python's objects. They are pickled beside `origin`."""
    functions = callbacks.checked(custom_calls)
    program: Program | DynamicProgram | FixedProgram
    if fixed is None:
        program = programs.build(source, entry, settings, functions)
    else:
        program = FixedProgram(source, entry, settings, fixed, functions)
        fixed = program.fixed
    return Executable(program, lambda: (load_bound, (origin.stored(), fixed, functions)))


def load_bound(
    data: bytes, fixed: Mapping[int, Any] | None, custom_calls: Mapping[str, Callable[..., Any]]
) -> Executable:
    """Like `load`, it can never move or take other arguments."""
    checked_digest(data)
    (recipe, source), origin = _opened(data), Origin(Held(data))
    return bound_executable(source, recipe.entry, recipe.settings(), origin, fixed, custom_calls)


def load(data: bytes) -> Executable:
    """Every pickle names this function, so it can never move or take other arguments."""
    digest = checked_digest(data)
    loaded = _alive.get(digest)
    if loaded is None:
        with _compiling:
            loaded = _alive.get(digest)
            if loaded is None:
                loaded = _alive[digest] = _compile(data)
    with _updating:
        _recent[loaded] = len(data)
        _recent.move_to_end(loaded)
        while len(_recent) > 1 and (
            len(_recent) > MAX_KEPT or sum(_recent.values()) > MAX_KEPT_BYTES
        ):
            _recent.popitem(last=False)
    return loaded


def _opened(data: bytes) -> tuple[Recipe, Source]:
    recipe, artifact = decode(data)
    # The checksum vouches for these bytes.
    return recipe, Source(recipe.name, artifact, is_trusted=True)


def _compile(data: bytes) -> Executable:
    recipe, source = _opened(data)
    program = programs.build(source, recipe.entry, recipe.settings())
    return executable(program, Origin(Held(data)))
