"""Slices, concatenations and pads of one another."""

import bisect
import itertools

from hloom.dialect import graph, hlo, views
from hloom.dialect import patterns as m
from hloom.dialect.bindings import Operation, Value
from hloom.transforms.simplify.definition import Exactness, rule
from hloom.transforms.simplify.rules import movement

# Each slice of a concatenation scans its operands, and each link of a chain of concatenations
# copies them. These bounds keep both linear.
_MAX_OPERANDS_SCANNED = 128
_MAX_OPERANDS_MERGED = 32

x, fill = m.var("x"), m.var("fill")
source = x.where(movement.is_never_updated)
pad = m.pad(source, fill).as_op("inner")
concatenate = m.concatenate(...)


@rule(m.slice_(m.slice_(source).as_op("inner")), exactness=Exactness.EXACT)
def slice_of_slice(x: Value, inner: Operation, root: Operation) -> Value:
    pairs = zip(movement.slice_ranges(inner), movement.slice_ranges(root), strict=True)
    return movement.slice_at(x, [first[r.start : r.stop : r.step] for first, r in pairs])


@rule(m.slice_(m.broadcast_in_dim(source).as_op("inner")), exactness=Exactness.EXACT)
def slice_of_broadcast(x: Value, inner: Operation, root: Operation) -> Value:
    ranges, dimensions = movement.slice_ranges(root), graph.integers(inner, "broadcast_dimensions")
    pairs = zip(graph.shape(x), dimensions, strict=True)
    part = movement.slice_at(x, [range(1) if size == 1 else ranges[d] for size, d in pairs])
    return hlo.broadcast_in_dim(part, graph.shape(root.result), dimensions)


@rule(m.slice_(m.iota().as_op("inner")), exactness=Exactness.EXACT)
def slice_of_iota(inner: Operation, root: Operation) -> Value | None:
    dimension = graph.integer(inner, "iota_dimension")
    read = movement.slice_ranges(root)[dimension]
    if read != range(len(read)):
        return None
    return hlo.iota(graph.shape(root.result), dimension, graph.dtype(root.result))


@rule(m.slice_(concatenate.as_op("inner")), exactness=Exactness.EXACT)
def slice_of_concatenate(inner: Operation, root: Operation) -> Value | None:
    """Leave out the operands before and after those that the slice reads."""
    dimension, ranges = graph.integer(inner, "dimension"), movement.slice_ranges(root)
    read = ranges[dimension]
    if not read or len(inner.operands) > _MAX_OPERANDS_SCANNED:
        return None
    parts = list(inner.operands)
    offsets = [0, *itertools.accumulate(graph.shape(part)[dimension] for part in parts)]
    first, last = (bisect.bisect_right(offsets, index) - 1 for index in (read[0], read[-1]))
    kept = parts[first : last + 1]
    if len(kept) > 1 and (len(kept) == len(parts) or not graph.has_one_use(inner.result)):
        return None
    if not all(map(movement.is_never_updated, kept)):
        return None
    ranges[dimension] = range(read.start - offsets[first], read.stop - offsets[first], read.step)
    return movement.slice_at(hlo.concatenate(kept, dimension), ranges)


