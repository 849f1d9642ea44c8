"""The contraction kind: dots and convolutions, on one register-tiled microkernel.

Thin ones, which reuse too little to repay packing, are built as reductions.
"""

import math
from dataclasses import replace
from functools import partial

from hloom.dialect import abi, graph
from hloom.dialect.bindings import Value
from hloom.dialect.indexing.index import Index, linearize
from hloom.lowering.kernels import anchored, loop, reduction
from hloom.lowering.kernels.block import WHOLE, Block
from hloom.lowering.kernels.contraction.analysis import Analysis, Roles, strides
from hloom.lowering.kernels.contraction.panels import Prepacked
from hloom.lowering.kernels.contraction.product import Product
from hloom.lowering.kernels.kernel import Frame, Kernel
from hloom.lowering.vectorize import nest
from hloom.lowering.vectorize.buffer import Buffer
from hloom.lowering.vectorize.evaluator import operand_index

# A copy smaller than this is not worth sharing out.
_MIN_SHARED_COPY = 16 << 10
_MIN_REUSE = 16


def build_contraction(kernel: Kernel) -> None:
    generic = kernel.fusion.anchor
    corner, extents = WHOLE.box(anchored.loop_extents(generic))
    if (roles := Roles.of(generic, extents)).is_thin:
        reduction.build_reduction(kernel, partial(_prepare_thin, kernel, roles))
        return

    def multiply(frame: Frame) -> None:
        analysis = Analysis(frame, corner, extents)
        if copied := analysis.copied_operand():
            _copy(kernel, frame, *copied)
        plan = analysis.plan(kernel.threads, kernel.constants)
        if plan.right.argument is not None:
            for constant in kernel.constants[plan.right.argument]:
                constant.attributes[abi.PACKING] = Prepacked.packing(plan).attribute()
        blocks = math.prod(plan.grid)
        bounds = frame.share_out(blocks, 32 * kernel.threads)
        nest.loop(*bounds, (0, blocks), lambda n: Product(frame, plan, corner, n).build())

    kernel.phase(kernel.tasks, multiply)


def _prepare_thin(kernel: Kernel, roles: Roles, frame: Frame) -> None:
    """A small operand that is read many times is laid out along the depth, as the other is."""
    small = min(range(2), key=lambda n: roles.size(roles.free[n]))
    sizes = (
        roles.size(roles.free[small]),
        roles.size(roles.depth),
        roles.size(roles.free[1 - small]),
    )
    if sizes[0] > 1 and min(sizes[1:]) >= _MIN_REUSE:
        analysis = Analysis(frame, *WHOLE.box(roles.extents))
        if analysis.runs_along_depth(1 - small) and not analysis.runs_along_depth(small):
            _copy(kernel, frame, *analysis.with_depth_last(small))


def _copy(kernel: Kernel, frame: Frame, operand: Value, order: list[int]) -> None:
    """Have `frame` read a copy of `operand` that an earlier phase makes."""
    shared = kernel.allocate(operand.type.element_type, graph.shape(operand))

    def place(frame: Frame) -> Buffer:
        return replace(shared.buffer(frame), strides=strides(shared.shape, order))

    def copy(frame: Frame) -> None:
        share = partial(loop.evenly, frame, kernel.threads)
        loop.materialize([operand], [place(frame)], frame.sources, share=share)

    kernel.phase(kernel.tasks if graph.size(operand) >= _MIN_SHARED_COPY else 1, copy)
    frame.sources[operand] = place(frame)


def build_stage(frame: Frame, block: Block) -> None:
    generic = frame.fusion.anchor
    corner, extents = block.box(anchored.loop_extents(generic), anchored.kept_loops(generic))
    if Roles.of(generic, extents).is_thin:
        reduction.build_stage(frame, block)
        return
    analysis = Analysis(frame, corner, extents)
    if copied := analysis.copied_operand():
        first = operand_index(generic, analysis.left, corner)
        reach = operand_index(generic, analysis.left, [Index(size - 1) for size in extents])
        _copy_box(frame, *copied, first, [last.constant + 1 for last in reach])
    plan = analysis.plan(threads=1)
    nest.repeat(math.prod(plan.grid), lambda number: Product(frame, plan, corner, number).build())


def _copy_box(
    frame: Frame, operand: Value, order: list[int], corner: list[Index], shape: list[int]
) -> None:
    layout = strides(shape, order)
    copy = frame.allocate(operand.type.element_type, shape)
    copy = replace(copy, strides=layout, origin=linearize(corner, layout))
    loop.materialize([operand], [copy], frame.sources, corner, shape)
    frame.sources[operand] = copy
