"""Random programs with dynamic dimensions. JAX only traces them, and NumPy is the oracle.

A step is a function of `xp`, which is either of the two, and of earlier values. Elements stay small
integers, so every result is exact, but for those of `_INEXACT` steps, which nothing else reads.
"""

import itertools
import math
import random
import re

import jax
import jax.numpy as jnp
import numpy as np
from jax import export, lax

_STATIC = (1, 2, 3, 5, 8, 16, 24, 33)
_SYMBOLIC = ("a", "b", "c", "a", "b", "a + 1", "2*b")
# Round the first bounds of both ladders, and round the sizes of vectors and tiles.
_SIZES = (1, 1, 2, 3, 4, 6, 7, 8, 9, 15, 16, 17, 31, 50, 64, 127, 128, 129, 300, 511, 512, 513)
_MAX_ELEMENTS = 400_000
_MAX_DEGREE, _MAX_STATIC_ELEMENTS, _MAX_RANK = 3, 2_000, 4


def _tame(x):
    return x % 7 - 3


def _along(x, d, index):
    return x[(slice(None),) * d + (index,)]


def _weights(g, *shape):
    return np.random.default_rng(g.randrange(99)).integers(-2, 3, shape).astype(g.dtype)


def _like(g, x):
    """A value of the shape of `x`, or of its last dimensions."""
    return g.choice([y for y in g.values if y.shape == x.shape[x.ndim - y.ndim :]])


def binary(g, x, d):
    name = g.choice(["add", "subtract", "multiply", "maximum", "minimum"])
    return lambda xp, x, y: _tame(getattr(xp, name)(x, y)), x, _like(g, x)


def mask(g, x, d):
    other, shift = g.randrange(x.ndim), g.randint(-2, 40)

    def step(xp, x):
        i, j = (xp.arange(x.shape[k]).reshape(-1, *[1] * (x.ndim - 1 - k)) for k in (d, other))
        return xp.where(i <= (j if d != other else x.shape[d] - 1) - shift, x, 1)

    return step, x


def transpose(g, x, d):
    order = g.sample(range(x.ndim), x.ndim)
    return lambda xp, x: x.transpose(order), x


def outer(g, x, d):
    y = g.choice(g.values)
    return lambda xp, x, y: x[..., None] + xp.arange(y.shape[-1]).astype(x.dtype) % 3, x, y


def total(g, x, d):
    dims, keeps = tuple({d, g.randrange(x.ndim)}), g.random() < 0.5
    return lambda xp, x: _tame(x.sum(dims, x.dtype, keepdims=keeps)), x


def centre(g, x, d):
    return lambda xp, x: _tame(x - x.sum(d, x.dtype, keepdims=True)), x


def extreme(g, x, d):
    name = g.choice(["max", "min", "argmax", "argmin"])
    return lambda xp, x: _tame(getattr(x, name)(d)).astype(x.dtype), x


def cumulative(g, x, d):
    order = slice(None, None, g.choice([1, 1, -1]))
    return lambda xp, x: _tame(_along(_along(x, d, order).cumsum(d, x.dtype), d, order)), x


def cut(g, x, d):
    taken = g.choice([-1, 0, *map(slice, [1, None, None, 0], [None, -1, None, 1], [1, 1, 2, 1])])
    return lambda xp, x: _along(x, d, taken), x


def reverse(g, x, d):
    return lambda xp, x: xp.flip(x, d), x


def concatenate(g, x, d):
    def rest(y):
        return y.shape[:d] + y.shape[d + 1 :] if y.ndim == x.ndim else None

    others = g.choices([y for y in g.values if rest(y) == rest(x)], k=g.randint(1, 2))
    return lambda xp, *parts: xp.concatenate(parts, d), *g.sample([x, *others], len(others) + 1)


def pad(g, x, d):
    low, high, y = g.randint(0, 3), g.randint(0, 3), g.choice(g.values)

    def step(xp, x, y):
        edges = low, y.shape[-1] if high == 3 else high
        return xp.pad(x, [edges if k == d else (0, 0) for k in range(x.ndim)], constant_values=2)

    return step, x, y


def merge(g, x, d):
    comes_back = g.random() < 0.6

    def step(xp, x):
        flat = x.reshape(*x.shape[:d], math.prod(x.shape[d : d + 2]), *x.shape[d + 2 :])
        return (
            _tame(flat * 2 + flat.sum(-1, x.dtype)[..., None]).reshape(x.shape)
            if comes_back
            else flat
        )

    return step, x


