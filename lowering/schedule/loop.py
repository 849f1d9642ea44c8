"""Schedules for loops, which compute each element of their results alone, and for updates."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

from hloom.dialect import graph
from hloom.dialect.bindings import Value
from hloom.dialect.indexing.index import Index
from hloom.lowering.buffers.slots import SMALL_BYTES
from hloom.lowering.schedule import boxes, tiling
from hloom.lowering.schedule.choices import Choice
from hloom.lowering.schedule.probe import Probe, Tracer
from hloom.lowering.schedule.record import Schedule, scratch_bytes
from hloom.lowering.schedule.site import Site
from hloom.lowering.vectorize import nest
from hloom.lowering.vectorize.buffer import Layout, element_bytes
from hloom.lowering.vectorize.nest import Axis
from hloom.transforms.partition import MAX_TASKS_PER_THREAD

_BLOCK_COLUMNS = 128


@dataclass(frozen=True, kw_only=True)
class Loop(Schedule, strategy="loop"):
    axes: Sequence[Axis] = ()


@dataclass(frozen=True, kw_only=True)
class Update(Schedule, strategy="update"):
    """The result already holds the operand, so the loops are over the update alone.

    Attributes:
        is_volatile: Whether its stores must stay as they are, if the kernel is inlined. LLVM would
            make a masked store of a select between the old window and a new one. On AMD's CPUs that
            takes ten times as long.
    """

    axes: Sequence[Axis] = ()
    is_volatile: bool = False


@dataclass(frozen=True, kw_only=True)
class Transposition(Schedule, strategy="transposition"):
    """A loop that transposes a large argument whose rows are a multiple of a page or so apart.

    Such rows share a few sets of each cache, so that a tile's lines are gone before the next tile
    needs them. Each block is first transposed into scratch memory, whose rows share none.

    Attributes:
        rows, columns: The loops along which the argument and the results are contiguous. Their
            tiles are the sides of a block.
        dims: The dimensions of the argument that those two move along.
        square: The side of what is transposed in registers.
        pitch: The distance between the rows of a block in scratch memory.
        lanes: How many results are computed at a time.
    """

    argument: int
    outer: Sequence[Axis] = ()
    rows: Axis
    columns: Axis
    dims: Sequence[int]
    square: int
    pitch: int
    lanes: int


def schedule_loop(site: Site) -> Schedule:
    roots = site.fusion.roots
    corner, shape = site.block.box(graph.shape(roots[0]))
    lengths = site.block.true_box(site.lengths, graph.shape(roots[0]))
    probe, axes = _loops(site, roots, site.outputs, shape, corner, lengths)
    if not (site.block.sizes or site.varies) and (
        transposition := _transposition(site, probe, axes)
    ):
        return transposition
    axes = boxes.shared_out(tiling.tiled(site, probe, axes), site.threads)
    return Loop(axes=axes, tasks=[nest.tasks(axes)])


def schedule_update(site: Site) -> Schedule:
    update = site.fusion.anchor.operands[0]
    if not graph.size(update):
        return Schedule()
    axes = boxes.shared_out(sweep(site, [update], site.outputs), site.threads)
    return Update(
        axes=axes, is_volatile=site.outputs[0].bytes > SMALL_BYTES, tasks=[nest.tasks(axes)]
    )


def sweep(
    site: Site,
    tensors: Sequence[Value],
    outputs: Sequence[Layout],
    shape: Sequence[int] | None = None,
    corner: Sequence[Index] | None = None,
    lengths: Sequence[Index] | None = None,
) -> list[Axis]:
    """The loops that store tensors of one shape: whole, or the box of `shape` at `corner`."""
    shape = graph.shape(tensors[0]) if shape is None else shape
    return tiling.tiled(site, *_loops(site, tensors, outputs, shape, corner, lengths))


def _loops(
    site: Site,
    tensors: Sequence[Value],
    outputs: Sequence[Layout],
    shape: Sequence[int],
    corner: Sequence[Index] | None,
    lengths: Sequence[Index] | None,
) -> tuple[Probe, list[Axis]]:
    def run(tracer: Tracer, index: list[Index]) -> None:
        for tensor, output in zip(tensors, outputs, strict=True):
            tracer.read(tensor, index)
            tracer.store(output, index)

    probe = site.probe(shape, run, corner, lengths)
    order = sorted(range(len(shape)), key=lambda d: -outputs[0].strides[d])
    return probe, tiling.loops(site, probe, order)


def _transposition(site: Site, probe: Probe, axes: Sequence[Axis]) -> Transposition | None:
    rows, target, output = tiling.transposed_axis(probe, axes), site.target, site.outputs[0]
    if rows is None or probe.trace.conditions or len(rows.dims) + len(axes[-1].dims) > 2:
        return None
    columns = axes[-1]
    for tensor, index in probe.trace.reads:
        dims = _transposed_dims(probe, tensor, index, [rows, columns])
        source = site.sources[tensor]
        if dims is None or source.strides[dims[0]] != 1:
            continue
        size = element_bytes(source.element)
        gaps = (
            source.strides[dims[1]] * size,
            output.strides[rows.dims[0]] * element_bytes(output.element),
        )
        conflicts = any(gap % target.machine.conflicting_bytes == 0 for gap in gaps)
        is_large = rows.size * columns.size * size >= target.l2_bytes
        if not site.choose(Choice.BLOCK_TRANSPOSES, conflicts and is_large):
            continue
        outer = [axis for axis in axes[:-1] if axis is not rows]
        height = min(target.l2_bytes // 2 // (_BLOCK_COLUMNS * size), rows.size)
        width = min(_BLOCK_COLUMNS, columns.size)
        rows, columns = replace(rows, tile=height), replace(columns, tile=width)
        blocks = math.prod(axis.tiles for axis in (*outer, rows, columns))
        pitch = width + target.machine.line_bytes // size
        return Transposition(
            argument=site.fusion.inputs.index(tensor),
            outer=outer,
            rows=rows,
            columns=columns,
            dims=dims,
            square=min(tiling.SQUARE, probe.native_lanes),
            pitch=pitch,
            lanes=min(width, 4 * probe.native_lanes, tiling.MAX_LANES),
            tasks=[min(blocks, MAX_TASKS_PER_THREAD * site.threads) if site.threads > 1 else 1],
            private={"block": scratch_bytes([source.element], [height, pitch])},
        )
    return None


def _transposed_dims(
    probe: Probe, tensor: Value, index: Sequence[Index], axes: Sequence[Axis]
) -> list[int] | None:
    """The dimension that each axis steps along, if this is the tensor's only read and plain."""
    loops = [probe.point[axis.dims[0]] for axis in axes]
    moved = [[d for d, i in enumerate(index) if i.moves(loop)] for loop in loops]
    dims = [d for each in moved for d in each]
    is_plain = (
        all(len(each) == 1 for each in moved)
        and [index[d] - index[d].constant for d in dims] == loops
        and all(i.is_function_of(probe.point) for i in index)
    )
    return dims if is_plain and sum(x == tensor for x, _ in probe.trace.reads) == 1 else None
