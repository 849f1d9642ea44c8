"""How many leading dimensions an op passes through unchanged. Those of size 1 do not count.

If an op keeps k, each slice of its result along them needs only the same slice of its operand.
"""

import itertools
from collections.abc import Mapping

from hloom.dialect import graph, views
from hloom.dialect.bindings import Operation, Value
from hloom.dialect.graph import Shape


def long_dims(value: Value) -> Shape:
    """The sizes of the dimensions of `value` that are not 1."""
    return tuple(size for size in graph.shape(value) if size != 1)


def common_prefix(first: Shape, second: Shape) -> int:
    pairs = zip(first, second, strict=False)
    return sum(1 for _ in itertools.takewhile(lambda pair: pair[0] == pair[1], pairs))


def kept_dims(op: Operation, index: int) -> int:
    operand, result = op.operands[index], op.results[0]
    same_size = common_prefix(long_dims(operand), long_dims(result))
    if same_size == 0 or op.name == "stablehlo.reshape":
        return same_size
    sources = _sources(op, index)
    old, new = ([d for d, n in enumerate(graph.shape(x)) if n != 1] for x in (operand, result))
    return min(same_size, common_prefix(tuple(old), tuple(sources.get(d, -1) for d in new)))


def _sources(op: Operation, index: int) -> Mapping[int, int]:
    """The operand dimension that a result dimension is, wherever their sizes are equal."""
    name, rank = op.name.removeprefix("stablehlo."), graph.rank(op.operands[index])
    if name in ("concatenate", "dynamic_slice", "dynamic_update_slice", "slice"):
        return {d: d for d in range(rank)}
    if name == "broadcast_in_dim":
        return {new: old for old, new in enumerate(graph.integers(op, "broadcast_dimensions"))}
    if name == "transpose":
        return dict(enumerate(graph.integers(op, "permutation")))
    if name == "reverse":
        return {d: d for d in views.other_dims(rank, graph.integers(op, "dimensions"))}
    if name == "pad":
        low, gaps = graph.integers(op, "edge_padding_low"), graph.integers(op, "interior_padding")
        return {d: d for d in range(rank) if low[d] == gaps[d] == 0}
    if name == "reduce":
        return dict(enumerate(views.other_dims(rank, graph.integers(op, "dimensions"))))
    if name == "reduce_window":
        w = views.Window.of(op)
        geometry = zip(w.dimensions, w.strides, w.base_dilations, w.padding, strict=True)
        return {d: d for d, each in enumerate(geometry) if each == (1, 1, 1, (0, 0))}
    if name == "dot_general":
        return _of_dot(op, index)
    return _of_gather(op, index) if name == "gather" else {}


def _of_dot(op: Operation, index: int) -> Mapping[int, int]:
    dims = views.DotDims.of(op)
    left = dims.lhs_free(graph.rank(op.operands[0]))
    if index == 0:
        return dict(enumerate((*dims.lhs_batching_dimensions, *left)))
    right = dims.rhs_free(graph.rank(op.operands[1]))
    return dict(enumerate((*dims.rhs_batching_dimensions, *[-1] * len(left), *right)))


def _of_gather(op: Operation, index: int) -> Mapping[int, int]:
    dims = views.GatherDims.of(op)
    batch = views.other_dims(graph.rank(op.result), dims.offset_dims)
    of_indices = views.other_dims(graph.rank(op.operands[1]), (dims.index_vector_dim,))
    sources = dict(zip(batch, of_indices, strict=True))
    if index == 1:
        return sources
    paired = dict(zip(dims.start_indices_batching_dims, dims.operand_batching_dims, strict=True))
    return {new: paired[old] for new, old in sources.items() if old in paired}
