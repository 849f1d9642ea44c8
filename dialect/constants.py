"""Dense constants to and from NumPy arrays."""

import ctypes
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from hloom.dialect import dtypes
from hloom.dialect.bindings import Attribute, Operation, ir, libraries

Array: TypeAlias = np.ndarray[Any, np.dtype[Any]]

# The Python classes cannot read bf16, f8 or complex constants. MLIR's C API reads them all.
_capi = ctypes.CDLL(str(next(Path(libraries.__path__[0]).glob("libTorchMLIRAggregateCAPI.*"))))
_attribute = ctypes.CFUNCTYPE(ctypes.c_void_p, ctypes.c_void_p, ctypes.c_char_p, ctypes.c_size_t)(
    ("mlirOperationGetAttributeByName", _capi)
)
_raw_data = ctypes.CFUNCTYPE(ctypes.c_void_p, ctypes.c_void_p)(
    ("mlirDenseElementsAttrGetRawData", _capi)
)
_is_splat = ctypes.CFUNCTYPE(ctypes.c_bool, ctypes.c_void_p)(
    ("mlirDenseElementsAttrIsSplat", _capi)
)
_is_dense = ctypes.CFUNCTYPE(ctypes.c_bool, ctypes.c_void_p)(
    ("mlirAttributeIsADenseElements", _capi)
)
_capsule_pointer = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)
_capsule_name = ctypes.PYFUNCTYPE(ctypes.c_char_p, ctypes.py_object)(
    ("PyCapsule_GetName", ctypes.pythonapi)
)


def _value_attribute(op: Operation) -> int:
    capsule = op.operation._CAPIPtr
    return int(_attribute(_capsule_pointer(capsule, _capsule_name(capsule)), b"value", 5))


def identity(op: Operation) -> int:
    """A number that two constant ops of one context share when their type and bits are equal."""
    return _value_attribute(op)


def is_dense(op: Operation) -> bool:
    """Whether a constant op holds its elements inline, and not in a `dense_resource`."""
    return bool(_is_dense(_value_attribute(op)))


def is_splat(op: Operation) -> bool:
    """Whether every element of a constant op is the same."""
    return is_dense(op) and bool(_is_splat(_value_attribute(op)))


def read(op: Operation) -> Array:
    """The elements of a dense constant op: a read-only view, which keeps the context alive."""
    type_ = op.result.type
    dtype, shape = dtypes.from_mlir(type_.element_type).numpy, tuple(type_.shape)
    if 0 in shape:
        return np.empty(shape, dtype)
    if not is_dense(op):
        raise ValueError("a dense_resource constant cannot be read in place")
    attribute = _value_attribute(op)
    stored = () if _is_splat(attribute) else shape
    size = int(np.prod(stored, dtype=np.int64)) * dtype.itemsize
    memory: Any = (ctypes.c_char * size).from_address(_raw_data(attribute))
    memory.context = op.context
    return np.broadcast_to(np.frombuffer(memory, dtype).reshape(stored), shape)


def read_splat(op: Operation) -> Array | None:
    """The one element of a splat constant op, with rank 0. Far cheaper than `read`."""
    attribute, type_ = _value_attribute(op), op.result.type
    if not _is_dense(attribute) or not _is_splat(attribute) or 0 in type_.shape:
        return None
    dtype = dtypes.from_mlir(type_.element_type).numpy
    return np.ndarray((), dtype, ctypes.string_at(_raw_data(attribute), dtype.itemsize))


def attribute(array: Array, shape: tuple[int, ...] | None = None) -> Attribute:
    """A dense attribute of `array`. With `shape`, a splat of its one element."""
    dtype = dtypes.from_numpy(array.dtype)
    type_ = dtype.tensor(array.shape if shape is None else shape)
    flat = np.ascontiguousarray(array).reshape(-1)
    if 0 in type_.shape:
        flat = flat[:0]
    return ir.DenseElementsAttr.get(flat if dtype.is_bool else flat.view(np.uint8), type=type_)
