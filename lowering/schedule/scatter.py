"""Schedules for scatters.

Updates to one element are applied in the order of their indices, or else by an integer op for which
order means nothing. So the number of threads changes no bit. `unique_indices` is not relied on.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

from hloom.dialect import graph, native
from hloom.dialect.indexing.index import Index
from hloom.lowering.anchors.scatter import Scatter
from hloom.lowering.schedule import loop, tiling
from hloom.lowering.schedule.choices import Choice
from hloom.lowering.schedule.probe import Tracer
from hloom.lowering.schedule.record import Schedule, scratch_bytes
from hloom.lowering.schedule.site import Site
from hloom.lowering.vectorize.buffer import Layout, element_bytes
from hloom.lowering.vectorize.nest import Axis

# How many indices are prepared at a time. What is prepared stays in the first-level cache.
_BLOCK = 512
# Producers of scalar updates and of their indices get a vector loop from this many instructions.
_MIN_STAGED_WEIGHT = 8
# Every task reads every index. That pays if a window is this large, or the results miss the cache.
_MIN_CHOSEN_WINDOW_BYTES = 192
# With fewer rows, the updates are unlikely to fall evenly among the tasks.
_MIN_ROWS_PER_TASK = 8
# Private results pay while there are this many updates for each of their elements.
_MIN_UPDATES_PER_ELEMENT = 8
_MAX_WINDOWS_AHEAD = 16


@dataclass(frozen=True, kw_only=True)
class Staged:
    """The loops that compute a block of the indices (operand 0) or of an update."""

    operand: int
    axes: Sequence[Axis] = ()


@dataclass(frozen=True, kw_only=True)
class Loops:
    """
    Attributes:
        outer: Over the scatter indices. A tile of the last is a block that is prepared at once.
        window: Over one window, with their vector tiles.
    """

    outer: Sequence[Axis] = ()
    window: Sequence[Axis] = ()
    staged: Sequence[Staged] = ()


@dataclass(frozen=True, kw_only=True)
class InOrder(Schedule, strategy="scatter"):
    """Any tasks have batches, or parts of each window, that never meet."""

    loops: Loops


@dataclass(frozen=True, kw_only=True)
class Privatized(Schedule, strategy="privatized_scatter"):
    """Each task scatters its share into a copy, `pitch` from the next. Then those are combined."""

    loops: Loops
    pitch: int
    lanes: int


@dataclass(frozen=True, kw_only=True)
class Owned(Schedule, strategy="owned_scatter"):
    """Each task picks out the updates whose index has `component` in its own range.

    Attributes:
        ahead: How many updates early a window is prefetched, if at all.
        fetched: The results that are prefetched with it.
    """

    loops: Loops
    component: int
    ahead: int = 0
    fetched: Sequence[int] = ()


def schedule_scatter(site: Site) -> Schedule:
    scatter = Scatter(site.fusion.anchor)
    if 0 in scatter.shape:
        return Schedule()
    loops, private = _loops(site, scatter)
    threads, outer = site.threads, loops.outer
    component = _owned_component(site, scatter, loops)
    if axis := _fixed_axis(site, scatter, loops, component):
        window, outer = tiling.updated(loops.window, axis), tiling.updated(outer, axis)
        loops = replace(loops, outer=outer, window=window)
        return InOrder(loops=loops, tasks=[axis.parts], private=private)
    if outer and scatter.identity is not None:
        (output,) = site.outputs
        repays = math.prod(scatter.shape) >= _MIN_UPDATES_PER_ELEMENT * threads * output.size
        if site.choose(Choice.PRIVATIZE_SCATTERS, threads > 1 and repays):
            return _privatized(site, loops, private)
    if component is not None:
        return _owned(site, scatter, loops, component)
    return InOrder(loops=loops, tasks=[1], private=private)


def _loops(site: Site, scatter: Scatter) -> tuple[Loops, dict[str, int]]:
    """The loops, and the scratch memory of what they stage."""

    def run(tracer: Tracer, point: list[Index]) -> None:
        for x in scatter.updates:
            tracer.read(x, point)
        for component in range(len(scatter.limits)):
            tracer.read(scatter.indices, scatter.in_indices(point, Index(component)))
        at = scatter.destination([Index.unknown(0, limit) for limit in scatter.limits], point)
        for output in site.outputs:
            tracer.store(output, at)

    probe = site.probe(scatter.shape, run)
    window = tiling.tiled(site, probe, tiling.loops(site, probe, scatter.dims.update_window_dims))
    outer = tiling.loops(site, probe, scatter.scatter_dims, may_merge=False)
    is_heavy = probe.weight >= _MIN_STAGED_WEIGHT
    if window or not outer or not site.choose(Choice.STAGE_UPDATES, is_heavy):
        return Loops(outer=tiling.loops(site, probe, scatter.scatter_dims), window=window), {}
    block = outer[-1] = replace(outer[-1], tile=min(_BLOCK, outer[-1].size))
    corner = [Index.unknown(0, size - 1) for size in scatter.shape]
    corner[block.dims[0]] = Index.unknown(0, block.size - block.tile)
    staged, private = [], {}
    for n, (origin, shape) in scatter.block(corner, block.dims[0], block.tile).items():
        x = scatter.operands[n]
        if x not in site.sources and graph.size(x) and x not in scatter.operands[n + 1 :]:
            layout = Layout.of(x.type.element_type, shape, origin)
            staged.append(Staged(operand=n, axes=loop.sweep(site, [x], [layout], shape, origin)))
            private[f"staged{n}"] = layout.bytes
    return Loops(
        outer=outer if staged else tiling.loops(site, probe, scatter.scatter_dims), staged=staged
    ), private


def _window_bytes(site: Site, loops: Loops) -> int:
    elements = math.prod(axis.size for axis in loops.window)
    return elements * sum(element_bytes(output.element) for output in site.outputs)


def _fixed_axis(site: Site, scatter: Scatter, loops: Loops, component: int | None) -> Axis | None:
    """A loop over batches or over a window, cut into parts that are far apart."""
    output, threads = site.outputs[0], site.threads
    along = {source: d for d, source in (scatter.window | scatter.batch).items()}

    def parts(axis: Axis) -> int:
        extent = axis.size * output.strides[along[axis.dims[-1]]] * element_bytes(output.element)
        return min(threads, axis.tiles, extent // site.target.machine.owned_bytes)

    fixed = [x for x in (*loops.outer, *loops.window) if all(map(scatter.is_fixed, x.dims))]
    axis = max(fixed, key=parts, default=None)
    if axis is None or axis.tiles == 1:
        return None
    # Whole rows measure faster than parts of each, in the updates and in the results.
    rows = 1 if component is None else scatter.limits[component] + 1
    are_rows_better = axis in loops.window[-1:] and rows >= _MIN_ROWS_PER_TASK * threads
    pays = parts(axis) > 1 and 2 * parts(axis) > threads and not are_rows_better
    return (
        replace(axis, parts=max(2, parts(axis)))
        if site.choose(Choice.SHARE_WINDOWS, pays)
        else None
    )


def _owned_component(site: Site, scatter: Scatter, loops: Loops) -> int | None:
    """A component of the index vector such that windows which differ in it never overlap."""
    candidates = [
        (scatter.limits[component] + 1 < site.threads, d, component)
        for component, d in enumerate(scatter.dims.scatter_dims_to_operand_dims)
        if 0 < scatter.limits[component] == scatter.result_shape[d] - 1
    ]
    is_cached = sum(output.bytes for output in site.outputs) <= 4 * site.target.l2_bytes
    repays = not is_cached or _window_bytes(site, loops) >= _MIN_CHOSEN_WINDOW_BYTES
    if candidates and loops.outer and site.choose(Choice.OWN_ROWS, site.threads > 1 and repays):
        return min(candidates)[-1]
    return None


def _privatized(site: Site, loops: Loops, private: dict[str, int]) -> Privatized:
    (output,), tasks = site.outputs, max(2, site.threads)
    longest = max(loops.outer, key=lambda axis: axis.tiles)
    size = element_bytes(output.element)
    pitch = output.size + site.target.machine.owned_bytes // size
    return Privatized(
        loops=replace(loops, outer=tiling.updated(loops.outer, replace(longest, parts=tasks))),
        pitch=pitch,
        lanes=site.target.lanes(size),
        tasks=[tasks, 1],
        shared={"copies": scratch_bytes([output.element], [tasks, pitch])},
        private=private,
    )


def _owned(site: Site, scatter: Scatter, loops: Loops, component: int) -> Owned:
    # The hardware does not foresee a stream that has gaps where other tasks' updates are.
    ahead = min(
        _MAX_WINDOWS_AHEAD, site.target.machine.in_flight_bytes // _window_bytes(site, loops)
    )
    is_prefetched = site.choose(Choice.PREFETCH_UPDATES, ahead > 0)
    large = [n for n, output in enumerate(site.outputs) if output.bytes > site.target.l2_bytes]
    *outer, last = loops.outer
    block = replace(last, tile=min(_BLOCK, last.size))
    return Owned(
        loops=Loops(outer=[*outer, block], window=loops.window),
        component=component,
        ahead=max(1, ahead) if is_prefetched else 0,
        fetched=large if is_prefetched else (),
        tasks=[min(max(2, site.threads), scatter.limits[component] + 1)],
        private={"chosen": scratch_bytes([native.i64()], [block.tile, 1 + len(scatter.limits)])},
    )
