"""Expands a gather into a loop that copies one slice in each trip."""

import math

import numpy as np

from hloom.dialect import graph, hlo, views
from hloom.dialect.bindings import Module, Operation, Value, ir
from hloom.dialect.dtypes import I64, U64
from hloom.dialect.errors import unsupported
from hloom.dialect.graph import Shape
from hloom.dialect.passes import Options, module_pass
from hloom.dialect.views import GatherDims


@module_pass("hloom-expand-gather")
def expand_gather(module: Module, options: Options) -> None:
    """Turn each gather outside a fusion into a loop of dynamic slices."""
    for function in graph.programs(module):
        for op in graph.walk(function):
            if op.name == "stablehlo.gather":
                with ir.InsertionPoint(op), op.location:
                    graph.replace(op, [_expand(op)])


def _expand(op: Operation) -> Value:
    operand, indices = op.operands
    if not all(value.type.has_static_shape for value in (operand, indices, op.result)):
        raise unsupported(op, "needs static shapes")
    # An empty operand can have a result with elements, if its empty dimension is collapsed. The
    # spec leaves those elements open; XLA makes them zero.
    if not graph.size(op.result) or not graph.size(operand):
        return hlo.full_like(op.result, 0)

    dims, shape = GatherDims.of(op), graph.shape(op.result)
    batch_dims = views.other_dims(len(shape), dims.offset_dims)
    batch = tuple(shape[d] for d in batch_dims)
    window = tuple(shape[d] for d in dims.offset_dims)
    # A collapsed or batching dimension reads one element even if its slice size is 0 (gather_c9).
    sizes = tuple(max(size, 1) for size in graph.integers(op, "slice_sizes"))
    count = math.prod(batch)
    table = _index_table(indices, dims, count)

    def read_slice(row: Value | None) -> Value:
        return hlo.dynamic_slice(operand, _starts(table, row, dims, batch, len(sizes)), sizes)

    def copy_slice(row: Value, slices: Value) -> list[Value]:
        update = hlo.reshape(read_slice(row), (1, *window))
        zeros = [_index(0)] * len(window) if window else []
        return [hlo.dynamic_update_slice(slices, update, [row, *zeros])]

    if count == 1:
        return hlo.reshape(read_slice(None), shape)
    empty = hlo.full((count, *window), 0, graph.dtype(operand))
    (slices,) = hlo.counted_loop(count, [empty], copy_slice)
    order = (*batch_dims, *dims.offset_dims)
    permutation = views.inverse(order)
    return hlo.transpose(hlo.reshape(slices, (*batch, *window)), permutation)


def _index_table(indices: Value, dims: GatherDims, count: int) -> Value:
    """The start indices as a matrix, with a row for each slice."""
    rank, vector_dim = graph.rank(indices), dims.index_vector_dim
    if vector_dim < rank:
        indices = hlo.transpose(indices, (*views.other_dims(rank, (vector_dim,)), vector_dim))
    return hlo.reshape(indices, (count, len(dims.start_index_map)))


def _starts(
    table: Value, row: Value | None, dims: GatherDims, batch: Shape, rank: int
) -> list[Value]:
    """Where the slice of `row` starts, or with None the only slice.

    Starts are i64, since a batch may outgrow the index type. `dynamic_slice` clamps them just as
    gather does.
    """
    starts: dict[int, Value] = {}
    for column, d in enumerate(dims.start_index_map):
        if row is None:
            entry = hlo.slice_in_dim(table, 1, column, column + 1)
        else:
            entry = hlo.dynamic_slice(table, [row, _index(column)], (1, 1))
        starts[d] = _widen(hlo.reshape(entry, ()))
    if row is not None:
        pairs = zip(dims.operand_batching_dims, dims.start_indices_batching_dims, strict=True)
        for d, indices_dim in pairs:
            starts[d] = _coordinate(row, batch, indices_dim - (indices_dim > dims.index_vector_dim))
    if len(starts) < rank:
        starts = dict.fromkeys(range(rank), _index(0)) | starts
    return [starts[d] for d in range(rank)]


def _widen(index: Value) -> Value:
    if graph.dtype(index) is U64:
        # From 2^63 up it would turn negative, and be clamped to the wrong end.
        index = hlo.minimum(index, hlo.full_like(index, np.iinfo(np.int64).max))
    return hlo.convert(index, I64)


def _coordinate(row: Value, batch: Shape, dimension: int) -> Value:
    """One coordinate of the element of `batch` whose row-major number is `row`."""
    stride = math.prod(batch[dimension + 1 :])
    if stride > 1:
        row = hlo.divide(row, _index(stride))
    return hlo.remainder(row, _index(batch[dimension])) if dimension else row


def _index(number: int) -> Value:
    return hlo.full((), number, I64)
