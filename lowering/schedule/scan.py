"""Schedules for scans."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

from hloom.dialect import graph
from hloom.dialect.indexing.index import Index
from hloom.lowering.schedule import boxes, tiling
from hloom.lowering.schedule.choices import Choice
from hloom.lowering.schedule.probe import Tracer
from hloom.lowering.schedule.record import Schedule, scratch_bytes
from hloom.lowering.schedule.site import Site
from hloom.lowering.vectorize import nest
from hloom.lowering.vectorize.buffer import element_bytes
from hloom.lowering.vectorize.nest import Axis

_MIN_BLOCK_TILES = 128
# The totals of this many columns stay in L1 while the rows stream past.
_STRIP_COLUMNS = 1024
# The most instructions of a step whose tile is four registers, not two.
_LIGHT_WEIGHT = 16


@dataclass(frozen=True, kw_only=True)
class Scan(Schedule, strategy="scan"):
    """With two phases, the first finds the totals of the blocks, so that tasks can share those.

    Attributes:
        outside, inside: The other loops, which run outside and inside the one over the steps.
        block: How many tiles of steps start afresh, and are then joined to those before.
        strip: How many tiles of the first inside loop are scanned together.
    """

    outside: Sequence[Axis] = ()
    steps: Axis
    inside: Sequence[Axis] = ()
    block: int
    strip: int

    @property
    def blocks(self) -> int:
        return -(-self.steps.tiles // self.block)

    @property
    def state_shape(self) -> list[int]:
        return [self.strip, math.prod(axis.tile for axis in (*self.outside, *self.inside))]

    def totals_shape(self, shape: Sequence[int]) -> list[int]:
        return [self.blocks if d in self.steps.dims else size for d, size in enumerate(shape)]


def schedule_scan(site: Site) -> Schedule:
    op = site.fusion.anchor
    inputs = list(op.operands)[: len(op.results)]
    shape, elements = graph.shape(inputs[0]), [x.type.element_type for x in inputs]

    def run(tracer: Tracer, point: list[Index]) -> None:
        tracer.call(graph.body(op), [tracer.read(x, point) for x in inputs] * 2)
        site.trace_epilogue(tracer, point)

    probe, d = site.probe(shape, run), graph.integer(op, "dimension")
    before, after = (tiling.loops(site, probe, x) for x in (range(d), range(d + 1, len(shape))))
    lanes = (4 if probe.weight <= _LIGHT_WEIGHT else 2) * probe.native_lanes
    axes = tiling.filled(probe, [*before, probe.axis([d]), *after], lanes)
    outer, steps, inner = axes[: len(before)], axes[len(before)], axes[len(before) + 1 :]
    untiled = next((n for n, axis in enumerate(inner) if axis.tile > 1), len(inner))
    if any(axis.varies for axis in inner):
        untiled = len(inner)
    outside, inside = [*outer, *inner[:untiled]], inner[untiled:]
    block = max(_MIN_BLOCK_TILES, math.isqrt(steps.tiles))
    columns = math.prod(axis.tile for axis in (*outside, *inside))
    scan = Scan(
        outside=outside,
        steps=steps,
        inside=inside,
        block=steps.tiles if steps.tiles <= 2 * block else block,
        strip=min(inside[0].tiles, _STRIP_COLUMNS // columns) if inside else 1,
    )
    state = scratch_bytes(elements, scan.state_shape)
    scan = replace(scan, private={"own": state, "before": state})
    is_thin = _independent_parts(site, scan, element_bytes(elements[0])) < site.threads
    pays = is_thin and scan.blocks >= 2 * site.threads
    if scan.blocks > 1 and site.choose(Choice.SCAN_BLOCKS_APART, pays):
        tasks = [min(scan.blocks - 1, site.threads), min(scan.blocks, site.threads)]
        totals = scratch_bytes(elements, scan.totals_shape(shape))
        return replace(scan, tasks=tasks, shared={"totals": totals})
    cut = boxes.shared_out([*outside, *inside[:1]], site.threads, len(outside))
    outside, inside = tiling.updated(outside, *cut), tiling.updated(inside, *cut)
    return replace(scan, outside=outside, inside=inside, tasks=[nest.tasks(cut)])


def _independent_parts(site: Site, scan: Scan, size: int) -> int:
    """How many threads can work without knowing each other's totals, or sharing cache lines."""
    width = math.prod(axis.size for axis in scan.inside) * size
    columns = max(1, width // site.target.machine.owned_bytes)
    return math.prod(axis.tiles for axis in scan.outside if not axis.varies) * columns
