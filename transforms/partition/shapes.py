"""Splitting a shape into boxes."""

import math
from collections.abc import Sequence
from typing import Any, TypeVar

from hloom.dialect.graph import Shape

# A Python integer, or a value of the generated code with the same operators.
Integer = TypeVar("Integer", bound=Any)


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


def in_vectors(shape: Sequence[int], lanes: int) -> Shape:
    """`shape` with its innermost dimension counted in vectors, which are never split."""
    return (*shape[:-1], -(-shape[-1] // lanes)) if shape else ()


def box(
    shape: Sequence[int], counts: Sequence[int], number: Integer
) -> list[tuple[Integer, Integer]]:
    """The start and the size of box `number` in each dimension that `counts` covers.

    The boxes cover every element once, and their sizes differ by at most one.
    """
    ranges = []
    for d, count in enumerate(counts):
        part = number // math.prod(counts[d + 1 :]) % count
        start, stop = part * shape[d] // count, (part + 1) * shape[d] // count
        ranges.append((start, stop - start))
    return ranges
