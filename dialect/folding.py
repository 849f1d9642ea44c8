"""What is known at compile time about the elements of a value."""

from typing import Any

import numpy as np

from hloom.dialect import constants, dtypes, graph
from hloom.dialect.bindings import Operation, Value
from hloom.dialect.constants import Array
from hloom.dialect.dtypes import DType

_TRANSPARENT = ("stablehlo.broadcast_in_dim", "stablehlo.convert", "stablehlo.reshape")
CONSTANT_PRODUCERS = frozenset({"stablehlo.constant", *_TRANSPARENT})
COMPARISONS: dict[str, np.ufunc] = {
    "EQ": np.equal,
    "NE": np.not_equal,
    "LT": np.less,
    "LE": np.less_equal,
    "GT": np.greater,
    "GE": np.greater_equal,
}


def splat_element(value: Value) -> Any | None:
    """The NumPy scalar that fills `value`, seen through broadcasts, reshapes and converts."""
    source, steps = _trace(value)
    element = None if source is None else constants.read_splat(source)
    for op in steps:
        if element is not None and op.name == "stablehlo.convert":
            element = convert(element, graph.dtype(op.result))
    return None if element is None else element[()]


def elements(value: Value) -> Array | None:
    """The read-only elements of a constant, seen through broadcasts, reshapes and converts."""
    if (element := splat_element(value)) is not None:
        return np.broadcast_to(element, graph.shape(value))
    source, steps = _trace(value)
    if source is None or not constants.is_dense(source):
        return None
    array = constants.read(source)
    for op in steps:
        if op.name == "stablehlo.broadcast_in_dim":
            array = broadcast(array, op)
        elif op.name == "stablehlo.reshape":
            array = array.reshape(graph.shape(op.result))
        elif (converted := convert(array, graph.dtype(op.result))) is not None:
            array = converted
        else:
            return None
    return array


def convert(array: Array, target: DType) -> Array | None:
    """What `stablehlo.convert` makes of `array`; None where NumPy may differ from run time."""
    source = dtypes.from_numpy(array.dtype)
    if source is target:
        return array
    if source.is_complex and not target.is_complex:
        return None if target.is_bool else convert(array.real, target)
    with np.errstate(all="ignore"):
        if source.is_narrow_float:
            array = array.astype(np.float32)
        if source.is_float and target.is_integer:
            return _saturate(array.astype(np.float64), target)
        if target.is_narrow_float:
            return _narrow(array, target)
        return array.astype(target.numpy)


def _trace(value: Value) -> tuple[Operation | None, list[Operation]]:
    """The constant op behind `value`, and the ops that lead from it to `value`."""
    steps = []
    op = graph.producer(value)
    while op is not None and op.name in _TRANSPARENT:
        steps.append(op)
        op = graph.producer(op.operands[0])
    if op is None or op.name != "stablehlo.constant":
        return None, []
    return op, steps[::-1]


def broadcast(array: Array, op: Operation) -> Array:
    """What the `broadcast_in_dim` op makes of `array`."""
    dimensions, shape = graph.integers(op, "broadcast_dimensions"), graph.shape(op.result)
    ordered = array.transpose(sorted(range(array.ndim), key=dimensions.__getitem__))
    added = tuple(d for d in range(len(shape)) if d not in dimensions)
    return np.broadcast_to(np.expand_dims(ordered, added), shape)


def _saturate(array: Array, target: DType) -> Array:
    limits = np.iinfo(target.numpy)
    # The maximum of a 64-bit type is no f64, but the power of two above it is.
    high, low = array >= float(limits.max + 1), array <= float(limits.min)
    result = np.where(high | low | np.isnan(array), 0, array).astype(target.numpy)
    result[high], result[low] = limits.max, limits.min
    return result


def _narrow(array: Array, target: DType) -> Array | None:
    single = array.astype(np.float32)
    result = single.astype(target.numpy)
    # The 8-bit formats disagree on overflow, and one of them has no zero or sign.
    if target.bits == 8 and not np.isfinite(result.astype(np.float32)).all():
        return None
    if target.name == "f8E8M0FNU" and not (result.astype(np.float64) == array).all():
        return None
    # Going by way of f32 rounds twice, which shows only where the first step lands on a tie.
    inexact = (single.astype(array.dtype) != array) & np.isfinite(single)
    below, above = (
        np.nextafter(single, np.float32(end)).astype(target.numpy) for end in (-np.inf, np.inf)
    )
    return None if (inexact & (below != above)).any() else result
