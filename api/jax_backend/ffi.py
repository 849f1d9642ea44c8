"""The records of XLA's foreign function interface, as in jaxlib's include/xla/ffi/api/c_api.h.

Most begin with their size and a pointer to an extension. Every field takes a word.
"""

import ctypes
from array import array
from enum import IntEnum

from hloom.dialect.errors import ExecutionError

WORD = 8
VERSION = 0, 3


class Frame(IntEnum):
    EXTENSION = 8
    API = 16
    CONTEXT = 24
    OPERAND_COUNT = 56
    OPERANDS = 72
    RESULT_COUNT = 96
    RESULTS = 112
    ATTRIBUTES = 160
    FUTURE = 168
    END = 176


class Buffer(IntEnum):
    DATA = 24
    END = 48


class Api(IntEnum):
    ERROR_CREATE = 48
    STATE_SET = 104
    STATE_GET = 112
    FUTURE_CREATE = 152
    FUTURE_SET_AVAILABLE = 160
    FUTURE_SET_ERROR = 168


class Stage(IntEnum):
    INSTANTIATE = 0
    EXECUTE = 3


class Code(IntEnum):
    CANCELLED = 1
    RESOURCE_EXHAUSTED = 8
    INTERNAL = 13


class Attribute(IntEnum):
    ARRAY = 1
    DICTIONARY = 2
    SCALAR = 3
    STRING = 4


BUFFER_KIND = 1
TOKEN = 17
# By the names that MLIR gives them.
DATA_TYPES = {
    **{"i1": 1, "i8": 2, "i16": 3, "i32": 4, "i64": 5, "ui8": 6, "ui16": 7, "ui32": 8, "ui64": 9},
    **{"f16": 10, "f32": 11, "f64": 12, "complex<f32>": 15, "bf16": 16, "complex<f64>": 18},
    **{"f8E5M2": 19, "f8E4M3FN": 20, "f8E4M3B11FNUZ": 23, "f8E5M2FNUZ": 24, "f8E4M3FNUZ": 25},
    **{"f8E4M3": 28, "f8E3M4": 29, "f8E8M0FNU": 33},
}

_malloc = ctypes.PYFUNCTYPE(ctypes.c_size_t, ctypes.c_size_t)(("malloc", ctypes.pythonapi))


def sized(*fields: int) -> list[int]:
    """The words of a record with no extension."""
    return [WORD * (2 + len(fields)), 0, *fields]


def word_at(address: int) -> int:
    return ctypes.c_uint64.from_address(address).value


class Blocks:
    """Memory for records that native code will free. Before each is the address of the last."""

    HEADER_BYTES = 2 * WORD

    def __init__(self) -> None:
        self._last = 0

    def add(self, data: bytes) -> int:
        block: int = _malloc(self.HEADER_BYTES + len(data))
        if not block:
            raise ExecutionError("cannot allocate memory to load a program")
        ctypes.memmove(block, array("Q", [self._last, 0]).tobytes() + data, 2 * WORD + len(data))
        self._last = block
        return block + self.HEADER_BYTES

    def words(self, *values: int) -> int:
        return self.add(array("Q", values).tobytes())

    def integers(self, *values: int) -> int:
        """An array of C `int`s."""
        return self.add(array("i", values).tobytes())
