"""Transposes and pads that become attributes of a dot or a convolution.

A kernel blocks its sums by the layout of its operands, so these rules may change a rounding.
"""

import math
from collections.abc import Sequence
from dataclasses import replace

from hloom.dialect import graph, hlo, views
from hloom.dialect import patterns as m
from hloom.dialect.bindings import Attribute, Operation, Value, ir
from hloom.dialect.graph import Shape
from hloom.dialect.views import ConvDims, DotDims
from hloom.transforms.simplify.definition import Exactness, rule
from hloom.transforms.simplify.rules import movement

lhs, rhs = m.var("lhs"), m.var("rhs")
dot, convolution = m.dot_general(lhs, rhs), m.convolution(lhs, rhs)


@rule(dot | convolution, exactness=Exactness.EXACT)
def contraction_of_empty(lhs: Value, root: Operation) -> Value | None:
    # Where only the input of a convolution is empty, its padding may still meet an infinity.
    is_empty = 0 in graph.shape(lhs if root.name == "stablehlo.dot_general" else root.operands[1])
    return hlo.full_like(root.result, 0) if is_empty else None


@rule(dot, exactness=Exactness.ROUNDING)
def dot_of_transpose(lhs: Value, rhs: Value, root: Operation) -> Value | None:
    dims = DotDims.of(root)
    new_lhs, left = _untransposed(lhs, dims.lhs_free(graph.rank(lhs)))
    new_rhs, right = _untransposed(rhs, dims.rhs_free(graph.rank(rhs)))
    if (new_lhs, new_rhs) == (lhs, rhs):
        return None
    dims = DotDims(
        _at(left, dims.lhs_batching_dimensions),
        _at(right, dims.rhs_batching_dimensions),
        _at(left, dims.lhs_contracting_dimensions),
        _at(right, dims.rhs_contracting_dimensions),
    )
    return _rebuilt(root, [new_lhs, new_rhs], root, dot_dimension_numbers=dims.attribute())


@rule(dot, exactness=Exactness.ROUNDING)
def dot_of_merged_batches(lhs: Value, rhs: Value, root: Operation) -> Value | None:
    """Undo a reshape to one batching dimension, as in PyTorch's attention, to reach a transpose."""
    dims = DotDims.of(root)
    if not dims.lhs_batching_dimensions == dims.rhs_batching_dimensions == (0,):
        return None
    batch = _hidden_batch(lhs, dims.lhs_free(graph.rank(lhs))) or _hidden_batch(
        rhs, dims.rhs_free(graph.rank(rhs))
    )
    if not batch:
        return None
    leading, added = tuple(range(len(batch))), len(batch) - 1
    dims = DotDims(
        leading,
        leading,
        tuple(d + added for d in dims.lhs_contracting_dimensions),
        tuple(d + added for d in dims.rhs_contracting_dimensions),
    )
    operands = [hlo.reshape(x, (*batch, *graph.shape(x)[1:])) for x in (lhs, rhs)]
    shape = graph.shape(root.result)
    type_ = graph.dtype(root.result).tensor((*batch, *shape[1:]))
    attributes = graph.attributes(root) | {"dot_dimension_numbers": dims.attribute()}
    return hlo.reshape(hlo.create("dot_general", operands, [type_], attributes).result, shape)


def _hidden_batch(operand: Value, free: Shape) -> Shape:
    """The sizes that were merged into dimension 0, after a transpose that a dot can take over."""
    if (reshape := movement.bypassable(operand, "reshape")) is None:
        return ()
    source, (size, *rest) = reshape.operands[0], graph.shape(operand)
    added = graph.rank(source) - graph.rank(operand)
    batch = graph.shape(source)[: added + 1]
    if added < 1 or graph.shape(source) != (*batch, *rest) or math.prod(batch) != size:
        return ()
    return batch if _untransposed(source, tuple(d + added for d in free))[0] != source else ()


