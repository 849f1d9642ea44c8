"""Where the elements of a `dense_resource` constant lie in memory.

No API gives that address. The bytecode writer, though, hands a blob to its output callback without
copying it, and the bytes that come before say which of the pieces it is.
"""

import ctypes

from hloom.dialect import bytecode, callbacks, capi


class _Piece(ctypes.Structure):
    _fields_ = (("address", ctypes.c_void_p), ("size", ctypes.c_size_t))


# MLIR passes a second argument, of no use here.
_CALLBACK = ctypes.CFUNCTYPE(None, _Piece)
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
    for kind, start, length in bytecode.sections(head):
        if kind == bytecode.RESOURCE_SECTION and length:
            alignment, position = bytecode.varint(head, start)
            size, position = bytecode.varint(head, position)
            return (addresses[position + -position % alignment], size) if size else None
    return None
