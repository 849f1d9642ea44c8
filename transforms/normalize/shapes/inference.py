"""The result shapes of an op whose operands have static shapes."""

from collections.abc import Callable

import numpy as np

from hloom.dialect import graph, traits, views
from hloom.dialect.bindings import Operation, ir
from hloom.dialect.graph import Shape
from hloom.dialect.views import ConvDims, DotDims, Window
from hloom.transforms.normalize.shapes.rules import shape_error

_INFERRED_UPSTREAM = traits.DATA_MOVEMENT | {
    "chlo.top_k",
    "stablehlo.batch_norm_grad",
    "stablehlo.batch_norm_inference",
    "stablehlo.batch_norm_training",
    "stablehlo.cholesky",
    "stablehlo.fft",
    "stablehlo.triangular_solve",
}


def result_shapes(op: Operation) -> list[Shape] | None:
    """One shape for each result, or None if there is no formula for this op."""
    if op.name in _FORMULAS:
        return [_FORMULAS[op.name](op)] * len(op.results)
    if op.name in _INFERRED_UPSTREAM:
        return _upstream(op)
    is_chlo = op.name.startswith("chlo.") and op.name not in ("chlo.ragged_dot", "chlo.scan")
    if is_chlo or traits.is_elementwise(op):
        return [_broadcast(op)]
    return None


def convolution_shape(op: Operation, window: Window) -> Shape:
    dims, (lhs, rhs) = ConvDims.of(op), map(graph.shape, list(op.operands)[:2])
    positions = window.positions(tuple(lhs[d] for d in dims.input_spatial_dimensions))
    sizes = dict(zip(dims.output_spatial_dimensions, positions, strict=True))
    groups = graph.integer(op, "batch_group_count")
    sizes[dims.output_batch_dimension] = lhs[dims.input_batch_dimension] // groups
    sizes[dims.output_feature_dimension] = rhs[dims.kernel_output_feature_dimension]
    return tuple(sizes[d] for d in range(len(lhs)))


def _upstream(op: Operation) -> list[Shape]:
    operands, attributes = list(op.operands), graph.attributes(op)
    probe = ir.Operation.create(op.name, None, operands, attributes, infer_type=True)
    shapes = list(map(graph.shape, probe.results))
    probe.erase()
    return shapes


def _broadcast(op: Operation) -> Shape:
    shapes = list(map(graph.shape, op.operands))
    if dimensions := graph.integers(op, "broadcast_dimensions"):
        low, high = sorted(shapes, key=len)
        sizes = dict(zip(dimensions, low, strict=True))
        shapes = [high, tuple(sizes.get(d, 1) for d in range(len(high)))]
    try:
        return tuple(np.broadcast_shapes(*shapes))
    except ValueError:
        raise shape_error(op, f"has operands of shapes {', '.join(map(str, shapes))}") from None


def _first(op: Operation) -> Shape:
    return graph.shape(op.operands[0])


def _bitcast_convert(op: Operation) -> Shape:
    rank = graph.rank(op.result)
    return (*_first(op), *graph.shape(op.result)[-1:])[:rank]


def _dot_general(op: Operation) -> Shape:
    return DotDims.of(op).result_shape(*map(graph.shape, op.operands))


def _reduce(op: Operation) -> Shape:
    shape = _first(op)
    return tuple(shape[d] for d in views.other_dims(len(shape), graph.integers(op, "dimensions")))


_FORMULAS: dict[str, Callable[[Operation], Shape]] = {
    "stablehlo.bitcast_convert": _bitcast_convert,
    "stablehlo.convolution": lambda op: convolution_shape(op, Window.of(op)),
    "stablehlo.dot_general": _dot_general,
    "stablehlo.map": _first,
    "stablehlo.reduce": _reduce,
    "stablehlo.reduce_window": lambda op: Window.of(op).positions(_first(op)),
    "stablehlo.scatter": _first,
    "stablehlo.select_and_scatter": _first,
    "stablehlo.sort": _first,
}
