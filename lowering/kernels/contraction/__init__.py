"""The contraction kind: dots and convolutions, as calls of a microkernel."""

import math

from hloom.dialect.dtypes import DType
from hloom.dialect.indexing.index import Index
from hloom.lowering import formulas
from hloom.lowering.anchors import generic
from hloom.lowering.kernels.contraction.dots import DotsBlock
from hloom.lowering.kernels.contraction.product import ProductBlock
from hloom.lowering.kernels.emitters import emit
from hloom.lowering.kernels.frame import Kernel
from hloom.lowering.schedule.contraction.records import CopiedReduction, Copy, Dots, Product
from hloom.lowering.to_linalg.contractions import operand_types
from hloom.lowering.vectorize import nest
from hloom.lowering.vectorize.buffer import Layout
from hloom.lowering.vectorize.evaluator import Evaluator
from hloom.lowering.vectorize.interpreter import operand_index


@emit.register
def _product(plan: Product, kernel: Kernel) -> None:
    corner, anchor = _corner(kernel), kernel.fusion.anchor
    layout = _copy(kernel, plan.copy, plan.kernel.left) if plan.copy else None
    with kernel.phase() as frame:
        # The other operand and the epilogue may read the same tensor, and need it as it was.
        left = (
            {anchor.operands[plan.left]: frame.scratch("copy", layout)} if layout else frame.sources
        )
        frame.each(
            math.prod(plan.grid), lambda n: ProductBlock(frame, plan, left, corner, n).build()
        )


@emit.register
def _dots(plan: Dots, kernel: Kernel) -> None:
    corner = _corner(kernel)
    with kernel.phase() as frame:
        frame.each(math.prod(plan.grid), lambda n: DotsBlock(frame, plan, corner, n).build())


@emit.register
def _copied_reduction(schedule: CopiedReduction, kernel: Kernel) -> None:
    copy, anchor = schedule.copy, kernel.fusion.anchor
    layout = _copy(kernel, copy, operand_types(anchor)[copy.operand])
    kernel.read_from(anchor.operands[copy.operand], "copy", layout)
    emit(schedule.reduction, kernel)


def _corner(kernel: Kernel) -> list[Index]:
    anchor = kernel.fusion.anchor
    return kernel.block.box(generic.loop_extents(anchor), generic.kept_loops(anchor))[0]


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

        nest.sweep(nest.of_task(copy.axes, frame.task), visit)
    return layout
