"""Fetches into the cache what a product will soon read or write."""

from collections.abc import Sequence

from hloom.dialect import native
from hloom.dialect.indexing.index import Index, delinearize
from hloom.lowering.anchors import generic
from hloom.lowering.kernels.contraction import operands
from hloom.lowering.kernels.contraction.place import Grid, Place
from hloom.lowering.kernels.frame import Frame
from hloom.lowering.microkernels import Prefetch
from hloom.lowering.vectorize import nest
from hloom.lowering.vectorize.buffer import Buffer, element_bytes
from hloom.lowering.vectorize.lengths import divided, product


def next_block(
    frame: Frame,
    grid: Grid,
    corner: Sequence[Index],
    number: Index,
    along: Index,
    panel: Index,
    part: Index,
) -> Prefetch | None:
    """The share `part` of the source of a panel, in the block after `number` and `along`."""
    plan = grid.plan
    if (ahead := plan.prefetch) is None:
        return None
    following = product([number, grid.count_along]) + along + 1
    following = following.at_most(product([grid.count, grid.count_along]) - 1)
    place = Place.of(grid, corner, *divided(following, grid.count_along))
    column = (place.first_panel + panel).at_most(grid.panels - 1) * plan.tile.columns
    point = place.start(plan.columns, column)
    start = operands.main_address(frame.sources, frame.fusion.anchor, 1 - plan.left, point)
    assert start is not None
    line = frame.target.machine.line_bytes
    row, first = delinearize(part * ahead.share, [0, -(-ahead.row_bytes // line)])
    pointer = native.offset(start, (row * ahead.stride).build())
    return Prefetch(
        pointer,
        (first * line).build(),
        ahead.row_bytes,
        ahead.stride,
        ahead.lines,
        ahead.interval,
    )


def around_tile(frame: Frame, place: Place, tile: Index, panel: Index) -> None:
    """Ahead of a register tile: what its epilogue needs, and a share of the next tile's rows."""
    plan = place.plan

    def row(number: Index) -> None:
        _epilogue(frame, place, number, panel)
        _next_row(frame, place, number, panel)

    if plan.prefetched_lines or plan.prefetched_tensors:
        nest.each(tile * plan.tile.rows, plan.tile.rows, plan.rows.length, row)


def _epilogue(frame: Frame, place: Place, row: Index, panel: Index) -> None:
    plan, fusion = place.plan, frame.fusion
    tensors = [*fusion.arguments, *fusion.results]
    buffers = [*(frame.sources[x] for x in fusion.arguments), *frame.outputs]
    for n in plan.prefetched_tensors:
        buffer, corner = buffers[n], plan.rows.moved(place.corner, row)
        assert isinstance(buffer, Buffer)
        per_line = frame.target.machine.line_bytes // element_bytes(buffer.element)
        for column in range(0, plan.tile.columns, per_line):
            point = plan.columns.moved(corner, panel * plan.tile.columns + column)
            at = [point[d] for d in generic.kept_loops(fusion.anchor)]
            buffer.prefetch(buffer.offset(generic.same_place(fusion, at, tensors[n])))


def _next_row(frame: Frame, place: Place, row: Index, panel: Index) -> None:
    plan, line = place.plan, frame.target.machine.line_bytes
    if not plan.prefetched_lines:
        return
    # Finding a row may read indices, so it has to exist.
    point = place.start(plan.rows, (row + plan.tile.rows).at_most(plan.rows.length - 1))
    start = operands.address(frame.sources, frame.fusion.anchor, plan.left, point)
    start = native.offset(
        start, ((panel - place.first_panel) * (plan.prefetched_lines * line)).build()
    )
    for n in range(plan.prefetched_lines):
        native.prefetch(native.offset(start, n * line))
