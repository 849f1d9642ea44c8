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
# With so many indices, going through them for each slice of the results beats striding.
_MIN_INTERCHANGED_INDICES = 4
# With fewer blocks for each task, too many of them would be shared.
_MIN_BLOCKS_PER_TASK = 4
_SAMPLE = 64
# Scattered writes would often fall where two tasks' parts meet, if those were any shorter.
_MIN_OWNED_SPANS = 8


@dataclass(frozen=True, kw_only=True)
class Staged:
    """The loops that compute a block of the indices (operand 0) or of an update."""

    operand: int
    axes: Sequence[Axis] = ()


@dataclass(frozen=True, kw_only=True)
class Loops:
    """
    Attributes:
        outer: Over any slices of the results that every window crosses, and then over the scatter
            indices. A tile of the last is a block that is prepared at once.
        window: Over the rest of one window, with their vector tiles.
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


@dataclass(frozen=True, kw_only=True)
class Clustered(Schedule, strategy="clustered_scatter"):
    """Each task owns a range of `component`, and skips the blocks that have no update for it.

    That shares out sorted indices, as of a sparse matrix. If the first indices span more than a
    task's range, every task would have to visit every block, so the first does all the work.

    Attributes:
        lanes: How many indices are tested at a time.
        sample: How many are looked at first.
    """

    loops: Loops
    component: int
    lanes: int
    sample: int


def schedule_scatter(site: Site) -> Schedule:
    scatter = Scatter(site.fusion.anchor)
    if 0 in scatter.shape:
        return Schedule()
    loops, private = _loops(site, scatter)
    threads, outer = site.threads, loops.outer
    is_static = not site.fusion.extents.any_varies(site.fusion.results)
    component = _owned_component(site, scatter) if outer and is_static else None
    is_cached = sum(output.bytes for output in site.outputs) <= 4 * site.target.l2_bytes
    repays = not is_cached or _window_bytes(site, loops) >= _MIN_CHOSEN_WINDOW_BYTES
    picked = component if site.choose(Choice.OWN_ROWS, threads > 1 and repays) else None
    if axis := _fixed_axis(site, scatter, loops, picked):
        window, outer = tiling.updated(loops.window, axis), tiling.updated(outer, axis)
        loops = replace(loops, outer=outer, window=window)
        return InOrder(loops=loops, tasks=[axis.parts], private=private)
    if outer and is_static and scatter.identity is not None:
        (output,) = site.outputs
        repays = math.prod(scatter.shape) >= _MIN_UPDATES_PER_ELEMENT * threads * output.size
        if site.choose(Choice.PRIVATIZE_SCATTERS, threads > 1 and repays):
            return _privatized(site, loops, private)
    if picked is not None:
        return _owned(site, scatter, loops, picked)
    if component is not None and not loops.window and not site.varies:
        owners = min(
            threads,
            outer[-1].size // (_MIN_BLOCKS_PER_TASK * _BLOCK),
            site.outputs[0].bytes // (_MIN_OWNED_SPANS * site.target.machine.owned_bytes),
        )
        if site.choose(Choice.SKIP_FOREIGN_BLOCKS, owners > 1):
            return _clustered(replace(site, threads=owners), scatter, loops, component, private)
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
    slices = _crossed_slices(site, scatter)
    inner = [d for d in scatter.dims.update_window_dims if d not in slices]
    window = tiling.tiled(site, probe, tiling.loops(site, probe, inner))

    def outer_loops(may_merge: bool) -> list[Axis]:
        indices = tiling.loops(site, probe, scatter.scatter_dims, may_merge)
        return [*tiling.loops(site, probe, slices), *indices]

    outer, is_heavy = outer_loops(may_merge=False), probe.weight >= _MIN_STAGED_WEIGHT
    if window or not outer or outer[-1].varies or not site.choose(Choice.STAGE_UPDATES, is_heavy):
        return Loops(outer=outer_loops(may_merge=True), window=window), {}
    block = outer[-1] = replace(outer[-1], tile=min(_BLOCK, outer[-1].size))
    corner = [Index.unknown(0, size - 1) for size in scatter.shape]
    corner[block.dims[0]] = Index.unknown(0, block.size - block.tile)
    staged, private = [], {}
    for n, (origin, shape) in scatter.block(corner, block.dims[0], block.tile).items():
        x = scatter.operands[n]
        is_repeated = x in scatter.operands[1:n]
        if x not in site.sources and graph.size(x) and not is_repeated:
            layout = Layout.of(x.type.element_type, shape, origin)
            staged.append(Staged(operand=n, axes=loop.sweep(site, [x], [layout], shape, origin)))
            private[f"staged{n}"] = layout.bytes
    return Loops(outer=outer if staged else outer_loops(may_merge=True), staged=staged), private


def _crossed_slices(site: Site, scatter: Scatter) -> list[int]:
    """The dimensions of the windows that are outside all those which the indices choose along."""
    chosen = zip(scatter.dims.scatter_dims_to_operand_dims, scatter.limits, strict=True)
    first = min((d for d, limit in chosen if limit), default=0)
    dims = [source for d, source in scatter.window.items() if d < first]
    count = math.prod(scatter.shape[d] for d in scatter.scatter_dims)
    pays = count >= _MIN_INTERCHANGED_INDICES
    return dims if count > 1 and site.choose(Choice.INTERCHANGE_WINDOWS, pays) else []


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


def _owned_component(site: Site, scatter: Scatter) -> int | None:
    """A component of the index vector such that windows which differ in it never overlap."""
    candidates = [
        (scatter.limits[component] + 1 < site.threads, d, component)
        for component, d in enumerate(scatter.dims.scatter_dims_to_operand_dims)
        if 0 < scatter.limits[component] == scatter.result_shape[d] - 1
    ]
    return min(candidates)[-1] if candidates else None


def _in_blocks(loops: Loops) -> Loops:
    *outer, last = loops.outer
    return replace(loops, outer=[*outer, replace(last, tile=min(_BLOCK, last.size))])


def _owners(site: Site, scatter: Scatter, component: int) -> list[int]:
    return [min(max(2, site.threads), scatter.limits[component] + 1)]


def _clustered(
    site: Site, scatter: Scatter, loops: Loops, component: int, private: dict[str, int]
) -> Clustered:
    loops = _in_blocks(loops)
    size, elements = loops.outer[-1].tile, [output.element for output in site.outputs]
    return Clustered(
        loops=loops,
        component=component,
        lanes=min(size, 2 * site.target.lanes(8)),
        sample=min(size, _SAMPLE),
        tasks=_owners(site, scatter, component),
        private={**private, "spare": scratch_bytes(elements, [size])},
    )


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
    loops = _in_blocks(replace(loops, staged=()))
    entries = [loops.outer[-1].tile, 1 + len(scatter.limits)]
    return Owned(
        loops=loops,
        component=component,
        ahead=max(1, ahead) if is_prefetched else 0,
        fetched=large if is_prefetched else (),
        tasks=_owners(site, scatter, component),
        private={"chosen": scratch_bytes([native.i64()], entries)},
    )
