"""What generated code knows of the C interfaces of CPython and NumPy 2."""

import ctypes
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from enum import IntEnum

import numpy as np
from numpy._core import _multiarray_umath  # type: ignore[attr-defined]

from hloom.dialect import native as n
from hloom.dialect.bindings import Type
from hloom.dialect.native import Var
from hloom.runtime.native import system as s

METH_FASTCALL_WITH_KEYWORDS = 0x80 | 0x2


class Object(IntEnum):
    """Offsets in `PyObject`, tuples and lists."""

    REFERENCES = 0
    TYPE = 8
    LENGTH = 16
    LIST_ITEMS = 24


class Array(IntEnum):
    """Offsets in `PyArrayObject`."""

    DATA = 16
    RANK = 24
    SHAPE = 32
    DTYPE = 56
    FLAGS = 64


class Buffer(IntEnum):
    """Offsets in `Py_buffer`."""

    DATA = 0
    BYTES = 16
    END = 80


class ArrayFlag(IntEnum):
    C_CONTIGUOUS = 0x1
    ALIGNED = 0x100
    WRITEABLE = 0x400


class NumPyFunction(IntEnum):
    """Places in NumPy's table of C functions."""

    NEW_FROM_DESCR = 94
    EQUIV_TYPES = 182
    SET_BASE_OBJECT = 282


# The objects that the code refers to, which are never freed.
_OBJECTS = {"None": None, "tuple": tuple, "ndarray": np.ndarray, "out": sys.intern("out")}


def symbols() -> dict[str, int]:
    """The addresses that `numpy_call` and `constant` leave to the loader."""
    open_capsule = ctypes.PYFUNCTYPE(
        ctypes.POINTER(ctypes.c_size_t), ctypes.py_object, ctypes.c_char_p
    )(("PyCapsule_GetPointer", ctypes.pythonapi))
    table = open_capsule(_multiarray_umath._ARRAY_API, None)
    functions = {f"numpy.{function.name}": table[function] for function in NumPyFunction}
    return functions | {f"python.{name}": id(value) for name, value in _OBJECTS.items()}


def numpy_call(function: NumPyFunction, arguments: Sequence[Var], output: Type) -> Var:
    return s.c_call(f"numpy.{function.name}", arguments, output)


def constant(name: str) -> Var:
    """A pointer to one of `_OBJECTS`."""
    return n.external(f"python.{name}")


def has_type(value: Var, name: str) -> Var:
    """Whether an object is of exactly this type."""
    return s.same(s.get_pointer(value, Object.TYPE), constant(name))


@contextmanager
def holding_gil() -> Iterator[None]:
    """An exception that is set meanwhile stays set, on a thread that Python has made."""
    state = s.c_call("PyGILState_Ensure", [], n.int_type(32))
    yield
    s.c_do("PyGILState_Release", state)


def call(function: Var, *words: Var) -> Var:
    """Call a Python function on integers and drop its result. False if it raises an exception."""
    arguments = [s.c_call("PyLong_FromSize_t", [word], n.ptr()) for word in words]
    vector, exist = n.alloca(s.WORD * max(1, len(words)), s.WORD), s.truth(True)
    for index, argument in enumerate(arguments):
        s.put(vector, index * s.WORD, argument)
        exist &= ~s.same(argument, 0)
    operands = [function, vector, s.word(len(words)), s.null()]
    result = s.choose(exist, lambda: s.c_call("PyObject_Vectorcall", operands, n.ptr()), s.null)
    for each in (*arguments, result):
        drop(each)
    return ~s.same(result, 0)


def tuple_items(value: Var) -> Var:
    return n.offset(value, tuple.__basicsize__)


def item(pointers: Var, index: Var | int) -> Var:
    return s.get_pointer(pointers, index * s.WORD)


def retain(value: Var) -> Var:
    s.c_do("Py_IncRef", value)
    return value


def drop(value: Var) -> None:
    """Give up a reference, which may be null."""
    s.c_do("Py_DecRef", value)
