"""The contraction kind: dots and convolutions, as calls of a microkernel."""

from dataclasses import replace
from typing import TypeVar

from hloom.dialect.dtypes import DType
from hloom.dialect.indexing.index import Index
from hloom.lowering import formulas
from hloom.lowering.anchors import generic
from hloom.lowering.kernels.contraction.dots import DotsBlock
from hloom.lowering.kernels.contraction.place import Grid
from hloom.lowering.kernels.contraction.product import ProductBlock
from hloom.lowering.kernels.emitters import emit
from hloom.lowering.kernels.frame import Frame, Kernel
from hloom.lowering.schedule.contraction.records import CopiedReduction, Copy, Dots, Product
from hloom.lowering.to_linalg.contractions import operand_types
from hloom.lowering.vectorize import nest
from hloom.lowering.vectorize.buffer import Layout
from hloom.lowering.vectorize.evaluator import Evaluator
from hloom.lowering.vectorize.interpreter import operand_index
from hloom.lowering.vectorize.lengths import ceiling, product, unravel

_Plan = TypeVar("_Plan", Dots, Product)


@emit.register
def _product(plan: Product, kernel: Kernel) -> None:
    corner, anchor = _corner(kernel), kernel.fusion.anchor
    layout = _copy(kernel, plan.copy, plan.kernel.left) if plan.copy else None
    with kernel.phase() as frame:
        # The other operand and the epilogue may read the same tensor, and need it as it was.
        left = (
            {anchor.operands[plan.left]: frame.scratch("copy", layout)} if layout else frame.sources
        )
        grid = Grid(_sized(plan, kernel, frame))
        frame.each(grid.count, lambda n: ProductBlock(frame, grid, left, corner, n).build())


@emit.register
def _dots(plan: Dots, kernel: Kernel) -> None:
    corner = _corner(kernel)
    with kernel.phase() as frame:
        plan = _sized(plan, kernel, frame)
        grid = [*(axis.length for axis in plan.outer), ceiling(plan.columns.length, plan.block)]
        frame.each(
            product(grid), lambda n: DotsBlock(frame, plan, corner, unravel(n, grid)).build()
        )


@emit.register
def _copied_reduction(schedule: CopiedReduction, kernel: Kernel) -> None:
    copy, anchor = schedule.copy, kernel.fusion.anchor
    layout = _copy(kernel, copy, operand_types(anchor)[copy.operand])
    kernel.read_from(anchor.operands[copy.operand], "copy", layout)
    emit(schedule.reduction, kernel)


def _corner(kernel: Kernel) -> list[Index]:
    anchor = kernel.fusion.anchor
    return kernel.block.box(generic.loop_extents(anchor), generic.kept_loops(anchor))[0]


def _lengths(kernel: Kernel, frame: Frame) -> list[Index]:
    anchor = kernel.fusion.anchor
    extents, kept = generic.loop_extents(anchor), generic.kept_loops(anchor)
    return kernel.block.true_box(frame.lengths, extents, kept)


def _sized(plan: _Plan, kernel: Kernel, frame: Frame) -> _Plan:
    lengths = _lengths(kernel, frame)
    rows, columns, *outer = nest.sized([plan.rows, plan.columns, *plan.outer], lengths)
    depth = nest.sized(plan.depth, lengths)
    return replace(plan, rows=rows, columns=columns, outer=outer, depth=depth)


def _copy(kernel: Kernel, copy: Copy, dtype: DType) -> Layout:
    anchor = kernel.fusion.anchor
    tensor, stored = anchor.operands[copy.operand], operand_types(anchor)[copy.operand]
    corner = operand_index(anchor, copy.operand, _corner(kernel))
    layout = Layout.of(formulas.scalar_type(dtype), copy.shape, corner, copy.strides)
    with kernel.phase() as frame:
        buffer = frame.scratch("copy", layout)

        def visit(tile: nest.Tile) -> None:
            x = Evaluator(frame.sources).read(tensor, index := tile.index(corner))
            buffer.write(index, formulas.convert(x, stored, dtype))

        lengths = generic.reach(anchor, copy.operand, _lengths(kernel, frame))
        nest.sweep(frame.axes(copy.axes, lengths), visit)
    return layout
