"""Chooses loops and tiles from the way in which a computation reads memory."""

import math
from collections.abc import Sequence
from dataclasses import replace

from hloom.lowering.schedule.choices import Choice
from hloom.lowering.schedule.probe import Probe
from hloom.lowering.schedule.site import Site
from hloom.lowering.vectorize.buffer import MAX_DENSE_STRIDE
from hloom.lowering.vectorize.nest import Axis

MAX_LANES = 64
# The side of the squares that are transposed in registers.
SQUARE = 8
# Each version of a loop body is compiled on its own.
_MAX_VERSIONS = 12
_MAX_INNERMOST_VERSIONS = 48
# Several registers at once hide latency, until they no longer fit the register file. These are the
# most instructions of a body that gets four and two.
_LIGHT_WEIGHT = 80
_MEDIUM_WEIGHT = 150
# The widest tile takes long to compile, so a short loop gets it only for a trivial body.
_LONG_LOOP = 2048
_TRIVIAL_WEIGHT = 6


def loops(site: Site, probe: Probe, dims: Sequence[int], may_merge: bool = True) -> list[Axis]:
    """Loops over `dims`. Neighbours that every access walks as one become one loop."""
    may_merge = may_merge and site.choose(Choice.MERGE_LOOPS, True)
    groups: list[list[int]] = []
    for d in dims:
        if probe.shape[d] == 1:
            continue
        if may_merge and groups and probe.walks_as_one(groups[-1][-1], d):
            groups[-1].append(d)
        else:
            groups.append([d])
    return list(map(probe.axis, groups))


def updated(axes: Sequence[Axis], *changed: Axis) -> list[Axis]:
    """`axes`, with those of `changed` in place of the ones over the same dimensions."""
    new = {axis.dims[0]: axis for axis in changed}
    return [new.get(axis.dims[0], axis) for axis in axes]


def filled(probe: Probe, axes: Sequence[Axis], lanes: int) -> list[Axis]:
    """Give the innermost axes tiles of about `lanes` points in all."""
    native_lanes, points, tiled = probe.native_lanes, 1, []
    for axis in reversed(axes):
        if not axis.varies and points * axis.size <= min(MAX_LANES, max(lanes, 2 * native_lanes)):
            tiled.append(replace(axis, tile=max(1, axis.size)))
            points *= tiled[-1].tile
            continue
        whole = native_lanes // math.gcd(points, native_lanes)
        if points * whole <= MAX_LANES and points < 2 * native_lanes:
            tile = whole * max(1, lanes // (points * whole))
            tiled.append(replace(axis, tile=min(axis.size, tile)))
        elif points < native_lanes:
            tiled.append(replace(axis, tile=min(axis.size, max(1, lanes // points))))
        break
    return updated(axes, *tiled)


def transposed_axis(probe: Probe, axes: Sequence[Axis]) -> Axis | None:
    """An outer axis along which a read that jumps along the innermost is contiguous."""
    if len(axes) < 2 or axes[-1].size < probe.native_lanes:
        return None
    jumps = [stride > MAX_DENSE_STRIDE for stride in probe.strides(axes[-1])]
    for axis in reversed(axes[:-1]):
        if any(j and stride == 1 for j, stride in zip(jumps, probe.strides(axis), strict=True)):
            return axis
    return None


def tiled(site: Site, probe: Probe, axes: Sequence[Axis]) -> list[Axis]:
    """Tiles for a computation with no order among its points."""
    across = transposed_axis(probe, axes)
    if across is not None and site.choose(Choice.TILE_TRANSPOSES, True):
        side = min(SQUARE, probe.native_lanes)
        square = replace(across, tile=min(side, across.size)), replace(axes[-1], tile=side)
        return split(site, probe, updated(axes, *square))
    light = _LIGHT_WEIGHT if math.prod(probe.shape) >= _LONG_LOOP else _TRIVIAL_WEIGHT
    registers = 1
    if site.choose(Choice.UNROLL_LOOPS, probe.weight <= _MEDIUM_WEIGHT):
        registers = 4 if probe.weight <= light else 2
    return split(site, probe, filled(probe, axes, min(MAX_LANES, registers * probe.native_lanes)))


def split(site: Site, probe: Probe, axes: Sequence[Axis]) -> list[Axis]:
    """Cut loops where a condition changes, so that interiors test nothing."""
    versions, done = 1, []
    for axis in reversed(axes) if probe.trace.conditions else ():
        cut = replace(axis, cuts=() if axis.varies else _cuts(probe, axis))
        limit = _MAX_INNERMOST_VERSIONS if axis is axes[-1] else _MAX_VERSIONS
        # Along an untiled axis a condition is one predictable branch, not a mask.
        pays = axis.tile > 1 or versions == 1
        if versions * len(cut.pieces()) > limit or not site.choose(Choice.SPLIT_LOOPS, pays):
            cut = axis
        versions *= len(cut.pieces())
        done.append(cut)
    return updated(axes, *done)


def _cuts(probe: Probe, axis: Axis) -> tuple[int, ...]:
    cuts: set[int] = set()
    symbol = probe.point[axis.dims[-1]]
    for condition in probe.trace.conditions:
        slope = condition.coefficient(symbol)
        others = condition - symbol * slope
        low, high = others.bounds
        # A window moves the change by its width; a start that is data could put it anywhere.
        is_fixed = sum(bool(others.coefficient(i)) for i in probe.point) == len(others.terms)
        if slope and is_fixed and high - low <= max(MAX_LANES, axis.size // 2):
            for rest in (low, high):
                change = -(rest // slope) if slope > 0 else rest // -slope + 1
                cuts |= {change // axis.tile, -(-change // axis.tile)}
    return tuple(sorted(cut for cut in cuts if 0 < cut < axis.size // axis.tile))
