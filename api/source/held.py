"""Bytes that are seldom needed. Large ones wait in a nameless file, if there is room."""

import mmap
import os
import tempfile
import weakref
from contextlib import suppress

_SPILL_BYTES = 16 << 20
_READ_BYTES = 1 << 30  # Linux reads less than 2 GiB at a time.


class Held:
    """
    Attributes:
        place: The bytes, or the descriptor of their file.
        is_trusted: Whether MLIR's bytecode reader is known not to crash on them.
    """

    def __init__(self, data: bytes) -> None:
        self.size = len(data)
        self.is_trusted = False
        self.place: bytes | int = data
        if len(data) >= _SPILL_BYTES:
            with suppress(OSError), tempfile.TemporaryFile() as file:
                file.write(data)
                file.flush()
                self.place = os.dup(file.fileno())
                weakref.finalize(self, os.close, self.place).atexit = False

    def read(self) -> bytes:
        if isinstance(self.place, bytes):
            return self.place
        # Threads and forked children share the file's position, so nothing may depend on it.
        starts = range(0, self.size, _READ_BYTES)
        return b"".join(
            [os.pread(self.place, min(_READ_BYTES, self.size - at), at) for at in starts]
        )

    def startswith(self, prefix: bytes) -> bool:
        if isinstance(self.place, bytes):
            return self.place.startswith(prefix)
        return os.pread(self.place, len(prefix), 0) == prefix

    def view(self) -> memoryview:
        """The bytes, without a copy."""
        return memoryview(self.place if isinstance(self.place, bytes) else self.mapped())

    def mapped(self) -> mmap.mmap:
        """The bytes, which must not be empty, starting on a page."""
        if not isinstance(self.place, bytes):
            return mmap.mmap(self.place, self.size, access=mmap.ACCESS_COPY)
        pages = mmap.mmap(-1, self.size)
        pages.write(self.place)
        return pages
