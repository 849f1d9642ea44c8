"""Typed builders for StableHLO ops. They build at the current insertion point and location."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from hloom.dialect import constants, graph
from hloom.dialect.bindings import Attribute, Operation, Type, Value, ir, stablehlo
from hloom.dialect.dtypes import BOOL, C64, C128, F32, DType
from hloom.dialect.graph import array_attribute, i64_attribute
from hloom.dialect.views import ConvDims, DotDims, GatherDims, ScatterDims, Window

Dims = Sequence[int]
# Builds the ops of a region from its arguments, and returns what the region yields.
Region = Callable[..., Value | Sequence[Value]]


def create(
    name: str,
    operands: Sequence[Value],
    results: Sequence[Type] | None = None,
    attributes: Mapping[str, Attribute] | None = None,
    regions: int = 0,
) -> Operation:
    """Any `stablehlo.<name>` op. Without `results`, the op infers its result types."""
    return ir.Operation.create(
        f"stablehlo.{name}",
        None if results is None else list(results),
        list(operands),
        dict(attributes or {}),
        regions=regions,
        infer_type=results is None,
    ).operation


def fill_region(op: Operation, index: int, types: Sequence[Type], build: Region) -> None:
    block = op.regions[index].blocks.append(*types)
    with ir.InsertionPoint(block):
        values = build(*block.arguments)
        create("return", [values] if isinstance(values, ir.Value) else values, [])


# Constants


def constant(array: Any) -> Value:
    attribute = constants.attribute(np.asarray(array))
    return create("constant", [], [attribute.type], {"value": attribute}).result


def full(shape: Dims, element: Any, dtype: DType) -> Value:
    with np.errstate(over="ignore"):
        attribute = constants.attribute(np.asarray(element).astype(dtype.numpy), tuple(shape))
    return create("constant", [], [attribute.type], {"value": attribute}).result


def full_like(like: Value, element: Any) -> Value:
    return full(graph.shape(like), element, graph.dtype(like))


def iota(shape: Dims, dimension: int, dtype: DType) -> Value:
    attributes = {"iota_dimension": i64_attribute(dimension)}
    return create("iota", [], [dtype.tensor(shape)], attributes).result


# Elementwise ops


def _unary(name: str) -> Callable[[Value], Value]:
    return lambda x: create(name, [x]).result


def _binary(name: str) -> Callable[[Value, Value], Value]:
    return lambda lhs, rhs: create(name, [lhs, rhs], [lhs.type]).result


abs_ = _unary("abs")
cbrt = _unary("cbrt")
ceil = _unary("ceil")
cosine = _unary("cosine")
count_leading_zeros = _unary("count_leading_zeros")
exponential = _unary("exponential")
exponential_minus_one = _unary("exponential_minus_one")
floor = _unary("floor")
imag = _unary("imag")
is_finite = _unary("is_finite")
log = _unary("log")
log_plus_one = _unary("log_plus_one")
logistic = _unary("logistic")
negate = _unary("negate")
not_ = _unary("not")
popcnt = _unary("popcnt")
real = _unary("real")
round_nearest_afz = _unary("round_nearest_afz")
round_nearest_even = _unary("round_nearest_even")
rsqrt = _unary("rsqrt")
sign = _unary("sign")
sine = _unary("sine")
sqrt = _unary("sqrt")
tan = _unary("tan")
tanh = _unary("tanh")

add = _binary("add")
and_ = _binary("and")
atan2 = _binary("atan2")
divide = _binary("divide")
maximum = _binary("maximum")
minimum = _binary("minimum")
multiply = _binary("multiply")
or_ = _binary("or")
power = _binary("power")
remainder = _binary("remainder")
shift_left = _binary("shift_left")
shift_right_arithmetic = _binary("shift_right_arithmetic")
shift_right_logical = _binary("shift_right_logical")
subtract = _binary("subtract")
xor = _binary("xor")


def complex_(real: Value, imag: Value) -> Value:
    dtype = C64 if graph.dtype(real) is F32 else C128
    return create("complex", [real, imag], [dtype.tensor(graph.shape(real))]).result


def compare(direction: str, lhs: Value, rhs: Value, total_order: bool = False) -> Value:
    attributes = {"comparison_direction": stablehlo.ComparisonDirectionAttr.get(direction)}
    if total_order:
        attributes["compare_type"] = stablehlo.ComparisonTypeAttr.get("TOTALORDER")
    return create("compare", [lhs, rhs], [BOOL.tensor(graph.shape(lhs))], attributes).result


def select(pred: Value, on_true: Value, on_false: Value) -> Value:
    return create("select", [pred, on_true, on_false], [on_true.type]).result


def clamp(low: Value, x: Value, high: Value) -> Value:
    return create("clamp", [low, x, high], [x.type]).result


def convert(x: Value, dtype: DType) -> Value:
    if graph.dtype(x) is dtype:
        return x
    return create("convert", [x], [dtype.tensor(graph.shape(x))]).result


def bitcast_convert(x: Value, dtype: DType) -> Value:
    shape, bits = graph.shape(x), graph.dtype(x).bits
    if bits != dtype.bits:
        shape = (*shape, bits // dtype.bits) if bits > dtype.bits else shape[:-1]
    return create("bitcast_convert", [x], [dtype.tensor(shape)]).result


# Data movement. A builder returns its operand where the op would change nothing.


def _like(x: Value, shape: Dims) -> Type:
    return ir.RankedTensorType.get(list(shape), x.type.element_type)


def reshape(x: Value, shape: Dims) -> Value:
    if graph.shape(x) == tuple(shape):
        return x
    return create("reshape", [x], [_like(x, shape)]).result


def broadcast_in_dim(x: Value, shape: Dims, dimensions: Dims = ()) -> Value:
    if graph.shape(x) == tuple(shape) and list(dimensions) == sorted(dimensions):
        return x
    attributes = {"broadcast_dimensions": array_attribute(dimensions)}
    return create("broadcast_in_dim", [x], [_like(x, shape)], attributes).result


def transpose(x: Value, permutation: Dims) -> Value:
    if list(permutation) == sorted(permutation):
        return x
    return create("transpose", [x], None, {"permutation": array_attribute(permutation)}).result


def reverse(x: Value, dimensions: Dims) -> Value:
    if not dimensions:
        return x
    return create("reverse", [x], [x.type], {"dimensions": array_attribute(dimensions)}).result


def slice_(x: Value, starts: Dims, limits: Dims, strides: Dims | None = None) -> Value:
    strides = strides or [1] * len(starts)
    if not any(starts) and tuple(limits) == graph.shape(x) and set(strides) <= {1}:
        return x
    attributes = {
        "start_indices": array_attribute(starts),
        "limit_indices": array_attribute(limits),
        "strides": array_attribute(strides),
    }
    return create("slice", [x], None, attributes).result


def slice_in_dim(x: Value, dimension: int, start: int, limit: int, stride: int = 1) -> Value:
    starts, limits, strides = [0] * graph.rank(x), list(graph.shape(x)), [1] * graph.rank(x)
    starts[dimension], limits[dimension], strides[dimension] = start, limit, stride
    return slice_(x, starts, limits, strides)


def pad(x: Value, padding_value: Value, low: Dims, high: Dims, interior: Dims = ()) -> Value:
    if not any([*low, *high, *interior]):
        return x
    attributes = {
        "edge_padding_low": array_attribute(low),
        "edge_padding_high": array_attribute(high),
        "interior_padding": array_attribute(interior or [0] * len(low)),
    }
    return create("pad", [x, padding_value], None, attributes).result


def concatenate(inputs: Sequence[Value], dimension: int) -> Value:
    if len(inputs) == 1:
        return inputs[0]
    return create("concatenate", inputs, None, {"dimension": i64_attribute(dimension)}).result


def dynamic_slice(x: Value, starts: Sequence[Value], sizes: Dims) -> Value:
    attributes = {"slice_sizes": array_attribute(sizes)}
    return create("dynamic_slice", [x, *starts], [_like(x, sizes)], attributes).result


def dynamic_update_slice(x: Value, update: Value, starts: Sequence[Value]) -> Value:
    return create("dynamic_update_slice", [x, update, *starts], [x.type]).result


def gather(x: Value, start_indices: Value, dims: GatherDims, slice_sizes: Dims) -> Value:
    attributes = {
        "dimension_numbers": dims.attribute(),
        "slice_sizes": array_attribute(slice_sizes),
    }
    return create("gather", [x, start_indices], None, attributes).result


def take(x: Value, indices: Value, dimension: int) -> Value:
    """The slices of `x` at a vector of clamped indices along one dimension."""
    offsets = tuple(d for d in range(graph.rank(x)) if d != dimension)
    sizes = [min(n, 1) if d == dimension else n for d, n in enumerate(graph.shape(x))]
    return gather(x, indices, GatherDims(offsets, (dimension,), (), (), (dimension,), 1), sizes)


# Contractions


def dot_general(lhs: Value, rhs: Value, dims: DotDims, dtype: DType | None = None) -> Value:
    shape = dims.result_shape(graph.shape(lhs), graph.shape(rhs))
    result = (dtype or graph.dtype(lhs)).tensor(shape)
    attributes = {"dot_dimension_numbers": dims.attribute()}
    return create("dot_general", [lhs, rhs], [result], attributes).result


def convolution(
    lhs: Value,
    rhs: Value,
    dims: ConvDims,
    window: Window,
    feature_group_count: int = 1,
    batch_group_count: int = 1,
    dtype: DType | None = None,
) -> Value:
    left = graph.shape(lhs)
    shape = [0] * len(left)
    shape[dims.output_batch_dimension] = left[dims.input_batch_dimension] // batch_group_count
    shape[dims.output_feature_dimension] = graph.shape(rhs)[dims.kernel_output_feature_dimension]
    positions = window.positions(tuple(left[d] for d in dims.input_spatial_dimensions))
    for d, count in zip(dims.output_spatial_dimensions, positions, strict=True):
        shape[d] = count
    attributes = {
        "dimension_numbers": dims.attribute(),
        "window_strides": array_attribute(window.strides),
        "padding": window.padding_attribute(),
        "lhs_dilation": array_attribute(window.base_dilations),
        "rhs_dilation": array_attribute(window.window_dilations),
        "feature_group_count": i64_attribute(feature_group_count),
        "batch_group_count": i64_attribute(batch_group_count),
    }
    result = (dtype or graph.dtype(lhs)).tensor(shape)
    return create("convolution", [lhs, rhs], [result], attributes).result


# Ops with regions


def _scalars(values: Sequence[Value]) -> list[Type]:
    return [_like(value, ()) for value in values]


def reduce(
    inputs: Sequence[Value], inits: Sequence[Value], dimensions: Dims, body: Region
) -> list[Value]:
    shape = [size for d, size in enumerate(graph.shape(inputs[0])) if d not in dimensions]
    attributes = {"dimensions": array_attribute(dimensions)}
    op = create("reduce", [*inputs, *inits], [_like(x, shape) for x in inits], attributes, 1)
    fill_region(op, 0, _scalars(inits) * 2, body)
    return list(op.results)


def reduce_window(
    inputs: Sequence[Value], inits: Sequence[Value], window: Window, body: Region
) -> list[Value]:
    shape = window.positions(graph.shape(inputs[0]))
    attributes = {
        "window_dimensions": array_attribute(window.dimensions),
        "window_strides": array_attribute(window.strides),
        "padding": window.padding_attribute(),
        "base_dilations": array_attribute(window.base_dilations),
        "window_dilations": array_attribute(window.window_dilations),
    }
    op = create("reduce_window", [*inputs, *inits], [_like(x, shape) for x in inits], attributes, 1)
    fill_region(op, 0, _scalars(inits) * 2, body)
    return list(op.results)


def scatter(
    inputs: Sequence[Value],
    indices: Value,
    updates: Sequence[Value],
    dims: ScatterDims,
    body: Region,
    unique_indices: bool = False,
) -> list[Value]:
    attributes = {
        "scatter_dimension_numbers": dims.attribute(),
        "unique_indices": ir.BoolAttr.get(unique_indices),
    }
    op = create("scatter", [*inputs, indices, *updates], [x.type for x in inputs], attributes, 1)
    fill_region(op, 0, _scalars(inputs) * 2, body)
    return list(op.results)


def sort(
    inputs: Sequence[Value], dimension: int, comparator: Region, is_stable: bool = True
) -> list[Value]:
    attributes = {"dimension": i64_attribute(dimension), "is_stable": ir.BoolAttr.get(is_stable)}
    op = create("sort", inputs, [x.type for x in inputs], attributes, 1)
    fill_region(op, 0, [type_ for type_ in _scalars(inputs) for _ in range(2)], comparator)
    return list(op.results)


def while_(carries: Sequence[Value], cond: Region, body: Region) -> list[Value]:
    types = [carry.type for carry in carries]
    op = create("while", carries, types, regions=2)
    fill_region(op, 0, types, cond)
    fill_region(op, 1, types, body)
    return list(op.results)


def for_(
    start: Value, stop: Value | int, step: int, carries: Sequence[Value], body: Region
) -> list[Value]:
    """A `while` that counts up. `body` takes the count and the carries."""

    def advance(count: Value, *values: Value) -> list[Value]:
        following, results = add(count, full_like(count, step)), body(count, *values)
        return [following, *([results] if isinstance(results, ir.Value) else results)]

    def goes_on(count: Value, *_: Value) -> Value:
        return compare("LT", count, full_like(count, stop) if isinstance(stop, int) else stop)

    return while_([start, *carries], goes_on, advance)[1:]


def counted_loop(
    count: int, carries: Sequence[Value], body: Callable[..., Sequence[Value]]
) -> list[Value]:
    """A `while` that runs `body(i, *carries)` for each i64 `i` below `count`."""
    return for_(constant(np.int64(0)), count, 1, carries, body)


def as_pairs(x: Value) -> Value:
    """A complex tensor as a real one, with the two parts along a new last dimension."""
    shape = graph.shape(x)
    return concatenate([reshape(part, [*shape, 1]) for part in (real(x), imag(x))], len(shape))


def from_pairs(x: Value) -> Value:
    *shape, _ = graph.shape(x)
    return complex_(*(reshape(slice_in_dim(x, len(shape), i, i + 1), shape) for i in range(2)))
