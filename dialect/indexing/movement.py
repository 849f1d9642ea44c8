"""The index map of each op that only moves data. Such an op is one entry of `MOVES`.

Fusion composes these maps, the lowering builds them, and layout assignment permutes them. A map is
never asked about an empty result.
"""

import itertools
import math
from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeAlias

from hloom.dialect import extents, graph, views
from hloom.dialect.bindings import Operation
from hloom.dialect.graph import Shape
from hloom.dialect.indexing import index as indices
from hloom.dialect.indexing.elements import Branch, Element, Load, Scope, held_shape
from hloom.dialect.indexing.index import Index

Map: TypeAlias = Callable[[Operation, Sequence[Index], Scope], Element]


class Move(NamedTuple):
    """
    Attributes:
        by_dimension: If the op treats each dimension apart from the others, and so commutes with
            a transpose, its attributes that have an entry for each.
        dimensions: Its attributes that name dimensions, in that case.
    """

    element: Map
    by_dimension: Sequence[str] | None
    dimensions: Sequence[str]


MOVES: dict[str, Move] = {}


def _moves(
    *names: str, by_dimension: Sequence[str] | None = None, dimensions: Sequence[str] = ()
) -> Callable[[Map], Map]:
    def register(element: Map) -> Map:
        for name in names:
            MOVES[name if "." in name else f"stablehlo.{name}"] = Move(
                element, by_dimension, dimensions
            )
        return element

    return register


@_moves("broadcast_in_dim")
def _broadcast_in_dim(op: Operation, index: Sequence[Index], scope: Scope) -> Element:
    pairs = zip(
        graph.integers(op, "broadcast_dimensions"), graph.shape(op.operands[0]), strict=True
    )
    return Load(0, [Index() if size == 1 else index[d] for d, size in pairs])


@_moves("transpose")
def _transpose(op: Operation, index: Sequence[Index], scope: Scope) -> Element:
    permutation = graph.integers(op, "permutation")
    return Load(0, [index[permutation.index(d)] for d in range(len(index))])


@_moves("reshape")
def _reshape(op: Operation, index: Sequence[Index], scope: Scope) -> Element:
    return Load(0, indices.reshape(index, held_shape(op.result), held_shape(op.operands[0])))


@_moves("slice", by_dimension=("start_indices", "limit_indices", "strides"))
def _slice(op: Operation, index: Sequence[Index], scope: Scope) -> Element:
    ranges = zip(graph.integers(op, "start_indices"), graph.integers(op, "strides"), strict=True)
    return Load(0, [i * stride + start for i, (start, stride) in zip(index, ranges, strict=True)])


@_moves("reverse", by_dimension=(), dimensions=("dimensions",))
def _reverse(op: Operation, index: Sequence[Index], scope: Scope) -> Element:
    return Load(0, reversed_(index, graph.shape(op.result), graph.integers(op, "dimensions")))


def reversed_(index: Sequence[Index], shape: Shape, dimensions: Sequence[int]) -> list[Index]:
    return [Index(shape[d] - 1) - i if d in dimensions else i for d, i in enumerate(index)]


_PAD_WIDTHS = ("edge_padding_low", "edge_padding_high", "interior_padding")


@_moves("pad", by_dimension=_PAD_WIDTHS)
def _pad(op: Operation, index: Sequence[Index], scope: Scope) -> Element:
    low, high, interior = (graph.integers(op, name) for name in _PAD_WIDTHS)
    edges, dilations = list(zip(low, high, strict=True)), [gap + 1 for gap in interior]
    return padded(index, graph.shape(op.operands[0]), edges, dilations, 0, Load(1, ()))


