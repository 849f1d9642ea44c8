"""Pickling an executable, and unpickling it, which compiles it once in each process."""

import weakref
from collections import OrderedDict

from hloom.compiler import programs
from hloom.compiler.executable import Executable
from hloom.compiler.specialization import DynamicProgram
from hloom.dialect.locks import new_lock
from hloom.runtime import Program
from hloom.source import Source
from hloom.source.held import Held
from hloom.storage.origin import Origin
from hloom.storage.recipe import checked_digest, decode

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


def _compile(data: bytes) -> Executable:
    recipe, artifact = decode(data)
    # The checksum vouches for these bytes.
    source = Source(recipe.name, artifact, is_trusted=True)
    program = programs.build(source, recipe.entry, recipe.settings())
    return executable(program, Origin(Held(data)))
