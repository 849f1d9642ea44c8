"""CHLO's broadcasting ops, `scan` and `ragged_dot`."""

import re

import numpy as np

from hloom.dialect import graph, hlo
from hloom.dialect.bindings import Operation, Value, ir
from hloom.dialect.dtypes import I64
from hloom.dialect.graph import Shape
from hloom.dialect.views import DotDims
from hloom.transforms.normalize.decompose import decomposition

_STABLEHLO = [
    "add",
    "and",
    "atan2",
    "compare",
    "complex",
    "divide",
    "maximum",
    "minimum",
    "multiply",
    "or",
    "power",
    "remainder",
    "select",
    "shift_left",
    "shift_right_arithmetic",
    "shift_right_logical",
    "subtract",
    "xor",
]
_CHLO = ("next_after", "polygamma", "zeta")


@decomposition(*(f"chlo.broadcast_{name}" for name in (*_STABLEHLO, *_CHLO)))
def explicit_broadcast(op: Operation) -> Value:
    name, shape = op.name.removeprefix("chlo.broadcast_"), graph.shape(op.result)

    def spread(x: Value) -> Value:
        trailing = range(len(shape) - graph.rank(x), len(shape))
        given = graph.integers(op, "broadcast_dimensions")
        is_placed = len(given) == graph.rank(x) < len(shape)
        return hlo.broadcast_in_dim(x, shape, given if is_placed else trailing)

    operands = [spread(x) for x in op.operands]
    if name == "compare":
        # The bindings have no classes for CHLO's attributes.
        direction = str(op.attributes["comparison_direction"])[-3:-1]
        order = str(op.attributes["compare_type"]) if "compare_type" in op.attributes else ""
        return hlo.compare(direction, operands[0], operands[1], "TOTALORDER" in order)
    dialect = "chlo" if name in _CHLO else "stablehlo"
    return ir.Operation.create(f"{dialect}.{name}", [op.result.type], operands).result


def _starts(rank: int, dimension: int, index: Value) -> list[Value]:
    return [index if d == dimension else hlo.full_like(index, 0) for d in range(rank)]


def _take(x: Value, dimension: int, index: Value) -> Value:
    before, after = graph.shape(x)[:dimension], graph.shape(x)[dimension + 1 :]
    starts = _starts(graph.rank(x), dimension, index)
    return hlo.reshape(hlo.dynamic_slice(x, starts, (*before, 1, *after)), (*before, *after))


def _put(x: Value, dimension: int, index: Value, update: Value) -> Value:
    shape = [1 if d == dimension else size for d, size in enumerate(graph.shape(x))]
    starts = _starts(len(shape), dimension, index)
    return hlo.dynamic_update_slice(x, hlo.reshape(update, shape), starts)


@decomposition("chlo.scan")
def scan_as_loop(op: Operation) -> list[Value]:
    dimension, operands = graph.integer(op, "dimension"), list(op.operands)
    input_count = graph.integers(op, "operandSegmentSizes")[0]
    inputs, inits = operands[:input_count], operands[input_count:]
    count = len(op.results) - len(inits)
    outputs = [hlo.full_like(result, 0) for result in list(op.results)[:count]]
    stacked = [*inputs, *outputs]
    length = graph.shape(stacked[0])[dimension] if stacked else graph.integer(op, "scan_dim_size")

    def step(i: Value, *state: Value) -> list[Value]:
        if graph.flag(op, "is_reverse"):
            i = hlo.subtract(hlo.full_like(i, length - 1), i)
        slices = [_take(x, dimension, i) for x in inputs]
        values = graph.inline(graph.body(op), [*slices, *state[count:]])
        return [*(_put(state[k], dimension, i, values[k]) for k in range(count)), *values[count:]]

    return hlo.counted_loop(length, [*outputs, *inits], step) if length else [*outputs, *inits]


def _ragged_field(op: Operation, name: str) -> Shape:
    found = re.search(rf"{name} = \[(.*?)\]", str(op.attributes["ragged_dot_dimension_numbers"]))
    return tuple(map(int, re.findall(r"\d+", found[1]))) if found else ()


@decomposition("chlo.ragged_dot")
def ragged_dot_by_group(op: Operation) -> Value:
    """One masked product for each group."""
    lhs, rhs, sizes = op.operands
    dtype, (ragged,) = graph.dtype(op.result), _ragged_field(op, "lhs_ragged_dimensions")
    lhs_batch, rhs_batch, lhs_summed, rhs_summed = (
        _ragged_field(op, f"{side}_{kind}_dimensions")
        for kind in ("batching", "contracting")
        for side in ("lhs", "rhs")
    )
    dims = DotDims(lhs_batch, rhs_batch, lhs_summed, rhs_summed)
    if ragged in lhs_batch:
        return hlo.dot_general(lhs, rhs, dims, dtype)
    zeros, last = hlo.full_like(op.result, 0), graph.rank(sizes) - 1
    if not graph.size(sizes):
        return zeros

    def step(group: Value, start: Value, result: Value) -> list[Value]:
        limit = hlo.add(start, hlo.convert(_take(sizes, last, group), I64))

        def masked(x: Value, leading: Shape, along: int, other: Value) -> Value:
            """`x` within the group. The sizes vary along the first of the `leading` dimensions."""
            shape = graph.shape(x)
            low, high = (hlo.broadcast_in_dim(b, shape, leading[:last]) for b in (start, limit))
            at = hlo.iota(shape, along, I64)
            inside = hlo.and_(hlo.compare("GE", at, low), hlo.compare("LT", at, high))
            return hlo.select(inside, x, other)

        if ragged in lhs_summed:
            paired = rhs_summed[lhs_summed.index(ragged)]
            left = masked(lhs, lhs_batch + lhs_summed, ragged, hlo.full_like(lhs, 0))
            right = masked(rhs, rhs_batch + rhs_summed, paired, hlo.full_like(rhs, 0))
            return [limit, _put(result, 0, group, hlo.dot_general(left, right, dims, dtype))]
        (stacked,) = _ragged_field(op, "rhs_group_dimensions")
        batch, summed = (tuple(d - (d > stacked) for d in ds) for ds in (rhs_batch, rhs_summed))
        weights = _take(rhs, stacked, group)
        product = hlo.dot_general(
            lhs, weights, DotDims(lhs_batch, batch, lhs_summed, summed), dtype
        )
        along = len(lhs_batch) + dims.lhs_free(graph.rank(lhs)).index(ragged)
        return [limit, masked(product, tuple(range(last)), along, result)]

    start = hlo.constant(np.zeros(graph.shape(sizes)[:last], np.int64))
    return hlo.counted_loop(graph.shape(sizes)[last], [start, zeros], step)[1]
