"""What an executable remembers of its module, so that it can be pickled."""

import os
import tempfile
import weakref
from contextlib import suppress

from hloom import artifact
from hloom.dialect.errors import CompileError, Error
from hloom.recipe import Recipe, encode
from hloom.source import Source

_SPILL_BYTES = 16 << 20
_READ_BYTES = 1 << 30  # Linux reads less than 2 GiB at a time.


class Origin:
    """`data` is the module that `recipe` goes with, or without a recipe the two as stored."""

    def __init__(self, data: bytes, recipe: Recipe | None = None) -> None:
        # One attribute, so that another thread never sees one half changed.
        self._held = _Held(data), recipe

    def stored(self) -> bytes:
        """The stored form. It is made once, since Dask may pickle one executable many times."""
        held, recipe = self._held
        if recipe is None:
            return held.read()
        for name, source in recipe.plugins:
            if source is None:
                raise Error(
                    f"cannot pickle @{recipe.entry}: its plugin {name} was given as an object, "
                    "and only a file can travel; put the path of its file in plugins="
                )
        try:
            portable = artifact.serialize(Source(recipe.name, held.read()), recipe.entry)
        except CompileError as error:
            message = f"cannot pickle @{recipe.entry}, which has no portable form: {error}"
            raise Error(message) from None
        data = encode(recipe, portable)
        self._held = _Held(data), None
        return data


class _Held:
    """Bytes that are seldom needed. Large ones wait in a nameless file, if there is room."""

    def __init__(self, data: bytes) -> None:
        self._size = len(data)
        self._place: bytes | int = data
        if len(data) >= _SPILL_BYTES:
            with suppress(OSError), tempfile.TemporaryFile() as file:
                file.write(data)
                file.flush()
                self._place = os.dup(file.fileno())
                weakref.finalize(self, os.close, self._place).atexit = False

    def read(self) -> bytes:
        if isinstance(self._place, bytes):
            return self._place
        # Threads and forked children share the file's position, so nothing may depend on it.
        starts = range(0, self._size, _READ_BYTES)
        return b"".join(
            [os.pread(self._place, min(_READ_BYTES, self._size - at), at) for at in starts]
        )
