"""Copies a block of the right operand into panels, in the order in which they will be read."""

import math
from collections.abc import Sequence
from functools import reduce

from hloom.dialect import native
from hloom.dialect.indexing.index import Index, delinearize, linearize
from hloom.dialect.native import Var
from hloom.lowering.anchors import generic
from hloom.lowering.kernels.contraction import operands
from hloom.lowering.kernels.contraction.place import Place
from hloom.lowering.kernels.frame import Frame
from hloom.lowering.schedule.contraction.records import Packing, Product
from hloom.lowering.vectorize import nest, shuffles
from hloom.lowering.vectorize.buffer import Buffer, Layout
from hloom.lowering.vectorize.evaluator import Evaluator
from hloom.lowering.vectorize.nest import Axis, Tile


def panels(frame: Frame, plan: Product) -> Buffer:
    return frame.scratch(
        "panels", Layout.of(plan.kernel.lane_type(plan.kernel.right), plan.panels_shape)
    )


def pack(frame: Frame, place: Place, packing: Packing) -> None:
    plan, side = place.plan, packing.square
    buffer, width, strides = panels(frame, plan), plan.tile.columns, plan.step_strides
    _clear_last_panel(buffer, place)
    columns, depth = place.columns(side if side > 1 else width), place.depth(side)
    if packing.is_flat:
        dims = [d for axis in plan.depth for d in axis.dims]
        whole = Axis(dims, [size for axis in plan.depth for size in axis.shape])
        inner = math.prod(plan.block_shape[1:])
        depth = [whole.part(side, place.first_step * inner, plan.block_steps)]

    def visit(tile: Tile) -> None:
        *steps, column = positions = tile.positions([*depth, columns])
        x = right_lanes(frame, place, [*depth, columns], positions, tile.lanes)
        count = tile.extents[-1] if side == 1 else tile.extents[0]
        for first in range(0, tile.lanes, count):
            lanes = range(first, first + count)
            at, own = [step.take(lanes) for step in steps], column.take(lanes)
            at = delinearize(at[0], [axis.size for axis in plan.depth]) if packing.is_flat else at
            step = linearize([at[0] - place.first_step, *at[1:]], strides)
            index = [own // width - place.first_panel, step, own % width]
            buffer.write(index, shuffles.take(x, lanes))

    nest.sweep([columns, *depth] if side > 1 else [*depth, columns], visit)


def right_lanes(
    frame: Frame, place: Place, axes: Sequence[Axis], positions: Sequence[Index], count: int
) -> Var:
    """`count` lanes of the microkernel's right operand."""
    plan, anchor = place.plan, frame.fusion.anchor
    kernel, unit, right = plan.kernel, plan.kernel.depth_unit, 1 - plan.left

    def moved(lanes: Sequence[int]) -> list[Index]:
        point = list(place.corner)
        for axis, position in zip(axes, positions, strict=True):
            point = axis.moved(point, position.take(lanes))
        return point

    def read(point: Sequence[Index]) -> Var:
        return operands.read(Evaluator(frame.sources), anchor, right, point, kernel.right)

    if plan.grouped is None:
        return read(moved(range(count)))
    size, word = generic.loop_extents(anchor)[plan.grouped], kernel.lane_type(kernel.right)
    if not plan.interleaves:
        point = moved([n // unit for n in range(count * unit)])
        x = read(place.in_elements(point, Index(lanes=list(range(unit)) * count)))
        return operands.in_units(native.splat(x, count * unit), word, count if count > 1 else None)
    # Zeros fill the last unit. All lanes are at one step, since such a block is never transposed.
    words = []
    for n in range(unit):
        point = place.in_elements(moved(range(count)), Index(n))
        is_inside = point[plan.grouped].build() < size if size % unit else None
        point[plan.grouped] = point[plan.grouped].at_most(size - 1)
        x = native.splat(read(point), count if count > 1 else None)
        x = x.resize(native.element_bits(word), signed=False)
        x <<= n * kernel.right.bits
        words.append(x if is_inside is None else native.select(is_inside, x, 0))
    return reduce(Var.__or__, words)


def _clear_last_panel(buffer: Buffer, place: Place) -> None:
    """The lanes past the last column are never stored, but subnormals in them would be slow."""
    plan = place.plan
    is_filled = (plan.columns.size - 1) % plan.tile.columns + 1 == plan.last_columns
    if is_filled and not plan.columns.varies:
        return
    panel = (plan.columns.length - 1) // plan.tile.columns - place.first_panel
    lanes = Index(lanes=range(plan.last_columns))
    zero = native.const(0, buffer.element)

    def clear() -> None:
        nest.repeat(plan.panels_shape[1], lambda step: buffer.write([panel, step, lanes], zero))

    native.if_(panel.build() < plan.blocks.columns, clear)
