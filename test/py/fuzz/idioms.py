"""Shapes and chains that kernels treat specially, and that chance alone would seldom build."""

import math

from fuzz import contractions, elementwise, movement, reductions, views
from fuzz.values import BOOL, F32, FLOATS, I32

_MAPS = [elementwise.binary, elementwise.binary, elementwise.unary, elementwise.select]


def _mapped(b, x):
    """`x`, or an op of it that a kernel can fuse."""
    if b.chance(0.5):
        return x
    b.visible.append(x)
    return b.convert(b.choose(_MAPS)(b, x), x.dtype)


def page_transposition(b, x):
    """A transpose larger than the small caches, with rows that are whole pages apart."""
    shape = b.shuffled([b.choose([2048, 4096]) // x.dtype.itemsize, b.choose([33, 64, 130, 263])])
    shape = [2] * b.chance(0.2) + shape
    order = [*range(len(shape) - 2), len(shape) - 1, len(shape) - 2]
    x = _mapped(b, views.operand(b, shape, x.dtype))
    return _mapped(b, b.transpose(x, order))


def _rows(b, dtype):
    length = 4 + b.extent(600)
    count = max(9, b.choose([50_000, 70_000, 200_000]) // dtype.itemsize // length + 1)
    batch = [b.choose([2, 3, 9])] * b.chance(0.4)
    rows = count // max(batch, default=1) + b.between(1, 8)
    return views.operand(b, [*batch, rows, length], dtype)


def row_chain(b, x):
    """Products and reductions along rows, as in attention, large enough to be fused by rows."""
    x = _rows(b, x.dtype)
    last, kept = x.rank - 1, list(range(x.rank - 1))
    for _ in range(b.between(2, 3)):
        b.visible.append(x)
        if b.chance(0.5):
            statistic = reductions.reduced(b, x, b.choose(reductions.monoids(x.dtype)), [last])
            b.visible += [statistic] * b.chance(0.3)
            spread = b.broadcast(_mapped(b, statistic), x.shape, kept)
            x = b.apply("xor" if x.dtype == BOOL else "subtract", x, spread)
        else:
            batch = [0] * (x.rank == 3 and b.chance(0.6))
            shape = [x.shape[last], max(b.extent(130), b.extent(130))]
            is_transposed = b.chance(0.4)
            y = views.operand(
                b, [*x.shape[: len(batch)], *shape[:: -1 if is_transposed else 1]], x.dtype
            )
            contracting = [last], [len(batch) + is_transposed]
            x = _mapped(b, contractions.dot(b, x, y, (batch, batch), contracting))
    return [x, *b.visible[-2:-1] * b.chance(0.4)][::-1]


def attention(b, x):
    """Grouped heads, and any of the kinds of mask for which blocks are skipped."""
    dtype = x.dtype if x.dtype in FLOATS[2:] else F32
    batch, group, rows = b.between(1, 3), b.choose([1, 1, 3]), b.choose([1, 2, b.extent(90)])
    length, depth, width = (
        1 + b.choose([b.extent(40), b.between(60, 300)]),
        *map(b.extent, (20, 70)),
    )
    q = views.operand(b, [batch, group, rows, depth], dtype)
    k, v = (views.operand(b, [batch, length, n], dtype) for n in (depth, width))
    scores = contractions.dot(b, q, k, ([0], [0]), ([3], [2]))
    shape = scores.shape
    scores = b.apply("multiply", scores, b.full(shape, b.choose([1 / 8, 1 / 64]), dtype))
    if b.chance(0.7):
        row, key = (b.iota(shape, d, I32) for d in (2, 3))
        row = b.apply("add", row, b.full(shape, b.between(-2, length), I32))
        mask = b.compare(b.choose(["LE", "GE"]), key, row) if b.chance(0.7) else b.like(shape, BOOL)
        fill = b.full(shape, b.choose([-math.inf, -(2.0**100), -16384]), dtype)
        if b.chance(0.5):
            scores = b.apply("select", mask, scores, fill)
        else:
            scores = b.apply("add", scores, b.apply("select", mask, b.full(shape, 0, dtype), fill))

    def spread(name, y):
        return b.broadcast(reductions.reduced(b, y, name, [3]), shape, [0, 1, 2])

    weights = b.apply("exponential", b.apply("subtract", scores, spread("maximum", scores)))
    weights = b.apply("divide", weights, spread("add", weights))
    mixed = contractions.dot(b, weights, v, ([0], [0]), ([3], [1]))
    return _mapped(b, b.transpose(mixed, [*b.shuffled(range(3)), 3]))


def long_axis(b, x):
    """A scan or a reduction along an axis so long that it is cut into blocks."""
    others = [b.extent(9) for _ in range(b.between(0, 2))]
    shape = [b.between(2000, 40_000) // max(others, default=1), *others]
    x = _mapped(b, views.operand(b, b.shuffled(shape), x.dtype))
    return b.choose([reductions.cumulative, reductions.cumulative, reductions.reduce])(b, x)


def network(b, x):
    """Convolutions, and the ops between them that follow their layout."""
    between = [*_MAPS, reductions.reduce_window, reductions.normalize, movement.pad]
    between += [movement.slice_, movement.concatenate, movement.transpose, reductions.cumulative]
    shape = [b.between(1, 3), b.choose([3, 8, 9, 16]), *(b.between(3, 14) for _ in range(2))]
    x = b.fresh(shape[: b.choose([3, 4, 4])], x.dtype)
    for _ in range(b.between(1, 2)):
        b.visible.append(x := contractions.convolution(b, x))
        for _ in range(b.between(0, 2)):
            b.visible.append(x := b.choose(between)(b, x))
    return b.choose([reductions.reduce, elementwise.binary, movement.reshape])(b, x)
