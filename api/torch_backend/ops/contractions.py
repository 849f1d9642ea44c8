"""Matrix products and convolutions."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from hloom.dialect import graph, hlo
from hloom.dialect.bindings import Value
from hloom.dialect.graph import Shape
from hloom.dialect.views import ConvDims, DotDims, Window, dilated, other_dims
from hloom.torch_backend.ops.casts import widen, widened
from hloom.torch_backend.ops.definition import Call, lowers, per_dimension
from hloom.torch_backend.ops.reductions import reduce
from hloom.transforms.normalize.expression import Expr

# Eager has a loop of its own for batched products of fewer multiplications each.
_LEAST_BATCHED_BLAS = 400


def batched_product(x: Value, y: Value, left: int = -1, right: int = -2) -> Value:
    """Contract a dimension of each of two batches of matrices, with a wide result."""
    rank = graph.rank(x)
    batch = tuple(range(rank - 2))
    dims = DotDims(batch, batch, (left % rank,), (right % rank,))
    return hlo.dot_general(x, y, dims, widened(graph.dtype(x)))


@lowers("mm.default", "bmm.default")
def matrix_product(call: Call, x: Value, y: Value) -> Value:
    return batched_product(x, y)


@lowers("_int_mm")
def integer_product(call: Call, x: Value, y: Value) -> Value:
    return hlo.dot_general(x, y, DotDims((), (), (1,), (0,)), call.dtype)


def _is_blas(call: Call, x: Value) -> bool:
    """Whether eager leaves a product to BLAS, which reads no factor if `alpha` is zero."""
    if graph.rank(x) == 2:
        return not call.dtype.is_narrow_float
    return math.prod(call.shape[1:]) * graph.shape(x)[-1] >= _LEAST_BATCHED_BLAS


@lowers("addmm.default", "baddbmm.default")
def add_product(call: Call, c: Value, x: Value, y: Value, beta: Any = 1, alpha: Any = 1) -> Value:
    product, addend = Expr(batched_product(x, y)), Expr(call.operand(c))
    if not graph.size(x) or (alpha == 0 and _is_blas(call, x)):
        product = product.like(0)
    elif alpha != 1:
        product *= alpha
    # A zero `beta` discards NaNs too.
    return (product if beta == 0 else product + (addend if beta == 1 else addend * beta)).value


@dataclass(frozen=True)
class _Convolution:
    """A convolution of NCHW images with OIHW weights, and its two transposes."""

    strides: Shape
    padding: Shape
    dilations: Shape
    groups: int

    @classmethod
    def of(cls, weight: Value, groups: int, *steps: Sequence[int]) -> "_Convolution":
        strides, padding, dilations = (per_dimension(s, graph.rank(weight) - 2) for s in steps)
        return cls(strides, padding, dilations, groups)

    @property
    def _spatial(self) -> Shape:
        return tuple(range(2, len(self.strides) + 2))

    @property
    def _ones(self) -> Shape:
        return (1,) * len(self.strides)

    def forward(self, x: Value, weight: Value) -> Value:
        edges = tuple((p, p) for p in self.padding)
        window = Window(graph.shape(weight)[2:], self.strides, edges, self._ones, self.dilations)
        return self._convolve(x, weight, window)

    def _convolve(self, x: Value, weight: Value, window: Window) -> Value:
        dims = ConvDims(0, 1, self._spatial, 1, 0, self._spatial, 0, 1, self._spatial)
        return hlo.convolution(x, weight, dims, window, self.groups, 1, widened(graph.dtype(x)))

    def by_input(self, grad: Value, weight: Value, shape: Shape) -> Value:
        outputs, inputs, *kernel = graph.shape(weight)
        grouped = hlo.reshape(weight, (self.groups, outputs // self.groups, inputs, *kernel))
        swapped = hlo.transpose(grouped, (0, 2, 1, *(d + 1 for d in self._spatial)))
        weight = hlo.reshape(swapped, (self.groups * inputs, outputs // self.groups, *kernel))
        edges = []
        for d, padding in enumerate(self.padding):
            span = dilated(graph.shape(grad)[d + 2], self.strides[d])
            low = dilated(kernel[d], self.dilations[d]) - 1 - padding
            edges.append((low, shape[d + 2] + padding - span))
        window = Window(tuple(kernel), self._ones, tuple(edges), self.strides, self.dilations)
        return self._convolve(grad, hlo.reverse(weight, self._spatial), window)

    def by_weight(self, grad: Value, x: Value, shape: Shape) -> Value:
        sizes, edges = graph.shape(grad)[2:], []
        for d, padding in enumerate(self.padding):
            reach = (shape[d + 2] - 1) * self.dilations[d] + dilated(sizes[d], self.strides[d])
            edges.append((padding, reach - graph.shape(x)[d + 2] - padding))
        window = Window(sizes, self.dilations, tuple(edges), self._ones, self.strides)
        dims = ConvDims(1, 0, self._spatial, 0, 1, self._spatial, 1, 0, self._spatial)
        return hlo.convolution(x, grad, dims, window, 1, self.groups, widened(graph.dtype(x)))


@lowers("convolution")
def convolution(
    call: Call,
    x: Value,
    weight: Value,
    bias: Value | None,
    strides: Sequence[int],
    padding: Sequence[int],
    dilations: Sequence[int],
    transposed: bool,
    output_padding: Sequence[int],
    groups: int,
) -> Value:
    conv = _Convolution.of(weight, groups, strides, padding, dilations)
    y = conv.by_input(x, weight, call.shape) if transposed else conv.forward(x, weight)
    return y if bias is None else hlo.add(y, hlo.broadcast_in_dim(widen(bias), call.shape, [1]))


@lowers("convolution_backward")
def convolution_backward(
    call: Call,
    grad: Value,
    x: Value,
    weight: Value,
    bias_shape: Any,
    strides: Sequence[int],
    padding: Sequence[int],
    dilations: Sequence[int],
    transposed: bool,
    output_padding: Sequence[int],
    groups: int,
    wanted: Sequence[bool],
) -> list[Value]:
    conv = _Convolution.of(weight, groups, strides, padding, dilations)
    by_bias = reduce("add", widen(grad), other_dims(graph.rank(grad), (1,)))
    if transposed:
        return [conv.forward(grad, weight), conv.by_weight(x, grad, graph.shape(weight)), by_bias]
    by_input = conv.by_input(grad, weight, graph.shape(x))
    return [by_input, conv.by_weight(grad, x, graph.shape(weight)), by_bias]
