"""Pickling an executable, and unpickling it, which compiles it once in each process."""

import weakref
from collections import OrderedDict

from hloom.compiler import driver
from hloom.compiler.executable import Executable
from hloom.compiler.options import checked_options
from hloom.compiler.pipeline import Pipeline
from hloom.compiler.plugins import Plugin
from hloom.compiler.specialization import DynamicProgram
from hloom.dialect.bindings import Module
from hloom.dialect.locks import new_lock
from hloom.runtime import Program, default_threads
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


class _Artifact(Source):
    def parse(self) -> Module:
        """The checksum vouches for these bytes, so a worker need not fork to try them out."""
        return self._deserialize(is_artifact=True)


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
    pipeline = Pipeline([Plugin.from_source(name, text or b"") for name, text in recipe.plugins])
    threads = default_threads() if recipe.threads is None else recipe.threads
    # A pass or rule that this release no longer has is as good as disabled.
    disable = set(recipe.disable).intersection(pipeline.optional_names())
    settings = recipe.fast_math, recipe.logistic, disable, recipe.target
    options = checked_options(threads, *settings, pipeline)
    program = driver.build(_Artifact(recipe.name, artifact), recipe.entry, options, pipeline)
    return executable(program, Origin(Held(data)))