@rule(m.slice_(pad), exactness=Exactness.EXACT)
def slice_of_pad(x: Value, fill: Value, inner: Operation, root: Operation) -> Value | None:
    """A slice that reads only the operand of a pad, or only the padding at an edge."""
    ranges = []
    for size, (low, _, interior), read in zip(
        graph.shape(x), movement.pad_widths(inner), movement.slice_ranges(root), strict=True
    ):
        held = range(low, low + views.dilated(size, interior + 1), interior + 1)
        if not read or read[-1] < held.start or read[0] >= held.stop:
            return hlo.broadcast_in_dim(fill, graph.shape(root.result))
        if all(index in held for index in (*read[:2], read[-1])):
            step = max(1, read.step // held.step)
            ranges.append(range(held.index(read[0]), held.index(read[-1]) + 1, step))
    return movement.slice_at(x, ranges) if len(ranges) == graph.rank(x) else None


@rule(concatenate, exactness=Exactness.EXACT)
def concatenate_without_empty_operands(root: Operation) -> Value | None:
    parts = [part for part in root.operands if graph.size(part)]
    if not parts or 1 < len(parts) == len(root.operands):
        return None
    return hlo.concatenate(parts, graph.integer(root, "dimension"))


@rule(concatenate, exactness=Exactness.EXACT)
def concatenate_of_concatenate(root: Operation) -> Value | None:
    dimension = graph.integer(root, "dimension")
    parts: list[Value] = []
    for part in root.operands:
        inner = graph.producer(part, "stablehlo.concatenate")
        if (
            inner is not None
            and graph.integer(inner, "dimension") == dimension
            and graph.has_one_use(part)
            and all(map(movement.is_never_updated, inner.operands))
        ):
            parts += inner.operands
        else:
            parts.append(part)
    if not len(root.operands) < len(parts) <= _MAX_OPERANDS_MERGED:
        return None
    return hlo.concatenate(parts, dimension)


@rule(concatenate, exactness=Exactness.EXACT)
def concatenate_of_adjacent_slices(root: Operation) -> Value | None:
    dimension = graph.integer(root, "dimension")
    parts: list[Value] = []
    for part in root.operands:
        if parts and (joined := _join(parts[-1], part, dimension)) is not None:
            parts[-1] = joined
        else:
            parts.append(part)
    return hlo.concatenate(parts, dimension) if len(parts) < len(root.operands) else None


def _join(first: Value, second: Value, dimension: int) -> Value | None:
    """One slice for two, if the second goes on where the first ends."""
    left, right = graph.producer(first, "stablehlo.slice"), movement.bypassable(second, "slice")
    if left is None or right is None or left.operands[0] != right.operands[0]:
        return None
    ranges, others = movement.slice_ranges(left), movement.slice_ranges(right)
    head, tail = ranges.pop(dimension), others.pop(dimension)
    if ranges != others or not head or not tail:
        return None
    joined = range(head[0], tail[-1] + 1, head.step if len(head) > 1 else tail.step)
    if joined[: len(head)] != head or joined[len(head) :] != tail:
        return None
    ranges.insert(dimension, joined)
    return movement.slice_at(left.operands[0], ranges)


@rule(m.pad(x, fill), exactness=Exactness.EXACT)
def pad_of_empty(x: Value, fill: Value, root: Operation) -> Value | None:
    return None if graph.size(x) else hlo.broadcast_in_dim(fill, graph.shape(root.result))


@rule(m.pad(x, m.ANY), exactness=Exactness.EXACT)
def pad_as_slice(x: Value, root: Operation) -> Value | None:
    """A pad that adds nothing only crops."""
    ranges = []
    for size, (low, high, interior) in zip(graph.shape(x), movement.pad_widths(root), strict=True):
        if low > 0 or high > 0 or (interior and size > 1):
            return None
        ranges.append(range(-low, size + high))
    return movement.slice_at(x, ranges)


@rule(m.pad(pad, m.var("outer_fill")), exactness=Exactness.EXACT)
def pad_of_pad(
    x: Value, fill: Value, outer_fill: Value, inner: Operation, root: Operation
) -> Value | None:
    if not movement.is_same(fill, outer_fill):
        return None
    lows, highs, interiors = [], [], []
    for (low, high, interior), (outer_low, outer_high, outer_interior) in zip(
        movement.pad_widths(inner), movement.pad_widths(root), strict=True
    ):
        # Padding does not bring back what was cropped.
        if low < 0 < outer_low or high < 0 < outer_high or (outer_interior and (low or high)):
            return None
        lows.append(low + outer_low)
        highs.append(high + outer_high)
        interiors.append((interior + 1) * (outer_interior + 1) - 1)
    return hlo.pad(x, fill, lows, highs, interiors)
