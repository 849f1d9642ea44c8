"""The index map of each op that reduces: what one step of its loops reads of each operand."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from hloom.dialect import graph, views
from hloom.dialect.bindings import Operation
from hloom.dialect.indexing import movement
from hloom.dialect.indexing.elements import Element, Load, Scope
from hloom.dialect.indexing.index import Index


class Padded(NamedTuple):
    """An index into an operand that has been dilated and padded."""

    at: list[Index]
    edges: Sequence[tuple[int, int]]
    dilations: Sequence[int]

    def element(self, op: Operation, operand: int, padding: Element) -> Element:
        shape = graph.shape(op.operands[operand])
        return movement.padded(self.at, shape, self.edges, self.dilations, operand, padding)


def _reduce(op: Operation, index: Sequence[Index], scope: Scope) -> list[Element]:
    count, reduced, kept = len(op.results), graph.integers(op, "dimensions"), iter(index)
    shape = graph.shape(op.operands[0])
    at = [scope.loop(size) if d in reduced else next(kept) for d, size in enumerate(shape)]
    return [Load(n, at if n < count else ()) for n in range(2 * count)]


def window_index(op: Operation, index: Sequence[Index], scope: Scope) -> Padded:
    """What a `reduce_window` reads. It has a loop for each dimension."""
    window = views.Window.of(op)
    return Padded(_slide(window, index, scope)[0], window.padding, window.base_dilations)


def _slide(
    window: views.Window, positions: Sequence[Index], scope: Scope
) -> tuple[list[Index], list[Index]]:
    """The index in the padded operand, and that in the window."""
    taps = [scope.loop(size) for size in window.dimensions]
    steps = zip(positions, window.strides, taps, window.window_dilations, strict=True)
    return [i * stride + tap * dilation for i, stride, tap, dilation in steps], taps


def _reduce_window(op: Operation, index: Sequence[Index], scope: Scope) -> list[Element]:
    count, padded = len(op.results), window_index(op, index, scope)
    inits = [Load(count + n, ()) for n in range(count)]
    return [*(padded.element(op, n, init) for n, init in enumerate(inits)), *inits]


def dot_indices(op: Operation, index: Sequence[Index], scope: Scope) -> list[list[Index]]:
    """What a `dot_general` reads of each operand. It has a loop for each contracting dimension."""
    dims, (lhs, rhs) = views.DotDims.of(op), map(graph.shape, op.operands)
    depth = [scope.loop(lhs[d]) for d in dims.lhs_contracting_dimensions]
    left, right = dims.lhs_free(len(lhs)), dims.rhs_free(len(rhs))
    batch, split = index[: len(dims.lhs_batching_dimensions)], len(index) - len(right)

    def placed(order: Sequence[int], free: Sequence[Index]) -> list[Index]:
        at = dict(zip(order, [*batch, *free, *depth], strict=True))
        return [at[d] for d in range(len(order))]

    return [
        placed(
            [*dims.lhs_batching_dimensions, *left, *dims.lhs_contracting_dimensions],
            index[len(batch) : split],
        ),
        placed(
            [*dims.rhs_batching_dimensions, *right, *dims.rhs_contracting_dimensions], index[split:]
        ),
    ]


def _dot_general(op: Operation, index: Sequence[Index], scope: Scope) -> list[Element]:
    return [Load(n, at) for n, at in enumerate(dot_indices(op, index, scope))]


def convolution_indices(
    op: Operation, index: Sequence[Index], scope: Scope
) -> tuple[Padded, list[Index]]:
    """What a `convolution` reads of its input, and of its kernel once that is reversed.

    It has a loop for each spatial dimension, and then one over the features of a group.
    """
    dims, window = views.ConvDims.of(op), views.Window.of(op)
    lhs, rhs = map(graph.shape, op.operands)
    spatial, taps = _slide(window, [index[d] for d in dims.output_spatial_dimensions], scope)
    channel = scope.loop(rhs[dims.kernel_input_feature_dimension])
    left, right = [channel] * len(lhs), [channel] * len(rhs)
    edges, dilations = [(0, 0)] * len(lhs), [1] * len(lhs)
    for n, d in enumerate(dims.input_spatial_dimensions):
        left[d], edges[d], dilations[d] = spatial[n], window.padding[n], window.base_dilations[n]
        right[dims.kernel_spatial_dimensions[n]] = taps[n]
    left[dims.input_batch_dimension] = index[dims.output_batch_dimension]
    feature = right[dims.kernel_output_feature_dimension] = index[dims.output_feature_dimension]
    for name, d in (
        ("feature_group_count", dims.input_feature_dimension),
        ("batch_group_count", dims.input_batch_dimension),
    ):
        if (groups := graph.integer(op, name)) > 1:
            group = feature // (rhs[dims.kernel_output_feature_dimension] // groups)
            left[d] += group * (lhs[d] // groups)
    return Padded(left, edges, dilations), right


def reversed_dimensions(op: Operation) -> list[int]:
    """Those of the kernel of a `convolution`."""
    flags = op.attributes.get("window_reversal", ())
    spatial = views.ConvDims.of(op).kernel_spatial_dimensions
    return [d for d, flag in zip(spatial, flags, strict=False) if flag]


def _convolution(op: Operation, index: Sequence[Index], scope: Scope) -> list[Element]:
    left, right = convolution_indices(op, index, scope)
    right = movement.reversed_(right, graph.shape(op.operands[1]), reversed_dimensions(op))
    return [left.element(op, 0, None), Load(1, right)]


REDUCTIONS: dict[str, Callable[[Operation, Sequence[Index], Scope], list[Element]]] = {
    "stablehlo.convolution": _convolution,
    "stablehlo.dot_general": _dot_general,
    "stablehlo.reduce": _reduce,
    "stablehlo.reduce_window": _reduce_window,
}