def padded(
    index: Sequence[Index],
    shape: Shape,
    edges: Sequence[tuple[int, int]],
    dilations: Sequence[int],
    operand: int,
    padding: Element,
) -> Element:
    """The element at `index` of an operand of `shape`, once that is dilated and padded."""
    if 0 in shape:
        return padding
    inside, at, share = [], [], 1.0
    for i, size, (low, high), dilation in zip(index, shape, edges, dilations, strict=True):
        i, span = i - low, views.dilated(size, dilation)
        inside += [Index(-1) - i] if low > 0 else []
        inside += [i - span] if high > 0 else []
        inside += [i % dilation - 1] if dilation > 1 else []
        at.append(i // dilation)
        share *= size / max(size, span + low + high)
    return Branch(inside, share, Load(operand, at), padding) if inside else Load(operand, at)


@_moves("concatenate", by_dimension=(), dimensions=("dimension",))
def _concatenate(op: Operation, index: Sequence[Index], scope: Scope) -> Element:
    d = graph.integer(op, "dimension")
    sizes = [graph.shape(x)[d] for x in op.operands]
    return _joined(index, d, [*map(Index, itertools.accumulate(sizes[:-1], initial=0))], sizes)


def _joined(index: Sequence[Index], d: int, starts: Sequence[Index], sizes: list[int]) -> Element:
    def search(operands: Sequence[int]) -> Element:
        if len(operands) == 1:
            return Load(operands[0], [*index[:d], index[d] - starts[operands[0]], *index[d + 1 :]])
        first, second = operands[: len(operands) // 2], operands[len(operands) // 2 :]
        share = sum(sizes[n] for n in first) / sum(sizes[n] for n in operands)
        return Branch([index[d] - starts[second[0]]], share, search(first), search(second))

    return search([n for n, size in enumerate(sizes) if size])


def _given_starts(op: Operation, limit: int, scope: Scope) -> list[Index]:
    """Those of a window or a join. The last operands give the ones that the attribute does not."""
    given = graph.integers(op, "starts")
    operands = itertools.count(len(op.operands) - given.count(extents.RUN_TIME))
    return [
        scope.start(Load(next(operands), ()), limit) if start == extents.RUN_TIME else Index(start)
        for start in given
    ]


@_moves(extents.WINDOW, by_dimension=(), dimensions=("dimension",))
def _window(op: Operation, index: Sequence[Index], scope: Scope) -> Element:
    d, step = graph.integer(op, "dimension"), graph.integer(op, "step")
    (start,) = _given_starts(op, graph.shape(op.operands[0])[d] - 1, scope)
    return Load(0, [*index[:d], index[d] * step + start, *index[d + 1 :]])


@_moves(extents.JOIN, by_dimension=(), dimensions=("dimension",))
def _join(op: Operation, index: Sequence[Index], scope: Scope) -> Element:
    d = graph.integer(op, "dimension")
    sizes = [graph.shape(x)[d] for x in op.operands if graph.rank(x)]
    return _joined(index, d, _given_starts(op, graph.shape(op.result)[d], scope), sizes)


def starts(op: Operation, sizes: Shape, scope: Scope) -> list[Index]:
    """Where a window of `sizes` lies in the first operand. The last operands say so."""
    first = len(op.operands) - len(sizes)
    room = (whole - part for whole, part in zip(graph.shape(op.operands[0]), sizes, strict=True))
    return [scope.start(Load(first + d, ()), limit) for d, limit in enumerate(room)]


@_moves("dynamic_slice")
def _dynamic_slice(op: Operation, index: Sequence[Index], scope: Scope) -> Element:
    corner = starts(op, graph.shape(op.result), scope)
    return Load(0, [i + start for i, start in zip(index, corner, strict=True)])


@_moves("dynamic_update_slice")
def _dynamic_update_slice(op: Operation, index: Sequence[Index], scope: Scope) -> Element:
    sizes, shape = graph.shape(op.operands[1]), graph.shape(op.result)
    if 0 in sizes:
        return Load(0, index)
    at = [i - start for i, start in zip(index, starts(op, sizes, scope), strict=True)]
    partial = [(i, size) for i, size, whole in zip(at, sizes, shape, strict=True) if size < whole]
    inside = [negative for i, size in partial for negative in (Index(-1) - i, i - size)]
    share = math.prod(sizes) / math.prod(shape)
    return Branch(inside, share, Load(1, at), Load(0, index)) if inside else Load(1, at)


@_moves("gather")
def _gather(op: Operation, index: Sequence[Index], scope: Scope) -> Element:
    dims, sizes = views.GatherDims.of(op), graph.integers(op, "slice_sizes")
    shape = graph.shape(op.operands[0])
    if 0 in shape:
        return None
    at = [Index()] * len(shape)
    window = views.other_dims(len(shape), dims.collapsed_slice_dims + dims.operand_batching_dims)
    for d, source in zip(window, dims.offset_dims, strict=True):
        at[d] = index[source]
    batch = [i for d, i in enumerate(index) if d not in dims.offset_dims]
    for d, source in zip(dims.operand_batching_dims, dims.start_indices_batching_dims, strict=True):
        at[d] = batch[source - (source > dims.index_vector_dim)]
    for component, d in enumerate(dims.start_index_map):
        where = list(batch)
        if dims.index_vector_dim < graph.rank(op.operands[1]):
            where.insert(dims.index_vector_dim, Index(component))
        # A collapsed dimension may have slice size 0, yet one element of it is read.
        at[d] += scope.start(Load(1, where), shape[d] - max(1, sizes[d]))
    return Load(0, at)


# Complex numbers are stored as pairs, so these move data although they are elementwise.


@_moves("real", "imag")
def _part(op: Operation, index: Sequence[Index], scope: Scope) -> Element:
    is_imag = op.name == "stablehlo.imag"
    if graph.dtype(op.operands[0]).is_complex:
        return Load(0, [*index, Index(int(is_imag))])
    return None if is_imag else Load(0, index)


@_moves("complex")
def _complex(op: Operation, index: Sequence[Index], scope: Scope) -> Element:
    *at, part = index
    return Branch([part - 1], 0.5, Load(0, at), Load(1, at))
