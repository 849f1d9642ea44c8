"""Aligned blocks of memory that Python objects own, and their reuse from call to call.

A block of `native.blocks` would need a finaliser in Python, and a Ctrl-C that lands in one is lost.
"""

import contextlib
import itertools
import mmap
from typing import Any, TypeAlias

import numpy as np

from hloom.dialect import abi
from hloom.dialect.errors import ExecutionError
from hloom.runtime.native.blocks import HUGE_PAGE, PAGE, STAGGERED_BYTES

Array: TypeAlias = np.ndarray[Any, np.dtype[Any]]

# Large blocks start well inside a page, and apart from each other.
_page_offsets = itertools.cycle([2048, 1024, 3072, 1536, 2560])
# A cache keeps blocks up to this size in all. It may always keep two, since `y = f(x)` in a loop
# holds one while it fills the next.
_CACHE_BYTES = 128 << 20
_MAX_CACHED_BLOCKS = 16


def allocate(size: int, purpose: str) -> Array:
    """`size` uninitialised bytes, aligned to `abi.ALIGNMENT`.

    The block's own base is not an array, so NumPy makes the block the base of every view of it.
    """
    boundary, offset = abi.ALIGNMENT, 0
    if size >= STAGGERED_BYTES:
        boundary, offset = PAGE, next(_page_offsets)
    try:
        if size >= HUGE_PAGE:
            memory = _map_huge_pages(offset + size)
        else:
            memory = _aligned(np.empty(boundary + offset + size, np.uint8).data, boundary)
    except (MemoryError, OSError, OverflowError):
        raise exhausted(size, purpose) from None
    return np.frombuffer(memory, np.uint8, size, offset)


def exhausted(size: int, purpose: str) -> ExecutionError:
    return ExecutionError(f"cannot allocate {size:,} bytes for {purpose}")


def _aligned(memory: memoryview, boundary: int) -> memoryview:
    return memory[-address(np.frombuffer(memory, np.uint8)) % boundary :]


def _map_huge_pages(size: int) -> memoryview:
    mapping = mmap.mmap(-1, size + 2 * HUGE_PAGE, flags=mmap.MAP_PRIVATE)
    memory = _aligned(memoryview(mapping), HUGE_PAGE)
    # A last huge page is worth its memory if at least half of it is used.
    length = round(size / HUGE_PAGE) * HUGE_PAGE
    with contextlib.suppress(OSError):  # The kernel may be built without huge pages.
        mapping.madvise(mmap.MADV_HUGEPAGE, len(mapping) - len(memory), length)
    return memory


def address(array: Array) -> int:
    return int(array.ctypes.data)


def aligned_copy(array: Array, purpose: str) -> Array:
    """A row-major copy of `array` in a block of its own."""
    copy = allocate(array.nbytes, purpose).view(array.dtype).reshape(array.shape)
    np.copyto(copy, array)
    return copy


class BlockCache:
    """A few blocks of one size. A block is free when only `blocks` refers to it.

    The trampoline looks for a free block itself, and calls `grow` when there is none.
    """

    def __init__(self, size: int, purpose: str) -> None:
        self.blocks: list[Array] = []
        self._size = size
        self._limit = min(max(2, _CACHE_BYTES // size), _MAX_CACHED_BLOCKS)
        self._purpose = purpose

    def grow(self) -> Array:
        block = allocate(self._size, self._purpose)
        self.blocks.append(block)
        # The block that has been held longest is the least likely to come back.
        del self.blocks[: -self._limit]
        return block
