"""Cutting a nest of loops into boxes, one for each task."""

import math
from collections.abc import Sequence
from dataclasses import replace

from hloom.dialect.graph import Shape
from hloom.lowering.vectorize.nest import Axis
from hloom.transforms.partition import MAX_TASKS_PER_THREAD

# More tasks must shorten the busiest thread's share by this factor.
_WORTHWHILE_GAIN = 1.07
# An axis with this many tiles for each thread is worth sharing along with those that vary.
_LONG = 32


def assign(shape: Sequence[int], target: int) -> Shape:
    """Into how many parts to cut each outer dimension, for at most `target` boxes in all."""
    outer: list[int] = []
    for size in shape:
        outer.append(max(1, size))
        if math.prod(outer) >= target:
            break
    root = 1
    while outer and (root + 1) ** len(outer) <= target:
        root += 1
    counts = [min(root, size) for size in outer]
    for d, size in enumerate(outer):
        others = math.prod(counts) // counts[d]
        counts[d] = min(size, max(counts[d], target // others))
    return tuple(counts)


def balanced(shape: Sequence[int], threads: int) -> Shape:
    """The assignment for `threads`, or for the least multiple that keeps them evenly busy."""

    def longest_share(counts: Shape) -> float:
        largest = math.prod(-(-size // n) / size for size, n in zip(shape, counts, strict=False))
        return largest * -(-math.prod(counts) // threads)

    choices = [assign(shape, threads * n) for n in range(1, MAX_TASKS_PER_THREAD + 1)]
    best = min(map(longest_share, choices))
    return next(counts for counts in choices if longest_share(counts) <= _WORTHWHILE_GAIN * best)


def shared_out(axes: Sequence[Axis], threads: int, joinable: int | None = None) -> list[Axis]:
    """`axes`, with parts that keep `threads` evenly busy. No tile is split.

    An axis that varies may turn out short. So the parts are then runs of the tiles of all axes up
    to the last such one, or of the first `joinable` of those.
    """
    if threads == 1:
        return list(axes)
    if varying := [n for n, axis in enumerate(axes[:joinable]) if axis.varies]:
        is_long = any(x.tiles >= _LONG * threads for x in axes[:joinable][varying[-1] + 1 :][:1])
        return [replace(axes[0], parts=threads, joined=varying[-1] + is_long), *axes[1:]]
    counts = balanced([axis.tiles for axis in axes], threads)
    cut = [replace(axis, parts=count) for axis, count in zip(axes, counts, strict=False)]
    return [*cut, *axes[len(cut) :]]