def product(g, x, d):
    y, e = g.choice([(y, e) for y in g.values for e in range(y.ndim) if y.shape[e] == x.shape[d]])
    if d and e and x.shape[0] == y.shape[0] and max(x.ndim, y.ndim) == min(x.ndim, y.ndim) == 3:
        return lambda xp, x, y: _tame(xp.moveaxis(x, d, 2) @ xp.moveaxis(y, e, 1)), x, y
    return lambda xp, x, y: _tame(xp.tensordot(x, y, (d, e))), x, y


def linear(g, x, d):
    weights = _weights(g, int(x.shape[-1]), g.choice([*_STATIC, 96, 200]))
    return lambda xp, x: _tame(x @ weights + 1), x


def take(g, x, d):
    def step(xp, x, y):
        return xp.take(x, y.astype(np.int32) * 5, d, mode="clip")

    return step, x, g.choice([y for y in g.values if y.ndim <= 2])


def scatter(g, x, d):
    def step(xp, x, y):
        at = (y.astype(np.int32) + 3) * 3
        if xp is jnp:
            return _tame(x.at[at].add(1, mode="drop"))
        x = x.copy()
        np.add.at(x, at[(at < len(x)) & (at >= 0)], 1)
        return _tame(x)

    y = g.choice(g.values)
    g.unseen_shapes.append(y.shape + x.shape[1:])
    return lambda xp, x, y: step(xp, x, _tame(y)), x, y


def update(g, x, d):
    def step(xp, x):
        whole = xp.concatenate([x, x + 1, _along(x, d, slice(0, 1))], d)
        start = (_tame(x.sum(dtype=x.dtype)).astype(np.int32) + 3) * 4
        if xp is jnp:
            return lax.dynamic_update_slice_in_dim(whole, -x, start, d)
        start = min(start, x.shape[d] + 1)
        _along(whole, d, slice(start, start + x.shape[d]))[...] = -x
        return whole

    return step, x


def window(g, x, d):
    size, stride, is_product = g.randint(2, 4), g.randint(1, 2), g.random() < 0.6
    weights = _weights(g, size, int(x.shape[-1]) if is_product else 1, g.choice(_STATIC))
    if x.ndim != 3:
        raise IndexError

    def step(xp, x):
        edges = size - 1, stride - 1
        if xp is jnp and is_product:
            layout = "NWC", "WIO", "NWC"
            return _tame(
                lax.conv_general_dilated(x, weights, [stride], [edges], None, None, layout)
            )
        if xp is jnp:
            sizes, padding = (1, size, 1), [(0, 0), edges, (0, 0)]
            zero = np.zeros((), x.dtype)
            return _tame(lax.reduce_window(x, zero, lax.add, sizes, (1, stride, 1), padding))
        x = np.pad(x, [(0, 0), edges, (0, 0)])
        taps = [x[:, k : x.shape[1] - size + 1 + k : stride] for k in range(size)]
        return _tame(sum(map(np.matmul, taps, weights) if is_product else taps))

    return step, x


def recurrence(g, x, d):
    def step(xp, x):
        if xp is jnp:
            return lax.scan(lambda h, row: (_tame(2 * h + row),) * 2, x[0], x)[1]
        states = [x[0]]
        return np.array([states.append(_tame(2 * states[-1] + row)) or states[-1] for row in x])

    return step, x


def branch(g, x, d):
    def step(xp, x):
        test, sides = x.sum(dtype=x.dtype) > 0, (lambda: xp.flip(x, d), lambda: x)
        return lax.cond(test, *sides) if xp is jnp else sides[not test]()

    return step, x


def _softmax(xp, x, d):
    weights = xp.exp(x - x.max(d, keepdims=True))
    return weights / weights.sum(d, keepdims=True)


def softmax(g, x, d):
    return lambda xp, x: _softmax(xp, x.astype(np.float32), d), x


def attention(g, x, d):
    keys = [y for y in g.values if y.ndim == x.ndim and y.shape[:-2] == x.shape[:-2]]
    y, is_causal = g.choice([y for y in keys if y.shape[-1] == x.shape[-1]]), g.random() < 0.5
    if x.ndim < 2:
        raise IndexError

    def step(xp, q, k):
        q, k = q.astype(np.float32), k.astype(np.float32)
        scores = q @ k.swapaxes(-1, -2) * np.float32(0.125)
        if is_causal:
            scores = xp.where(
                xp.arange(q.shape[-2])[:, None] >= xp.arange(k.shape[-2]), scores, -np.inf
            )
        return _softmax(xp, scores, -1) @ (k + 1)

    return step, x, y


