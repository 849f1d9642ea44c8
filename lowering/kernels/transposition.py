"""A loop that reads one argument through blocks that it has transposed into scratch memory."""

import math
from collections.abc import Sequence

from hloom.dialect import graph
from hloom.dialect.indexing.index import Index, delinearize, linearize
from hloom.lowering.kernels import loop
from hloom.lowering.kernels.emitters import emit
from hloom.lowering.kernels.frame import Frame, Kernel
from hloom.lowering.schedule.loop import Transposition
from hloom.lowering.vectorize import nest
from hloom.lowering.vectorize.buffer import Buffer, Layout
from hloom.lowering.vectorize.evaluator import Evaluator
from hloom.lowering.vectorize.nest import Axis, Tile


@emit.register
def _transposition(schedule: Transposition, kernel: Kernel) -> None:
    rows, columns, roots = schedule.rows, schedule.columns, kernel.fusion.roots
    grid = [axis.tiles for axis in (*schedule.outer, rows, columns)]

    def block(number: Index) -> None:
        *positions, row, column = delinearize(number, grid)
        corner = [Index()] * graph.rank(roots[0])
        for axis, position in zip(schedule.outer, positions, strict=True):
            corner = axis.moved(corner, position)
        starts = row * rows.tile, column * columns.tile
        tensor = kernel.fusion.inputs[schedule.argument]
        sources = {**frame.sources, tensor: _stage(schedule, frame, corner, starts)}
        axes = (
            rows.part(1, starts[0], rows.tile),
            columns.part(schedule.lanes, starts[1], columns.tile),
        )
        loop.materialize(roots, frame.outputs, sources, axes, corner)

    with kernel.phase() as frame:
        frame.each(math.prod(grid), block)


def _stage(
    schedule: Transposition, frame: Frame, corner: Sequence[Index], starts: Sequence[Index]
) -> Buffer:
    """Copy the block of the argument that a block of the loops reads."""
    sides, tensor = (schedule.rows, schedule.columns), frame.fusion.inputs[schedule.argument]
    for axis, start in zip(sides, starts, strict=True):
        corner = axis.moved(corner, start.at_most(axis.size - axis.tile))
    evaluator = Evaluator(frame.sources)
    for root in frame.fusion.roots:
        evaluator.read(root, corner)
    first = next(index for x, index in evaluator.trace.reads if x == tensor)
    steps = dict(zip(schedule.dims, (schedule.pitch, 1), strict=True))
    strides = [steps.get(d, 0) for d in range(len(first))]
    size = schedule.rows.tile * schedule.pitch
    layout = Layout(tensor.type.element_type, strides, size, linearize(first, strides))
    staged = frame.scratch("block", layout)
    pairs = zip(schedule.dims, sides, strict=True)
    axes = [Axis([d], [side.tile], schedule.square) for d, side in pairs]

    def copy(tile: Tile) -> None:
        loop.store([tensor], [staged], frame.sources, tile.index(first, axes))

    nest.sweep(axes[::-1], copy)
    return staged
