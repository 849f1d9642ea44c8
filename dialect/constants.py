"""Dense constants to and from NumPy arrays."""

import ctypes
from typing import Any, TypeAlias

import numpy as np

from hloom.dialect import capi, dtypes, resources
from hloom.dialect.bindings import Attribute, Operation, ir
from hloom.dialect.errors import unsupported

Array: TypeAlias = np.ndarray[Any, np.dtype[Any]]

# The Python classes cannot read bf16, f8 or complex constants. MLIR's C API reads them all.
_attribute = capi.quick("mlirOperationGetAttributeByName", capi.HANDLE, capi.HANDLE, *capi.TEXT)
_raw_data = capi.quick("mlirDenseElementsAttrGetRawData", capi.HANDLE, capi.HANDLE)
_is_splat = capi.quick("mlirDenseElementsAttrIsSplat", ctypes.c_bool, capi.HANDLE)
_is_dense = capi.quick("mlirAttributeIsADenseElements", ctypes.c_bool, capi.HANDLE)
_is_resource = capi.quick("mlirAttributeIsADenseResourceElements", ctypes.c_bool, capi.HANDLE)


def _value_attribute(op: Operation) -> int:
    return int(_attribute(capi.handle(op.operation), b"value", 5))


def identity(op: Operation) -> int:
    """A number that two constant ops of one context share when their type and bits are equal."""
    return _value_attribute(op)


def is_dense(op: Operation) -> bool:
    """Whether a constant op lists its elements, inline or in a `dense_resource`."""
    return bool(_is_dense(_value_attribute(op))) or is_resource(op)


def is_resource(op: Operation) -> bool:
    return bool(_is_resource(_value_attribute(op)))


def is_splat(op: Operation) -> bool:
    """Whether every element of a constant op is the same."""
    attribute = _value_attribute(op)
    return bool(_is_dense(attribute) and _is_splat(attribute))


def read(op: Operation) -> Array:
    """The elements of a dense constant op: a read-only view, which keeps the context alive."""
    type_ = op.result.type
    dtype, shape = dtypes.from_mlir(type_.element_type).numpy, tuple(type_.shape)
    if 0 in shape:
        return np.empty(shape, dtype)
    if not is_dense(op):
        raise unsupported(op, "is supported only with a dense<...> or dense_resource<...> value")
    stored = () if is_splat(op) else shape
    size = int(np.prod(stored, dtype=np.int64)) * dtype.itemsize
    address = _blob(op, size) if is_resource(op) else _raw_data(_value_attribute(op))
    memory: Any = (ctypes.c_char * size).from_address(address)
    memory.context = op.context
    return np.broadcast_to(np.frombuffer(memory, dtype).reshape(stored), shape)


def _blob(op: Operation, size: int) -> int:
    blob = resources.find_blob(capi.handle(op.operation))
    if blob is None:
        raise unsupported(op, "names a dense_resource whose data is not in the module")
    if blob[1] != size:
        raise unsupported(op, f"needs {size} bytes, but its dense_resource has {blob[1]}")
    return blob[0]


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
