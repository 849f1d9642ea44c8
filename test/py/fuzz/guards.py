"""Memory in which a stray access faults."""

import ctypes
import mmap

import numpy as np

_PAGE = mmap.PAGESIZE
_NO_ACCESS = 0
_mprotect = ctypes.CDLL(None).mprotect
_mprotect.argtypes = [ctypes.c_void_p, ctypes.c_size_t, ctypes.c_int]
# Wide enough that an access which is off by a whole row still lands in it.
_GUARD_BYTES = 256 * _PAGE


def block(size, at_end, poison, most_poisoned=None):
    """`size` bytes of `poison` between two guards, touching the second one if `at_end`."""
    inner = -(-size // _PAGE) * _PAGE
    memory = memoryview(mmap.mmap(-1, inner + 2 * _GUARD_BYTES, flags=mmap.MAP_PRIVATE))
    pages = np.frombuffer(memory, np.uint8)
    pages[_GUARD_BYTES:-_GUARD_BYTES][:most_poisoned] = poison
    for start in (0, _GUARD_BYTES + inner):
        assert _mprotect(pages.ctypes.data + start, _GUARD_BYTES, _NO_ACCESS) == 0
    return np.frombuffer(memory, np.uint8, size, _GUARD_BYTES + (inner - size) * at_end)


def poisoned_like(array, at_end, poison):
    return block(array.nbytes, at_end, poison).view(array.dtype).reshape(array.shape)


def guarded(array, at_end, poison=0xFF):
    copy = poisoned_like(array, at_end, poison)
    copy[...] = array
    return copy
