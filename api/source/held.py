"""Bytes that are seldom needed. Large ones wait in a nameless file, if there is room."""

import mmap
import os
import tempfile
import weakref
from contextlib import suppress

_SPILL_BYTES = 16 << 20
_READ_BYTES = 1 << 30  # Linux reads less than 2 GiB at a time.


class Held:
    def __init__(self, data: bytes) -> None:
        self.size = len(data)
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
        starts = range(0, self.size, _READ_BYTES)
        return b"".join(
            [os.pread(self._place, min(_READ_BYTES, self.size - at), at) for at in starts]
        )

    def mapped(self) -> mmap.mmap:
        """The bytes, which must not be empty, starting on a page."""
        if not isinstance(self._place, bytes):
            return mmap.mmap(self._place, self.size, access=mmap.ACCESS_COPY)
        pages = mmap.mmap(-1, self.size)
        pages.write(self._place)
        return pages
