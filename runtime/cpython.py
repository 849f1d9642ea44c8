"""What generated code knows of the C interfaces of CPython and NumPy 2."""

import ctypes
from collections.abc import Sequence
from enum import IntEnum

from numpy._core import _multiarray_umath  # type: ignore[attr-defined]

from hloom.dialect import native as n
from hloom.dialect.bindings import Type
from hloom.dialect.native import Var
from hloom.runtime import system as s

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


class ArrayFlag(IntEnum):
    C_CONTIGUOUS = 0x1
    ALIGNED = 0x100
    WRITEABLE = 0x400


class NumPyFunction(IntEnum):
    """Places in NumPy's table of C functions."""

    NEW_FROM_DESCR = 94
    EQUIV_TYPES = 182
    SET_BASE_OBJECT = 282


def numpy_call(function: NumPyFunction, arguments: Sequence[Var], output: Type) -> Var:
    open_capsule = ctypes.PYFUNCTYPE(
        ctypes.POINTER(ctypes.c_size_t), ctypes.py_object, ctypes.c_char_p
    )(("PyCapsule_GetPointer", ctypes.pythonapi))
    table = open_capsule(_multiarray_umath._ARRAY_API, None)
    return n.call(s.to_pointer(table[function]), arguments, output)[0]


def constant(value: object) -> Var:
    """A pointer to an object that is never freed."""
    return s.to_pointer(id(value))


def has_type(value: Var, type_: type) -> Var:
    """Whether an object is of exactly this type."""
    return s.same(s.get_pointer(value, Object.TYPE), id(type_))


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
