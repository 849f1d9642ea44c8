"""Parsing MLIR bytecode and portable artifacts, without a copy.

Bytecode must lie in memory as aligned as its resources are, which `Module.parse` cannot arrange.
"""

import ctypes
import mmap
from contextlib import suppress

from hloom.dialect import capi
from hloom.dialect.bindings import Module, ir

MAGIC = b"ML\xefR"
STRING_SECTION, RESOURCE_SECTION = 0, 5
_IS_ALIGNED = 0x80
_MAX_SECTIONS = 16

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


def varint(data: bytearray | mmap.mmap, position: int) -> tuple[int, int]:
    """A number whose first byte gives its length in trailing zeros, and the position after it."""
    first = data[position]
    if not first:
        return int.from_bytes(data[position + 1 : position + 9], "little"), position + 9
    length = (first & -first).bit_length()
    return int.from_bytes(data[position : position + length], "little") >> length, position + length


def producer(data: bytearray | mmap.mmap) -> tuple[bytes, int]:
    """The name of the program that wrote `data`, and the position after it."""
    start = varint(data, len(MAGIC))[1] if len(data) > len(MAGIC) else 0
    end = max(data.find(b"\0", start), start)
    return bytes(data[start:end]), end + 1


def sections(data: bytearray | mmap.mmap) -> list[tuple[int, int, int]]:
    """The kind, start and length of each section, as far as `data` goes."""
    found, position = [], producer(data)[1]
    with suppress(IndexError, ZeroDivisionError):
        for _ in range(_MAX_SECTIONS):
            kind = data[position]
            length, position = varint(data, position + 1)
            if kind & _IS_ALIGNED:
                alignment, position = varint(data, position)
                position += -position % alignment
            found.append((kind & ~_IS_ALIGNED, position, length))
            position += length
    return found


def strings(data: mmap.mmap) -> set[bytes]:
    """The names of dialects and ops, among other strings. On damaged bytecode, any set."""
    for kind, start, length in sections(data):
        if kind == STRING_SECTION:
            end = min(start + length, len(data))
            with suppress(IndexError):
                count, start = varint(data, start)
                for _ in range(min(count, end - start)):
                    start = varint(data, start)[1]
            return set(data[start:end].split(b"\0"))
    return set()
