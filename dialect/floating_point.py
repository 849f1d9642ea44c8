"""The floating-point mode of the thread that compiles, on which folded constants depend."""

import ctypes
from collections.abc import Iterator
from contextlib import contextmanager

# Of glibc's `femode_t`, and its `FE_DFL_MODE`.
MODE_BYTES, DEFAULT_MODE = 8, -1

_libm = ctypes.PyDLL("libm.so.6")


@contextmanager
def default_mode() -> Iterator[None]:
    """Round to nearest and keep subnormals. A thread that starts meanwhile inherits that."""
    saved = ctypes.create_string_buffer(MODE_BYTES)
    _libm.fegetmode(saved)
    try:
        _libm.fesetmode(ctypes.c_void_p(DEFAULT_MODE))
        yield
    finally:
        _libm.fesetmode(saved)
