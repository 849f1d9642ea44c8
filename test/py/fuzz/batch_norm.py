"""Random `batch_norm` ops. The oracle is the specification's formulas, with their error bounds."""

from functools import partial

import numpy as np

from fuzz import arithmetic, elementwise
from fuzz.values import F32, F64, Value, rearranged, rounded, summed

_add, _subtract, _multiply, _divide, _sqrt = map(
    arithmetic.oracle, ("add", "subtract", "multiply", "divide", "sqrt")
)
_EPSILON = 2.0**-7


class _Formulas:
    """Features come last here, where NumPy broadcasts them."""

    def __init__(self, x):
        self._x, self._dtype = x, x.array.dtype
        self._count = x.array.size // x.shape[-1]

    def _number(self, n):
        return Value(rounded(n, self._dtype))

    def _sum(self, y):
        return summed(lambda a: a.reshape(self._count, -1).sum(0), [y], self._dtype, self._count)

    def _per_element(self, total):
        return _divide(total, self._number(self._count))

    def _deviation(self, variance):
        return _sqrt(_add(variance, self._number(_EPSILON)))

    def inference(self, scale, offset, mean, variance):
        normalized = _divide(_subtract(self._x, mean), self._deviation(variance))
        return [_add(_multiply(normalized, scale), offset)]

    def training(self, scale, offset):
        mean = self._per_element(self._sum(self._x))
        centered = _subtract(self._x, mean)
        variance = self._per_element(self._sum(_multiply(centered, centered)))
        return [*self.inference(scale, offset, mean, variance), mean, variance]

    def grad(self, scale, mean, variance, grad):
        deviation = self._deviation(variance)
        normalized = _divide(_subtract(self._x, mean), deviation)
        of_scale, of_offset = self._sum(_multiply(grad, normalized)), self._sum(grad)
        residual = _subtract(grad, self._per_element(of_offset))
        residual = _subtract(residual, _multiply(normalized, self._per_element(of_scale)))
        return [_multiply(residual, _divide(scale, deviation)), of_scale, of_offset]


def _oracle(form, d, *values):
    def move(source, destination, x):
        function = partial(np.moveaxis, source=source, destination=destination)
        return rearranged(function, x) if len(x.shape) > 1 else x

    x, *others = (move(d, -1, value) for value in values)
    # What an infinity becomes depends on the order of the factors.
    is_wild = not all((np.abs(value.wide) < 1e9).all() for value in values)
    results = (move(-1, d, y) for y in getattr(_Formulas(x), form)(*others))
    return [Value(y.array, y.error, signed=False).unknown_where(is_wild) for y in results]


def batch_norm(b, x):
    if not x.rank or not x.size:
        return elementwise.binary(b, x)
    x = x if x.dtype in (F32, F64) else b.convert(x, F32)
    d, form = b.between(0, x.rank - 1), b.choose(["inference", "training", "grad"])

    def features(count):
        return [b.like([x.shape[d]], x.dtype) for _ in range(count)]

    operands = [x, *features(3 if form == "inference" else 2)]
    if form != "training":
        operands.append(b.apply("abs", *features(1)))
    if form == "grad":
        operands.append(b.like(x.shape, x.dtype))
    attributes = {"epsilon": f"{_EPSILON} : f32", "feature_index": d}
    return b.ops(f"batch_norm_{form}", operands, partial(_oracle, form, d), **attributes)
