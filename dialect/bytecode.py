"""Parsing MLIR bytecode.

Bytecode must lie in memory as aligned as its resources are, which `Module.parse` cannot arrange.
"""

import ctypes
import mmap

from hloom.dialect import capi
from hloom.dialect.bindings import Module, ir

_parse = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.c_void_p, ctypes.c_void_p, ctypes.c_size_t)(
    ("mlirModuleCreateParse", capi.LIBRARY)
)


def parse(data: bytes) -> Module:
    """The verified module. On failure, emit diagnostics and raise `ValueError`."""
    # Mapped memory starts on a page. The parser copies what it keeps.
    with mmap.mmap(-1, len(data)) as pages:
        pages.write(data)
        address = ctypes.addressof(ctypes.c_char.from_buffer(pages))
        module = _parse(capi.handle(ir.Context.current), address, len(data))
    if not module:
        raise ValueError("the bytecode is invalid")
    return ir.Module._CAPICreate(capi.capsule(module, like=ir.Module.create()))
