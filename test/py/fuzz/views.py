"""New tensors of a given shape that a kernel reads through another op, and not from memory."""

import math

import numpy as np

from fuzz import indexing, movement
from fuzz.values import I32, moved


def _sliced(b, shape, dtype, d):
    start, stride = b.between(0, 3), b.choose([1, 1, 2])
    whole = _resized(shape, d, start + shape[d] * stride)
    starts, strides = _resized([0] * len(shape), d, start), _resized([1] * len(shape), d, stride)
    return movement.box(b, b.fresh(whole, dtype), starts, whole, strides)


def _picked(b, shape, dtype, d):
    """One of a stack, chosen at run time."""
    starts = [b.indices((), 2, I32), *[b.full((), 0, I32)] * len(shape)]
    return b.reshape(movement.sliced(b, b.fresh([2, *shape], dtype), starts, [1, *shape]), shape)


def _taken(b, shape, dtype, d):
    """A gather along `d`, of slices of one table or of the same slice of several."""
    others, is_batched = [n for n in range(len(shape)) if n != d], b.chance(0.5)
    table = b.fresh([2, *shape] if is_batched else _resized(shape, d, b.extent(shape[d])), dtype)
    axis = 0 if is_batched else d
    indices = b.indices([shape[d]], table.shape[axis])
    if b.chance(0.2) and shape[d] < 256:
        indices = b.iota([shape[d]], 0, np.dtype("u1"))
    sizes = [1] * is_batched + _resized(shape, d, 1)
    batching = ([d + 1], [0]) if is_batched else ([], [])
    windows = indexing.Windows(table.shape, indices, sizes, 1, others, [axis], *batching, [axis])
    return indexing.gathered(b, table, windows)


def _padded(b, shape, dtype, d):
    low = b.between(0, shape[d] // 2)
    high = b.between(0, (shape[d] - low) // 2)
    x, zeros = b.fresh(_resized(shape, d, shape[d] - low - high), dtype), [0] * len(shape)
    return movement.padded(b, x, _resized(zeros, d, low), _resized(zeros, d, high), zeros)


def _joined(b, shape, dtype, d):
    first = b.between(0, shape[d])
    parts = [b.fresh(_resized(shape, d, n), dtype) for n in (first, shape[d] - first)]
    return b.op("concatenate", parts, moved(lambda *a: np.concatenate(a, d)), dimension=d)


def _transposed(b, shape, dtype, d):
    order = b.shuffled(range(len(shape)))
    return b.transpose(b.fresh([shape[order.index(n)] for n in range(len(shape))], dtype), order)


def _reshaped(b, shape, dtype, d):
    source = b.shuffled(shape)
    return b.reshape(_transposed(b, source, dtype, d), shape)


def _repeated(b, shape, dtype, d):
    dims = [n for n in range(len(shape)) if n != d]
    return b.broadcast(b.fresh([shape[n] for n in dims], dtype), shape, dims)


def _reversed(b, shape, dtype, d):
    return movement.reverse(b, b.fresh(shape, dtype))


def _converted(b, shape, dtype, d):
    return b.convert(b.source(b.rng.integers(0, 3, shape, "i1")), dtype)


def _resized(shape, d, size):
    return [*shape[:d], size, *shape[d + 1 :]]


_VIEWS = [
    *[_sliced, _picked, _taken, _taken, _padded, _joined],
    *[_transposed, _reshaped, _repeated, _reversed, _converted],
]


def operand(b, shape, dtype):
    """A view, or as often an argument or a constant."""
    if not shape or not math.prod(shape) or b.chance(0.5):
        return b.fresh(shape, dtype)
    return b.choose(_VIEWS)(b, list(shape), dtype, b.between(0, len(shape) - 1))
