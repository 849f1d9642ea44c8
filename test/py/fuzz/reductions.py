"""Random reductions, windows and cumulative ops."""

import math
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from fuzz import elementwise, movement
from fuzz.program import tensor_type
from fuzz.values import (
    BOOL,
    COMPLEX,
    F8,
    FLOATS,
    I32,
    INTEGERS,
    UNKNOWN,
    Value,
    is_discrete,
    summed,
)

_UFUNCS = {
    **{"add": np.add, "multiply": np.multiply, "maximum": np.maximum, "minimum": np.minimum},
    **{"and": np.bitwise_and, "or": np.bitwise_or, "xor": np.bitwise_xor},
}


def monoids(dtype):
    if dtype == BOOL:
        return ["and", "or", "xor"]
    if dtype in COMPLEX:
        return ["add"]
    names = ["add", "add", "add", "maximum", "maximum", "minimum"]
    return names + ["multiply", "and", "or", "xor"] * (dtype in INTEGERS)


def identity(name, dtype):
    if name not in ("maximum", "minimum"):
        return {"multiply": 1, "and": -1}.get(name, 0)
    if dtype in INTEGERS:
        return np.array(np.iinfo(dtype).min if name == "maximum" else np.iinfo(dtype).max, dtype)
    limit = 8 if dtype in F8 else np.inf
    return -limit if name == "maximum" else limit


def region(name, dtype):
    """A region that applies the op `name`, or returns its second argument."""
    scalar = tensor_type((), dtype)
    body = f"%r = stablehlo.{name} %a, %b : {scalar}\n" if name else ""
    end = f"stablehlo.return {'%r' if name else '%b'} : {scalar}"
    return f"{{\n^bb0(%a: {scalar}, %b: {scalar}):\n{body}{end}\n}}"


def folded(name, fold, operands, terms=0):
    """The result of `fold(ufunc, *arrays)`, which combines about `terms` elements at a time."""
    dtype = operands[0].array.dtype
    if name == "add":
        return summed(lambda *arrays: fold(np.add, *arrays), operands, dtype, terms)
    arrays = [x.array if is_discrete(dtype) else x.wide for x in operands]
    result, error = np.asarray(fold(_UFUNCS[name], *arrays)), None
    if any(x.error is not None for x in operands):
        error = fold(np.maximum, *(x.errors for x in operands))
    if not is_discrete(dtype):
        # NumPy does not order the zeros, so the least negative numbers stand in for them.
        tiny = np.finfo("f8").smallest_subnormal
        keys = (np.where((a == 0) & np.signbit(a), -tiny, a) for a in arrays)
        result = np.copysign(result, fold(_UFUNCS[name], *keys))
    return Value(result.astype(dtype), error, all(x.signed for x in operands))


def _init(b, name, dtype):
    if name in ("maximum", "minimum", "and", "or") and b.chance(0.25):
        return b.like((), dtype)
    return b.full((), identity(name, dtype), dtype)


def _reduction(name, dims, *operands):
    def fold(ufunc, a, init):
        return ufunc.reduce(a, tuple(dims), a.dtype, initial=init[()])

    return folded(name, fold, operands, math.prod(operands[0].shape[d] for d in dims))


def reduced(b, x, name, dims, init=None):
    operands, oracle = [x, init or _init(b, name, x.dtype)], partial(_reduction, name, dims)
    return b.op("reduce", operands, oracle, region=region(name, x.dtype), dimensions=dims)


def dimensions(b, x):
    dims = list(range(x.rank))
    return b.choose([dims[-1:], dims[-1:], dims[:1], b.subset(dims), b.subset(dims), dims])


def reduce(b, x):
    return reduced(b, x, b.choose(monoids(x.dtype)), dimensions(b, x))


def normalize(b, x):
    """Reductions that are broadcast back, as in softmax and layer norm."""
    dims = dimensions(b, x)
    kept = [d for d in range(x.rank) if d not in dims]
    for _ in range(b.between(1, 2)):
        b.visible.append(x)
        statistic = reduced(b, x, b.choose(monoids(x.dtype)), dims)
        if b.chance(0.3):
            b.visible.append(statistic := elementwise.binary(b, statistic))
        name = "xor" if x.dtype == BOOL else b.choose(["subtract", "add"])
        x = b.apply(name, x, b.broadcast(statistic, x.shape, kept))
    return x


def argmax(b, x):
    """The reduction that JAX makes of `argmax` and `argmin`."""
    if not x.rank or not x.size or not x.is_exact or x.dtype not in (*INTEGERS, *FLOATS):
        return reduce(b, x)
    d, is_max = b.choose([x.rank - 1, b.between(0, x.rank - 1)]), b.chance(0.5)
    value, index, flag = (tensor_type((), dtype) for dtype in (x.dtype, I32, BOOL))
    text = f"""{{
    ^bb0(%a: {value}, %i: {index}, %b: {value}, %j: {index}):
    %better = stablehlo.compare {"GT" if is_max else "LT"}, %a, %b : ({value}, {value}) -> {flag}
    %nan = stablehlo.compare NE, %a, %a : ({value}, {value}) -> {flag}
    %wins = stablehlo.or %better, %nan : {flag}
    %equal = stablehlo.compare EQ, %a, %b : ({value}, {value}) -> {flag}
    %earlier = stablehlo.compare LT, %i, %j : ({index}, {index}) -> {flag}
    %tie = stablehlo.and %equal, %earlier : {flag}
    %keeps = stablehlo.or %wins, %tie : {flag}
    %value = stablehlo.select %wins, %a, %b : {flag}, {value}
    %index = stablehlo.select %keeps, %i, %j : {flag}, {index}
    stablehlo.return %value, %index : {value}, {index}
    }}"""

    def oracle(operand, positions, init, first):
        a = operand.array if x.dtype in INTEGERS else operand.wide
        at = (np.argmax if is_max else np.argmin)(a, d, keepdims=True)
        error = np.where(operand.errors.any(d), UNKNOWN, 0)
        arrays = (np.take_along_axis(v.array, at, d).squeeze(d) for v in (operand, positions))
        return [Value(array, error, signed=False) for array in arrays]

    init = b.full((), identity("maximum" if is_max else "minimum", x.dtype), x.dtype)
    operands = [x, b.iota(x.shape, d, I32), init, b.full((), 0, I32)]
    return b.ops("reduce", operands, oracle, region=text, dimensions=[d])[b.between(0, 1) :]


