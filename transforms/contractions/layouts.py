"""Puts the features of images last, where a convolution has its vectors.

Each op that changes layout is followed by a transpose back. Its users look through that, so a whole
network is transposed only where it starts and where it ends.
"""

from collections.abc import Sequence
from dataclasses import replace

from hloom.dialect import folding, graph, hlo, traits, views
from hloom.dialect.bindings import Module, Operation, Value, ir
from hloom.dialect.graph import Shape
from hloom.dialect.indexing import maps
from hloom.dialect.indexing.reductions import REDUCTIONS
from hloom.dialect.passes import Options, module_pass
from hloom.transforms import cost, reducers, scans
from hloom.transforms.fusion import blocks
from hloom.transforms.normalize import composites
from hloom.transforms.simplify.rules import movement

# With fewer features, vectors are better filled along a row of the image.
_MIN_FEATURES = 8
# A shallower convolution costs less than transposing its result.
_MIN_DEPTH = 9


@module_pass("hloom-assign-layouts", optional=True)
def assign_layouts(module: Module, options: Options) -> None:
    """Run convolutions, and the ops between them, with features last."""
    for block in blocks.program_blocks(module):
        layouts = _Layouts()
        for op in graph.operations(block):
            with ir.InsertionPoint(op), op.location:
                if (result := layouts.rewrite(op)) is not None:
                    graph.replace(op, [result])
        graph.erase_dead(block)


def _order(value: Value) -> Shape:
    """The permutation that moves dimension 1 to the end."""
    return (0, *range(2, graph.rank(value)), 1)


def _permuted(values: Sequence[int], order: Sequence[int]) -> Shape:
    return tuple(values[d] for d in order)


class _Layouts:
    def __init__(self) -> None:
        # What each transpose back is a transpose of.
        self._moved: dict[Value, Value] = {}

    def rewrite(self, op: Operation) -> Value | None:
        if op.name == "stablehlo.convolution":
            return self._convolution(op)
        if op.name == "stablehlo.transpose":
            return self._transpose(op)
        if len(op.results) != 1 or not any(x in self._moved for x in op.operands):
            return None
        # Another layout puts the elements of a reduction in another order.
        if op.name in REDUCTIONS and len(op.regions) and reducers.monoids(graph.body(op)) is None:
            return None
        if op.name == "stablehlo.reduce":
            return self._reduce(op)
        if scans.is_scan(op) or any(graph.dtype(x).is_complex for x in (*op.operands, op.result)):
            return None
        order = _order(op.result)
        is_elementwise = traits.is_elementwise(op)
        if (changes := {} if is_elementwise else maps.transposed_attributes(op, order)) is None:
            return None
        operands, shape = [*map(self._last, op.operands)], _permuted(graph.shape(op.result), order)
        if is_elementwise:
            return self._back(composites.rearranged(op, operands, shape))
        return self._back(graph.rebuilt(op, operands, shape, changes))

    def _last(self, value: Value) -> Value:
        """`value` with dimension 1 at the end."""
        if value in self._moved or not graph.rank(value):
            return self._moved.get(value, value)
        order = _order(value)
        if (element := folding.splat_element(value)) is not None:
            return hlo.full(_permuted(graph.shape(value), order), element, graph.dtype(value))
        view = graph.producer(value, "stablehlo.broadcast_in_dim", "stablehlo.transpose")
        return hlo.transpose(value, order) if view is None else movement.transposed(view, order)

    def _back(self, value: Value) -> Value:
        result = hlo.transpose(value, views.inverse(_order(value)))
        self._moved[result] = value
        return result

    def _convolution(self, op: Operation) -> Value | None:
        dims, (lhs, rhs), shape = views.ConvDims.of(op), op.operands, graph.shape(op.result)
        spatial, features = tuple(range(2, len(shape))), shape[dims.output_feature_dimension]
        is_worthwhile = features >= _MIN_FEATURES and cost.contraction_depth(op) >= _MIN_DEPTH
        is_planar = dims.output_spatial_dimensions == spatial == dims.input_spatial_dimensions
        if not spatial or not (lhs in self._moved or (is_planar and is_worthwhile)):
            return None
        place = views.inverse(_order(lhs))
        dims = replace(
            dims,
            input_batch_dimension=place[dims.input_batch_dimension],
            input_feature_dimension=place[dims.input_feature_dimension],
            input_spatial_dimensions=_permuted(place, dims.input_spatial_dimensions),
        )
        # In the gradient of a kernel, the other operand is an image too.
        if rhs in self._moved:
            rhs = self._moved[rhs]
            dims = replace(
                dims,
                kernel_input_feature_dimension=place[dims.kernel_input_feature_dimension],
                kernel_output_feature_dimension=place[dims.kernel_output_feature_dimension],
                kernel_spatial_dimensions=_permuted(place, dims.kernel_spatial_dimensions),
            )
        order = (
            dims.output_batch_dimension,
            *dims.output_spatial_dimensions,
            dims.output_feature_dimension,
        )
        dims = replace(
            dims,
            output_batch_dimension=0,
            output_feature_dimension=len(shape) - 1,
            output_spatial_dimensions=tuple(range(1, len(shape) - 1)),
        )
        changes = {"dimension_numbers": dims.attribute()}
        result = graph.rebuilt(op, [self._last(lhs), rhs], _permuted(shape, order), changes)
        if order == _order(result):
            return self._back(result)
        return hlo.transpose(result, views.inverse(order))

    def _reduce(self, op: Operation) -> Value:
        (x, init), reduced = op.operands, graph.integers(op, "dimensions")
        order = _order(x)
        kept = [d for d in order if d not in reduced]
        changes = {"dimensions": graph.array_attribute(sorted(map(order.index, reduced)))}
        result = graph.rebuilt(op, [self._moved[x], init], _permuted(graph.shape(x), kept), changes)
        return hlo.transpose(result, views.inverse(kept))

    def _transpose(self, op: Operation) -> Value | None:
        (x,), permutation = op.operands, graph.integers(op, "permutation")
        if x in self._moved:
            return movement.transposed(x.owner.operation, permutation)
        dot = graph.producer(x, "stablehlo.dot_general")
        if dot is None or not graph.has_one_use(x) or "algorithm" in dot.attributes:
            return None
        return _with_operands_swapped(dot, permutation)


def _with_operands_swapped(dot: Operation, permutation: Shape) -> Value | None:
    """A transposed dot whose last dimension is the left operand's, as at the end of attention."""
    dims, (lhs, rhs), shape = views.DotDims.of(dot), dot.operands, graph.shape(dot.result)
    batches = len(dims.lhs_batching_dimensions)
    split = batches + len(dims.lhs_free(graph.rank(lhs)))
    if not batches < split < len(shape) or permutation[-1] != split - 1:
        return None
    order = [*range(batches), *range(split, len(shape)), *range(batches, split)]
    with ir.InsertionPoint(dot):
        result = hlo.dot_general(rhs, lhs, dims.swapped(), graph.dtype(dot.result))
    return hlo.transpose(result, [order.index(d) for d in permutation])
