"""The attributes of a custom call, as an FFI handler takes them. The IR is jaxlib's."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from jaxlib.mlir import ir as jax_ir

from hloom.dialect import dtypes
from hloom.dialect.errors import Error
from hloom.dialect.image import CustomCall
from hloom.jax_backend import ffi

ir: Any = jax_ir

_ARRAYS = {
    ir.DenseBoolArrayAttr: np.bool_,
    ir.DenseI8ArrayAttr: np.int8,
    ir.DenseI16ArrayAttr: np.int16,
    ir.DenseI32ArrayAttr: np.int32,
    ir.DenseI64ArrayAttr: np.int64,
    ir.DenseF32ArrayAttr: np.float32,
    ir.DenseF64ArrayAttr: np.float64,
}


def of(call: CustomCall) -> dict[str, Any]:
    """Each is a NumPy scalar or array, bytes, or another such dictionary."""
    with ir.Context() as context:
        context.allow_unregistered_dialects = True
        config = {named.name: named.attr for named in ir.Attribute.parse(call.config)}
        found = (config.get(name) for name in ("mhlo.backend_config", "backend_config"))
        return next((_value(x) for x in found if isinstance(x, ir.DictAttr)), {})


def _value(attribute: Any) -> Any:
    if isinstance(attribute, ir.DictAttr):
        return {named.name: _value(named.attr) for named in attribute}
    if isinstance(attribute, ir.StringAttr):
        return attribute.value_bytes
    if isinstance(attribute, ir.BoolAttr):
        return np.bool_(attribute.value)
    if isinstance(attribute, ir.IntegerAttr | ir.FloatAttr):
        return _numpy_type(attribute.type).type(attribute.value)
    if isinstance(attribute, ir.DenseIntElementsAttr | ir.DenseFPElementsAttr):
        elements = [attribute[index] for index in range(len(attribute))]
        return np.array(elements, _numpy_type(attribute.type.element_type))
    if type(attribute) in _ARRAYS:
        return np.array(list(attribute), _ARRAYS[type(attribute)])
    raise Error(f"an FFI handler cannot take the attribute {attribute}")


def _numpy_type(type_: Any) -> Any:
    return dtypes.DTYPES[str(type_).replace("si", "i")].numpy


def encode(blocks: ffi.Blocks, attributes: Mapping[str, Any]) -> list[int]:
    """The words of the record, which a handler expects in the order of the names."""
    names = sorted(attributes)
    encoded = [_encode(blocks, attributes[name]) for name in names]
    return ffi.sized(
        len(names),
        blocks.integers(*(kind for kind, _ in encoded)),
        blocks.words(*(_span(blocks, name.encode()) for name in names)),
        blocks.words(*(address for _, address in encoded)),
    )


def _encode(blocks: ffi.Blocks, value: Any) -> tuple[ffi.Attribute, int]:
    if isinstance(value, dict):
        return ffi.Attribute.DICTIONARY, blocks.words(*encode(blocks, value))
    if isinstance(value, bytes):
        return ffi.Attribute.STRING, _span(blocks, value)
    dtype, data = ffi.DATA_TYPES[dtypes.from_numpy(value.dtype).name], blocks.add(value.tobytes())
    if isinstance(value, np.ndarray):
        return ffi.Attribute.ARRAY, blocks.words(dtype, value.size, data)
    return ffi.Attribute.SCALAR, blocks.words(dtype, data)


def _span(blocks: ffi.Blocks, text: bytes) -> int:
    return blocks.words(blocks.add(text + b"\0"), len(text))