def variadic(b, x):
    """Two independent reductions in one op."""
    operands, dims = [x, b.like(x.shape, b.choose(b.dtypes))], dimensions(b, x)
    names = [b.choose(monoids(y.dtype)) for y in operands]
    inits = [_init(b, name, y.dtype) for name, y in zip(names, operands, strict=True)]
    first, second = (y.type for y in inits)
    text = f"""{{
    ^bb0(%a: {first}, %b: {second}, %c: {first}, %d: {second}):
    %first = stablehlo.{names[0]} %a, %c : {first}
    %second = stablehlo.{names[1]} %d, %b : {second}
    stablehlo.return %first, %second : {first}, {second}
    }}"""

    def oracle(*values):
        return [_reduction(name, dims, *values[n::2]) for n, name in enumerate(names)]

    return b.ops("reduce", [*operands, *inits], oracle, region=text, dimensions=dims)


def padding_attribute(low, high):
    pairs = [list(pair) for pair in zip(low, high, strict=True)]
    return f"dense<{pairs or ''}> : tensor<{len(pairs)}x2xi64>"


def windows(a, sizes, strides, dilations):
    """A view of `a` by the position of a window, then by the position in it."""
    spans = [(size - 1) * step + 1 for size, step in zip(sizes, dilations, strict=True)]
    # As bytes, since NumPy cannot describe every 8-bit float to itself.
    view = sliding_window_view(a.view(f"V{a.itemsize}"), spans).view(a.dtype)
    return view[tuple(slice(None, None, step) for step in (*strides, *dilations))]


@dataclass
class Window:
    """The attributes of a `reduce_window`."""

    sizes: list
    low: list
    high: list
    strides: list
    bases: list
    dilations: list

    @property
    def attributes(self):
        return {
            "window_dimensions": self.sizes,
            "padding": padding_attribute(self.low, self.high),
            "window_strides": self.strides,
            "base_dilations": self.bases,
            "window_dilations": self.dilations,
        }

    def view(self, a, fill):
        a = movement.padded_array(a, fill, self.low, self.high, [n - 1 for n in self.bases])
        return windows(a, self.sizes, self.strides, self.dilations)


def sliding_window(b, x, may_dilate=True, usual=(2, 2, 3, 3, 5, 11)):
    sizes, strides, bases, dilations = ([1] * x.rank for _ in range(4))
    low, high = [0] * x.rank, [0] * x.rank
    for d in b.shuffled(range(x.rank))[: b.between(1, 2)]:
        strides[d], bases[d] = b.choose([1, 1, 2, 2, 3]), b.choose([1] * 9 + [2] * may_dilate)
        (low[d],), (high[d],) = b.edges([x.shape[d]], [0, 0, 1, 1, 2, -1])
        dilations[d] = b.choose([1] * 6 + [2] * may_dilate)
        room = (x.shape[d] - 1) * bases[d] + low[d] + high[d]
        sizes[d] = min(b.choose(usual), room // dilations[d] + 1)
    return Window(sizes, low, high, strides, bases, dilations)


def running_window(x, d, is_reversed):
    """Each window has all that comes before an element along `d`, or all that comes after it."""
    sizes, ones = [n if axis == d else 1 for axis, n in enumerate(x.shape)], [1] * x.rank
    low, high = [[n - 1 for n in sizes], [0] * x.rank][:: -1 if is_reversed else 1]
    return Window(sizes, low, high, ones, ones, ones)


def _windowed(b, x, fold, window):
    name = b.choose(monoids(x.dtype))
    return b.op(
        "reduce_window",
        [x, _init(b, name, x.dtype)],
        lambda *operands: folded(name, fold, operands, math.prod(window.sizes)),
        region=region(name, x.dtype),
        **window.attributes,
    )


def reduce_window(b, x):
    if not x.rank or not x.size:
        return movement.broadcast(b, x)
    window = sliding_window(b, x)

    def fold(ufunc, a, init):
        view, result = window.view(a, init), init
        for at in np.ndindex(*window.sizes):
            result = ufunc(result, view[(..., *at)])
        return result

    return _windowed(b, x, fold, window)


def cumulative(b, x):
    if not x.rank or not x.size:
        return movement.broadcast(b, x)
    d, is_reversed = b.between(0, x.rank - 1), b.chance(0.3)
    flipped = [d] * is_reversed

    def fold(ufunc, a, init):
        return ufunc(init, np.flip(ufunc.accumulate(np.flip(a, flipped), d, a.dtype), flipped))

    return _windowed(b, x, fold, running_window(x, d, is_reversed))
