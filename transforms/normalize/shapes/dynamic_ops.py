"""StableHLO ops that take a shape, a padding or a bound as an operand.

Where such an operand is known only at run time, the result type must be static, and it decides.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from hloom.dialect import graph, hlo, views
from hloom.dialect.bindings import Operation, Value, ir
from hloom.dialect.dtypes import I32, I64
from hloom.dialect.graph import Shape
from hloom.dialect.views import ConvDims, GatherDims, Window
from hloom.transforms.normalize.shapes.evaluation import Evaluator, data_dependent
from hloom.transforms.normalize.shapes.inference import convolution_shape
from hloom.transforms.normalize.shapes.rules import rule, shape_error


def output_shape(op: Operation, known: Evaluator, operand: Value, result: int = 0) -> Shape:
    """The shape that `operand` holds, or else the static shape of that result of `op`."""
    shape = known.integers(operand)
    if shape is None:
        return _declared_shape(op, result)
    if min(shape, default=0) < 0:
        raise shape_error(op, f"is given the shape {shape}, which has a negative size")
    return shape


def _declared_shape(op: Operation, result: int = 0) -> Shape:
    if not op.results[result].type.has_static_shape:
        raise data_dependent(op)
    return graph.shape(op.results[result])


@rule("stablehlo.get_dimension_size")
def get_dimension_size(op: Operation, known: Evaluator) -> Value:
    size = graph.shape(op.operands[0])[graph.integer(op, "dimension")]
    if size > np.iinfo(np.int32).max:
        if {user.name for user in graph.users(op.result)} == {"stablehlo.convert"}:
            return hlo.full((), size, I64)
        raise shape_error(op, f"cannot give the size {size} as an i32")
    return hlo.full((), size, I32)


@rule("stablehlo.set_dimension_size")
def set_dimension_size(op: Operation, known: Evaluator) -> Value:
    x, dimension = op.operands[0], graph.integer(op, "dimension")
    (size,) = known.integers(op.operands[1]) or (_declared_shape(op)[dimension],)
    if not 0 <= size <= graph.shape(x)[dimension]:
        raise shape_error(op, f"cannot give dimension {dimension} of {x.type} the size {size}")
    return hlo.slice_in_dim(x, dimension, 0, size)


@rule("stablehlo.dynamic_iota")
def dynamic_iota(op: Operation, known: Evaluator) -> Value:
    shape = output_shape(op, known, op.operands[0])
    return hlo.iota(shape, graph.integer(op, "iota_dimension"), graph.dtype(op.result))


@rule("stablehlo.dynamic_reshape")
def dynamic_reshape(op: Operation, known: Evaluator) -> Value:
    return hlo.reshape(op.operands[0], output_shape(op, known, op.operands[1]))


@rule("stablehlo.dynamic_broadcast_in_dim")
def dynamic_broadcast_in_dim(op: Operation, known: Evaluator) -> Value:
    shape = output_shape(op, known, op.operands[1])
    return hlo.broadcast_in_dim(op.operands[0], shape, graph.integers(op, "broadcast_dimensions"))


@rule("stablehlo.dynamic_gather")
def dynamic_gather(op: Operation, known: Evaluator) -> Value:
    x, indices, slice_sizes = op.operands
    dims, sizes = GatherDims.of(op), known.integers(slice_sizes)
    if sizes is None:
        shape = _declared_shape(op)
        kept = views.other_dims(
            graph.rank(x), dims.collapsed_slice_dims + dims.operand_batching_dims
        )
        window = {d: shape[offset] for d, offset in zip(kept, dims.offset_dims, strict=True)}
        sizes = tuple(window.get(d, min(size, 1)) for d, size in enumerate(graph.shape(x)))
    return hlo.gather(x, indices, dims, sizes)


@rule("stablehlo.dynamic_pad")
def dynamic_pad(op: Operation, known: Evaluator) -> Value:
    x, padding_value, *amounts = op.operands
    low, high, interior = map(known.integers, amounts)
    if low is not None and high is not None and interior is not None:
        return hlo.pad(x, padding_value, low, high, interior)
    for d, size in enumerate(_declared_shape(op)):
        step = hlo.add(entry(amounts[2], [d]), hlo.full((), 1, I64))
        x = _pad_dimension(x, padding_value, d, size, entry(amounts[0], [d]), step)
    return x


@rule("stablehlo.real_dynamic_slice")
def real_dynamic_slice(op: Operation, known: Evaluator) -> Value:
    x, start, limit, stride = op.operands
    starts, limits, strides = map(known.integers, (start, limit, stride))
    if starts is not None and limits is not None and strides is not None:
        return hlo.slice_(x, starts, limits, strides)
    extents = _known_difference(limit, start, known)
    if extents is not None and strides is not None and min(strides, default=1) > 0:
        shape = tuple(-(-extent // step) for extent, step in zip(extents, strides, strict=True))
    else:
        shape = _declared_shape(op)
    if not all(0 <= size <= whole for size, whole in zip(shape, graph.shape(x), strict=True)):
        raise shape_error(op, f"cannot take a slice of shape {shape} from {x.type}")
    if strides is not None and set(strides) <= {1}:
        return hlo.dynamic_slice(x, [entry(start, [d]) for d in range(len(shape))], shape)
    for d, size in enumerate(shape):
        first, step = (hlo.broadcast_in_dim(entry(v, [d]), [size]) for v in (start, stride))
        x = hlo.take(x, hlo.add(first, hlo.multiply(hlo.iota([size], 0, I64), step)), d)
    return x


def difference(limit: Value, start: Value) -> Value | None:
    """`limit - start`, where `limit` is written as `start` plus something, as JAX does."""
    add = graph.producer(limit, "stablehlo.add")
    if add is None or start not in list(add.operands):
        return None
    return add.operands[1] if add.operands[0] == start else add.operands[0]


def _known_difference(limit: Value, start: Value, known: Evaluator) -> Shape | None:
    sizes = difference(limit, start)
    return None if sizes is None else known.integers(sizes)


@rule("stablehlo.dynamic_conv")
def dynamic_conv(op: Operation, known: Evaluator) -> Value:
    lhs, rhs, padding = op.operands
    dims, attributes = ConvDims.of(op), graph.attributes(op)
    kernel = tuple(graph.shape(rhs)[d] for d in dims.kernel_spatial_dimensions)
    strides, base, dilations = (
        graph.integers(op, name, [1] * len(kernel))
        for name in ("window_strides", "lhs_dilation", "rhs_dilation")
    )
    window = Window(kernel, strides, ((0, 0),) * len(kernel), base, dilations)
    if (amounts := known.integers(padding)) is not None:
        window = replace(window, padding=tuple(zip(amounts[::2], amounts[1::2], strict=True)))
        shape = convolution_shape(op, window)
    else:
        shape, zero = _declared_shape(op), hlo.full((), 0, graph.dtype(lhs))
        attributes.pop("lhs_dilation", None)
        for i, d in enumerate(dims.input_spatial_dimensions):
            count = shape[dims.output_spatial_dimensions[i]]
            size = (count - 1) * strides[i] + views.dilated(kernel[i], dilations[i]) if count else 0
            low, step = entry(padding, [i, 0]), hlo.full((), base[i], I64)
            lhs = _pad_dimension(lhs, zero, d, size, low, step)
    attributes["padding"] = window.padding_attribute()
    type_ = ir.RankedTensorType.get(list(shape), op.result.type.element_type)
    return hlo.create("convolution", [lhs, rhs], [type_], attributes).result


def entry(table: Value, index: Sequence[int]) -> Value:
    entry = hlo.slice_(table, index, [i + 1 for i in index])
    return hlo.convert(hlo.reshape(entry, ()), I64)


def _pad_dimension(x: Value, fill: Value, d: int, size: int, low: Value, step: Value) -> Value:
    """`x` with `size` elements along `d`, where its own lie `step` apart from `low` on."""
    shape = [size if i == d else extent for i, extent in enumerate(graph.shape(x))]
    filled = hlo.broadcast_in_dim(fill, shape)
    if not graph.size(x):
        return filled
    step = hlo.broadcast_in_dim(step, [size])
    offset = hlo.subtract(hlo.iota([size], 0, I64), hlo.broadcast_in_dim(low, [size]))
    last = hlo.full([size], graph.shape(x)[d] - 1, I64)
    source = hlo.clamp(hlo.full_like(last, 0), hlo.divide(offset, step), last)
    is_own = hlo.compare("EQ", hlo.multiply(source, step), offset)
    return hlo.select(hlo.broadcast_in_dim(is_own, shape, [d]), hlo.take(x, source, d), filled)