@rule(m.transpose(dot.where(m.has_one_use).as_op("inner")), exactness=Exactness.ROUNDING)
def transpose_of_dot(lhs: Value, rhs: Value, inner: Operation, root: Operation) -> Value | None:
    """Reorder the batching dimensions, or let the operands change places."""
    dims, permutation = DotDims.of(inner), graph.integers(root, "permutation")
    batches = len(dims.lhs_batching_dimensions)
    split = batches + len(dims.lhs_free(graph.rank(lhs)))
    left, right = range(batches, split), range(split, len(permutation))
    free = permutation[batches:]
    if free not in ((*left, *right), (*right, *left)) or not _may_be_delayed(inner):
        return None
    operands, changes, order = [lhs, rhs], {}, permutation[:batches]
    dims = replace(
        dims,
        lhs_batching_dimensions=_at(dims.lhs_batching_dimensions, order),
        rhs_batching_dimensions=_at(dims.rhs_batching_dimensions, order),
    )
    if free != (*left, *right):
        if "algorithm" in inner.attributes:
            return None
        operands, dims = operands[::-1], dims.swapped()
        if "precision_config" in inner.attributes:
            precisions = list(inner.attributes["precision_config"])
            changes["precision_config"] = ir.ArrayAttr.get(precisions[::-1])
    changes["dot_dimension_numbers"] = dims.attribute()
    return _rebuilt(inner, operands, root, **changes)


@rule(convolution, exactness=Exactness.ROUNDING)
def convolution_of_transpose(lhs: Value, rhs: Value, root: Operation) -> Value | None:
    (new_lhs, left), (new_rhs, right) = _untransposed(lhs), _untransposed(rhs)
    if (new_lhs, new_rhs) == (lhs, rhs):
        return None
    dims = ConvDims.of(root)
    dims = replace(
        dims,
        input_batch_dimension=left[dims.input_batch_dimension],
        input_feature_dimension=left[dims.input_feature_dimension],
        input_spatial_dimensions=_at(left, dims.input_spatial_dimensions),
        kernel_input_feature_dimension=right[dims.kernel_input_feature_dimension],
        kernel_output_feature_dimension=right[dims.kernel_output_feature_dimension],
        kernel_spatial_dimensions=_at(right, dims.kernel_spatial_dimensions),
    )
    return _rebuilt(root, [new_lhs, new_rhs], root, dimension_numbers=dims.attribute())


@rule(m.transpose(convolution.where(m.has_one_use).as_op("inner")), exactness=Exactness.ROUNDING)
def transpose_of_convolution(inner: Operation, root: Operation) -> Value | None:
    if not _may_be_delayed(inner):
        return None
    dims, moved = ConvDims.of(inner), views.inverse(graph.integers(root, "permutation"))
    dims = replace(
        dims,
        output_batch_dimension=moved[dims.output_batch_dimension],
        output_feature_dimension=moved[dims.output_feature_dimension],
        output_spatial_dimensions=_at(moved, dims.output_spatial_dimensions),
    )
    return _rebuilt(inner, list(inner.operands), root, dimension_numbers=dims.attribute())


@rule(
    m.convolution(m.pad(lhs.where(movement.is_never_updated), m.splat(0)).as_op("pad"), rhs),
    exactness=Exactness.ROUNDING,
)
def convolution_of_pad(lhs: Value, rhs: Value, pad: Operation, root: Operation) -> Value | None:
    dims, widths = ConvDims.of(root), movement.pad_widths(pad)
    if any(widths[dims.input_batch_dimension]) or any(widths[dims.input_feature_dimension]):
        return None
    spatial = [widths[d] for d in dims.input_spatial_dimensions]
    window = movement.padded_window(views.Window.of(root), spatial)
    if window is None or not graph.size(lhs):
        return None
    dilation = graph.array_attribute(window.base_dilations)
    return _rebuilt(
        root, [lhs, rhs], root, padding=window.padding_attribute(), lhs_dilation=dilation
    )


def _untransposed(value: Value, ordered: Shape = ()) -> tuple[Value, Shape]:
    """What `value` is a transpose of, and how, if the `ordered` dimensions keep their order."""
    if (op := movement.bypassable(value, "transpose")) is not None:
        permutation = graph.integers(op, "permutation")
        if movement.is_increasing(_at(permutation, ordered)):
            return op.operands[0], permutation
    return value, tuple(range(graph.rank(value)))


def _at(values: Sequence[int], positions: Sequence[int]) -> Shape:
    return tuple(values[position] for position in positions)


def _may_be_delayed(op: Operation) -> bool:
    return all(map(movement.is_never_updated, op.operands))


def _rebuilt(op: Operation, operands: list[Value], root: Operation, **changes: Attribute) -> Value:
    """`op` with other operands and some other attributes, and the result type of `root`."""
    return graph.rebuilt(op, operands, graph.shape(root.result), changes)
