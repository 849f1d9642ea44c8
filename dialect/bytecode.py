"""Parsing MLIR bytecode and portable artifacts, without a copy.

Bytecode must lie in memory as aligned as its resources are, which `Module.parse` cannot arrange.
"""

import ctypes
import mmap

from hloom.dialect import capi
from hloom.dialect.bindings import Module, ir

_parse = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.c_void_p, ctypes.c_void_p, ctypes.c_size_t)(
    ("mlirModuleCreateParse", capi.LIBRARY)
)
_deserialize = ctypes.PYFUNCTYPE(
    ctypes.c_void_p, ctypes.c_void_p, ctypes.c_size_t, ctypes.c_void_p
)(("stablehloDeserializePortableArtifactNoError", capi.LIBRARY))


def parse(pages: mmap.mmap, is_artifact: bool) -> Module:
    """The verified module. On failure, emit diagnostics and raise `ValueError`.

    Mapped memory starts on a page. The parser copies what it keeps.
    """
    address = ctypes.addressof(ctypes.c_char.from_buffer(pages))
    context, size = capi.handle(ir.Context.current), len(pages)
    module = _deserialize(address, size, context) if is_artifact else _parse(context, address, size)
    if not module:
        raise ValueError("the bytecode is invalid")
    return ir.Module._CAPICreate(capi.capsule(module, like=ir.Module.create()))