_FOR_ANY_SIZE = [
    *[binary, transpose, total, concatenate, product, linear] * 2,
    *[mask, outer, centre, reverse, pad, merge],
]
_INEXACT = [softmax, attention, attention]
_STEPS = [*_FOR_ANY_SIZE, *_INEXACT, extreme, cut, cut, take, scatter, update, recurrence, branch]
_STEPS += [cumulative, window, window, window]


def _is_modest(shape):
    static = [size for size in shape if isinstance(size, int)]
    is_low = len(shape) <= _MAX_RANK and len(shape) - len(static) <= _MAX_DEGREE
    return is_low and math.prod(static) <= _MAX_STATIC_ELEMENTS


def _is_never_empty(size):
    try:
        return size >= 1
    except jax.errors.InconclusiveDimensionOperation:
        return False


def _as_python(size):
    text = str(size).replace("^", "**").replace("floordiv", "(lambda p, q: p // q)")
    return text.replace("mod", "(lambda p, q: p % q)")


class DynamicProgram(random.Random):
    """It makes up its steps while JAX traces it, when the sizes are symbols."""

    def __init__(self, seed):
        super().__init__(f"dynamic {seed}")
        self.dtype = np.dtype(self.choice(["f4", "f4", "f4", "f8", "i4", "i1"]))
        first = [self._size() for _ in range(self.randint(0, 3))]
        first.insert(self.randint(0, len(first) // 2), "a")
        self._shapes = [first]
        for _ in range(self.randint(0, 2)):
            self._shapes.append([self._size() if self.random() < 0.4 else n for n in first][-3:])
        self._steps, self._results, self._kinds = [], [], []
        scope = export.SymbolicScope()
        shapes = (export.symbolic_shape(", ".join(map(str, s)), scope=scope) for s in self._shapes)
        with jax.enable_x64():
            traced = export.export(jax.jit(self._trace, keep_unused=True), platforms=["cpu"])
            text = traced(*(jax.ShapeDtypeStruct(s, self.dtype) for s in shapes)).mlir_module()
        self._takes_empty = set(self._kinds) <= set(_FOR_ANY_SIZE)
        # JAX asserts that no size is zero.
        self.text = re.sub(r".*@shape_assertion.*\n", "", text) if self._takes_empty else text

    def _size(self):
        return self.choice(_SYMBOLIC if self.random() < 0.5 else _STATIC)

    def _trace(self, *arguments):
        self.values, everything = list(arguments), list(arguments)
        self.unseen_shapes = []
        count, unused = self.randint(2, 9), {}
        while len(self._steps) < count:
            kind, x = self.choice(_STEPS), self.choice(self.values + self.values[-1:] * 3)
            try:
                step, *operands = kind(self, x, self.randrange(x.ndim))
                shape = jax.eval_shape(lambda *xs, step=step: step(jnp, *xs), *operands).shape
            except (IndexError, TypeError, jax.errors.InconclusiveDimensionOperation):
                continue
            if not _is_modest(shape):
                continue
            places = [[y is z for z in everything].index(True) for y in operands]
            self._steps.append((step, places))
            self._kinds.append(kind)
            unused = {n: None for n in [*unused, len(everything)] if n not in places}
            everything.append(step(jnp, *operands))
            if shape and kind not in _INEXACT and all(map(_is_never_empty, shape)):
                self.values.append(everything[-1])
        self._results = list(unused)
        self._counts = [
            _as_python(math.prod(shape))
            for shape in [*(x.shape for x in everything), *self.unseen_shapes]
        ]
        return [everything[n] for n in self._results]

    def calls(self, count=4):
        """Some arguments, each with the results and with the error that those may have."""
        choices = _SIZES + (0, 0) * self._takes_empty
        points = ({name: self.choice(choices) for name in "abc"} for _ in range(500))
        small = (at for at in points if all(eval(n, {}, at) <= _MAX_ELEMENTS for n in self._counts))
        rng = np.random.default_rng(self.randrange(99))
        for at in itertools.islice(small, count):
            shapes = ([eval(str(size), {}, at) for size in shape] for shape in self._shapes)
            arguments = [rng.integers(-3, 4, shape).astype(self.dtype) for shape in shapes]
            values, errors = list(arguments), [0] * len(arguments)
            for (step, places), kind in zip(self._steps, self._kinds, strict=True):
                values.append(np.asarray(step(np, *(values[n] for n in places))))
                errors.append(1e-4 * (kind in _INEXACT))
            yield arguments, [(values[n], errors[n]) for n in self._results]
