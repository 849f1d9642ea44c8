"""Random ops that rearrange elements at fixed or computed offsets."""

import math

import numpy as np

from fuzz import elementwise
from fuzz.values import I32, INTEGERS, moved

_MAX_PADDED_ELEMENTS = 1 << 26


def broadcast(b, x):
    rank = x.rank + (x.rank < 5)
    dims = b.shuffled(range(rank))[: x.rank]
    dims = sorted(dims) if b.chance(0.7) else dims
    shape, room = [1] * rank, 2 * b.elements // max(1, x.size)
    for d, size in zip(dims, x.shape, strict=True):
        shape[d] = size
    for d in b.shuffled([d for d in range(rank) if shape[d] == 1]):
        shape[d] = b.extent(room)
        room //= shape[d]
    return b.broadcast(x, shape, dims)


def reshape(b, x):
    shape, rest = [], x.size
    if x.rank > 1 and b.chance(0.3):
        d = b.between(0, x.rank - 2)
        return b.reshape(x, [*x.shape[:d], x.shape[d] * x.shape[d + 1], *x.shape[d + 2 :]])
    for _ in range(b.between(0, 3)):
        shape.append(b.choose([n for n in range(1, 130) if rest % n == 0]))
        rest //= shape[-1]
    shape.insert(b.between(0, len(shape)), rest)
    return b.reshape(x, shape)


def transpose(b, x):
    return b.transpose(x, b.shuffled(range(x.rank)))


def barrier(b, x):
    return b.ops("optimization_barrier", [x, b.pick()][: b.between(1, 2)], lambda *values: values)


def reverse(b, x):
    dims = b.subset(range(x.rank), 0.6)
    return b.op("reverse", [x], moved(lambda a: np.flip(a, dims)), dimensions=dims)


def slice_(b, x):
    starts = [b.choose([0, b.between(0, n // 3)]) for n in x.shape]
    limits = [n - b.choose([0, b.between(0, n // 3)]) for n in x.shape]
    strides = [b.choose([1, 1, 1, 1, 1, 2, 3, 5]) for _ in x.shape]
    return box(b, x, starts, limits, strides)


def box(b, x, starts, limits, strides):
    at = tuple(map(slice, starts, limits, strides))
    bounds = {"start_indices": starts, "limit_indices": limits, "strides": strides}
    return b.op("slice", [x], moved(lambda a: a[at]), **bounds)


def pad(b, x):
    low, high = b.edges(x.shape, [-2, -1, 0, 0, 0, 0, 1, 1, 2, 9 if x.rank < 4 else 0])
    interior = [b.choose([0] * 8 + [1, 2]) for _ in x.shape]
    # The other dimensions of an empty tensor may be of any size.
    if math.prod(max(1, size) for size in x.shape) > _MAX_PADDED_ELEMENTS:
        return x
    return padded(b, x, low, high, interior)


def padded(b, x, low, high, interior):
    oracle = moved(lambda a, value: padded_array(a, value, low, high, interior))
    edges = {"edge_padding_low": low, "edge_padding_high": high, "interior_padding": interior}
    return b.op("pad", [x, b.like((), x.dtype)], oracle, **edges)


def concatenate(b, x):
    if not x.rank:
        return broadcast(b, x)
    d, parts = b.between(0, x.rank - 1), [x]
    for _ in range(b.between(1, 3)):
        size = b.choose([x.shape[d], x.shape[d], 0, 1, 2, min(5, x.shape[d])])
        part = b.like((*x.shape[:d], size, *x.shape[d + 1 :]), x.dtype)
        parts.insert(b.between(0, len(parts)), part)
    return b.op("concatenate", parts, moved(lambda *a: np.concatenate(a, d)), dimension=d)


def _window(b, x):
    return [b.choose([n, n, min(1, n), b.between(min(1, n), n)]) for n in x.shape]


def _starts(b, x, sizes):
    dtype = b.choose([I32, I32, b.choose(INTEGERS)])
    return [b.indices((), n - size + 1, dtype) for n, size in zip(x.shape, sizes, strict=True)]


def sliced(b, x, starts, sizes):
    oracle = moved(lambda a, *at: a[_clamped(a.shape, sizes, at)], 1)
    return b.op("dynamic_slice", [x, *starts], oracle, slice_sizes=sizes)


def updated(b, x, update, starts):
    def function(a, part, *at):
        a = np.array(a)
        a[_clamped(a.shape, part.shape, at)] = part
        return a

    return b.op("dynamic_update_slice", [x, update, *starts], moved(function, 2))


def dynamic_slice(b, x):
    sizes = _window(b, x)
    return sliced(b, x, _starts(b, x, sizes), sizes)


def dynamic_update_slice(b, x):
    sizes = _window(b, x)
    starts = _starts(b, x, sizes)
    if b.chance(0.5):
        return updated(b, x, b.like(sizes, x.dtype), starts)
    # An update that reads what it overwrites is the hard case for working in place.
    update = sliced(b, x, starts if b.chance(0.5) else _starts(b, x, sizes), sizes)
    return updated(b, x, b.choose([reverse, elementwise.binary])(b, update), starts)


def update_and_original(b, x):
    """What an update overwrites is read afterwards, so it cannot work in place."""
    x = elementwise.binary(b, x)
    return b.apply("add", reverse(b, dynamic_update_slice(b, dynamic_update_slice(b, x))), x)


def _clamped(shape, sizes, starts):
    triples = zip(shape, sizes, starts, strict=True)
    corner = [min(max(int(start), 0), whole - size) for whole, size, start in triples]
    return tuple(slice(start, start + size) for start, size in zip(corner, sizes, strict=True))


def padded_array(a, value, low, high, interior):
    for d, (before, after, gap) in enumerate(zip(low, high, interior, strict=True)):
        a = np.moveaxis(a, d, 0)
        size = before + after + len(a) + max(0, len(a) - 1) * gap
        at = before + np.arange(len(a)) * (gap + 1)
        inside = (at >= 0) & (at < size)
        padded = np.full((size, *a.shape[1:]), value, a.dtype)
        padded[at[inside]] = a[inside]
        a = np.moveaxis(padded, 0, d)
    return a
