"""The three `batch_norm` ops. Narrow floats are computed in f32, and rounded once at the end."""

import math

from hloom.dialect import graph, hlo, views
from hloom.dialect.bindings import Operation, Value
from hloom.dialect.dtypes import F32
from hloom.transforms.normalize.decompose import decomposition


@decomposition("stablehlo.batch_norm_inference")
def batch_norm_inference(op: Operation) -> list[Value]:
    x, scale, offset, mean, variance = _operands(op)
    return _results(op, _normalized(op, _centered(op, x, mean), scale, offset, variance))


@decomposition("stablehlo.batch_norm_training")
def batch_norm_training(op: Operation) -> list[Value]:
    x, scale, offset = _operands(op)
    mean = _per_element(op, _sum(op, x))
    centered = _centered(op, x, mean)
    # The mean square less the squared mean would cancel when the mean is large.
    variance = _per_element(op, _sum(op, hlo.multiply(centered, centered)))
    return _results(op, _normalized(op, centered, scale, offset, variance), mean, variance)


@decomposition("stablehlo.batch_norm_grad")
def batch_norm_grad(op: Operation) -> list[Value]:
    x, scale, mean, variance, grad = _operands(op)
    centered, deviation = _centered(op, x, mean), _deviation(op, variance)
    grad_offset = _sum(op, grad)
    grad_scale = hlo.divide(_sum(op, hlo.multiply(grad, centered)), deviation)
    slope = _spread(op, _per_element(op, hlo.divide(grad_scale, deviation)))
    residual = _centered(op, grad, _per_element(op, grad_offset))
    residual = hlo.subtract(residual, hlo.multiply(centered, slope))
    grad_operand = hlo.multiply(residual, _spread(op, hlo.divide(scale, deviation)))
    return _results(op, grad_operand, grad_scale, grad_offset)


def _operands(op: Operation) -> list[Value]:
    return [hlo.convert(x, F32) if graph.dtype(x).is_narrow_float else x for x in op.operands]


def _results(op: Operation, *values: Value) -> list[Value]:
    return [hlo.convert(x, graph.dtype(like)) for x, like in zip(values, op.results, strict=True)]


def _normalized(
    op: Operation, centered: Value, scale: Value, offset: Value, variance: Value
) -> Value:
    gain = _spread(op, hlo.divide(scale, _deviation(op, variance)))
    return hlo.add(hlo.multiply(centered, gain), _spread(op, offset))


def _centered(op: Operation, x: Value, mean: Value) -> Value:
    return hlo.subtract(x, _spread(op, mean))


def _deviation(op: Operation, variance: Value) -> Value:
    return hlo.sqrt(hlo.add(variance, hlo.full_like(variance, op.attributes["epsilon"].value)))


def _spread(op: Operation, features: Value) -> Value:
    dimension = graph.integer(op, "feature_index")
    return hlo.broadcast_in_dim(features, graph.shape(op.operands[0]), [dimension])


def _batch_dimensions(op: Operation) -> graph.Shape:
    return views.other_dims(graph.rank(op.operands[0]), (graph.integer(op, "feature_index"),))


def _sum(op: Operation, x: Value) -> Value:
    return hlo.reduce([x], [hlo.full((), 0, graph.dtype(x))], _batch_dimensions(op), hlo.add)[0]


def _per_element(op: Operation, total: Value) -> Value:
    count = math.prod(graph.shape(op.operands[0])[d] for d in _batch_dimensions(op))
    return hlo.divide(total, hlo.full_like(total, count))
