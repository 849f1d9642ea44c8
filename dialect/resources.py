"""Where the elements of a `dense_resource` constant lie in memory.

No API gives that address. The bytecode writer, though, hands a blob to its output callback without
copying it, and the bytes that come before say which of the pieces it is.
"""

import ctypes

from hloom.dialect import callbacks, capi


class _Piece(ctypes.Structure):
    _fields_ = (("address", ctypes.c_void_p), ("size", ctypes.c_size_t))


# MLIR passes a second argument, of no use here.
_CALLBACK = ctypes.CFUNCTYPE(None, _Piece)
_MAGIC_BYTES = 4
_RESOURCE_SECTION = 5
_IS_ALIGNED = 0x80
# All that precedes the blob describes one op, and is far shorter than this.
_HEAD_BYTES = 1 << 20


def find_blob(operation: int) -> tuple[int, int] | None:
    """The address and size of the one blob that an `MlirOperation` refers to, if it has data."""
    head, addresses = bytearray(), {}

    def receive(piece: _Piece) -> None:
        address, size = piece.address, piece.size
        if size and len(head) < _HEAD_BYTES:
            addresses[len(head)] = address
            head.extend(ctypes.string_at(address, min(size, _HEAD_BYTES)))

    write = ctypes.PYFUNCTYPE(None, ctypes.c_void_p, _CALLBACK, ctypes.c_void_p)
    with callbacks.Guarded(receive) as callback:
        write(("mlirOperationWriteBytecode", capi.LIBRARY))(operation, _CALLBACK(callback), None)
    _, position = _varint(head, _MAGIC_BYTES)
    position = head.index(0, position) + 1  # past the producer's name
    while position < len(head):
        section = head[position]
        length, position = _varint(head, position + 1)
        if section & _IS_ALIGNED:
            alignment, position = _varint(head, position)
            position += -position % alignment
        if section & ~_IS_ALIGNED == _RESOURCE_SECTION and length:
            alignment, position = _varint(head, position)
            size, position = _varint(head, position)
            return (addresses[position + -position % alignment], size) if size else None
        position += length
    return None


def _varint(data: bytearray, position: int) -> tuple[int, int]:
    """A number whose first byte gives its length in trailing zeros, and the position after it."""
    first = data[position]
    if not first:
        return int.from_bytes(data[position + 1 : position + 9], "little"), position + 9
    length = (first & -first).bit_length()
    return int.from_bytes(data[position : position + length], "little") >> length, position + length
