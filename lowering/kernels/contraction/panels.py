"""Where the microkernel finds the right operand: in panels as wide as a register tile."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from hloom.dialect import abi, native
from hloom.dialect.indexing.index import Index, delinearize, linearize, row_major
from hloom.dialect.native import Var
from hloom.lowering.kernels.contraction.plan import Access, Plan
from hloom.lowering.kernels.kernel import Frame
from hloom.lowering.vectorize import nest, shuffles
from hloom.lowering.vectorize.buffer import LINE_BYTES, Buffer, element_bytes, prefetch
from hloom.lowering.vectorize.evaluator import Evaluator
from hloom.lowering.vectorize.nest import Axis, Tile

# A smaller operand is likely to be in cache, or costs little if it is not.
_MIN_PREFETCHED_BYTES = 128 << 10


@dataclass(frozen=True)
class Place:
    """Where one block of the right operand starts, and the rows that it is multiplied with.

    Attributes:
        corner: The point of the loops that stand still throughout the block.
        outer: The position along each outer loop of the plan.
        steps: The position along each depth loop up to the split one.
    """

    corner: Sequence[Index]
    outer: Sequence[Index]
    steps: Sequence[Index]
    first_panel: Index
    first_tile: Index

    @classmethod
    def of(cls, plan: Plan, corner: Sequence[Index], number: Index, depth_block: Index) -> "Place":
        *outer, column_block, row_block = delinearize(number, plan.grid)
        *steps, block = delinearize(depth_block, plan.depth_grid)
        for axis, position in zip([*plan.outer, *plan.depth], [*outer, *steps], strict=False):
            corner = axis.moved(corner, position)
        firsts = column_block * plan.column_block, row_block * plan.row_block
        return cls(corner, outer, [*steps, block * plan.depth_block], *firsts)

    def columns(self, plan: Plan, tile: int) -> Axis:
        width = plan.tile.columns
        return plan.columns.part(tile, self.first_panel * width, plan.column_block * width)

    def depth(self, plan: Plan, tile: int = 1) -> list[Axis]:
        """The depth loops within the block. The innermost has tiles of `tile`."""
        split, *inner = plan.depth[plan.split :]
        axes = [split.part(1 if inner else tile, self.steps[-1], plan.depth_block)]
        return axes + [replace(a, tile=min(tile, a.size) if a is inner[-1] else 1) for a in inner]

    def first_step(self, plan: Plan) -> Index:
        """The number of the block's first step among all steps."""
        strides = row_major([axis.size for axis in plan.depth])
        return linearize(self.steps, strides[: len(self.steps)])


@dataclass(frozen=True)
class Lines:
    """The cache lines of a panel, in `count` groups. `offset` says where each group lies."""

    buffer: Buffer
    count: int
    offset: Callable[[Index], Index]

    def prefetch(self, number: Var) -> None:
        at = self.offset(Index.of(number.min(self.count - 1), 0, self.count - 1))
        prefetch(self.buffer.pointer, self.buffer.element, at)


class Panels:
    def __init__(self, frame: Frame, plan: Plan) -> None:
        self._frame = frame
        self._plan = plan

    def prepare(self, place: Place) -> None:
        """Make a block ready to be read."""

    def read(self, place: Place, panel: Index, depth: Sequence[Axis], at: Tile) -> list[Var]:
        """The vectors of a panel at the step `at` of the loops `depth`."""
        raise NotImplementedError

    def lines(self, place: Place, panel: Index) -> Lines | None:
        """What is worth prefetching of a panel, which counts within its block."""
        return None

    def slot(self, column: Index) -> Index:
        """The lane, counting from the first panel of all, in which a column is computed."""
        return column

    def _vectors(self, start: Index) -> list[Index]:
        lanes = self._plan.tile.lanes
        return [
            start + Index(v * lanes, lanes=range(lanes)) for v in range(self._plan.tile.vectors)
        ]

    def _source(self, evaluator: Evaluator, loops: Sequence[Index]) -> Var:
        return evaluator.read_operand(self._frame.fusion.anchor, 1 - self._plan.left, loops)


class InPlace(Panels):
    """With few rows, packing would cost as much as multiplying."""

    def read(self, place: Place, panel: Index, depth: Sequence[Axis], at: Tile) -> list[Var]:
        plan, evaluator, lanes = self._plan, Evaluator(self._frame.sources), self._plan.tile.lanes
        vectors = []
        for v in range(plan.tile.vectors):
            # A vector that would pass the last column ends on it instead.
            start = (panel * plan.tile.columns + v * lanes).at_most(plan.columns.size - lanes)
            loops = plan.columns.moved(at.index(place.corner), start + Index(lanes=range(lanes)))
            vectors.append(self._source(evaluator, loops))
        return vectors

    def slot(self, column: Index) -> Index:
        size, lanes = self._plan.columns.size, self._plan.tile.lanes
        if column.terms:
            return column
        columns = [column.constant + lane for lane in column.lanes or [0]]
        return Index(lanes=[c + -size % lanes * (c >= size - size % lanes) for c in columns])


class Packed(Panels):
    """Each block is copied into panels before it is used, whatever computes the operand."""

    def __init__(self, frame: Frame, plan: Plan) -> None:
        super().__init__(frame, plan)
        self._element = frame.fusion.anchor.results[0].type.element_type
        shape = [plan.column_block, plan.block_steps, plan.tile.columns]
        self._buffer = frame.allocate(self._element, shape)

    def read(self, place: Place, panel: Index, depth: Sequence[Axis], at: Tile) -> list[Var]:
        row = [panel - place.first_panel, self._step(place, at.positions(depth))]
        return [self._buffer.read([*row, lanes]) for lanes in self._vectors(Index())]

    def _step(self, place: Place, positions: Sequence[Index]) -> Index:
        """When the microkernel comes to these positions along the depth loops of a block."""
        order, shape = self._plan.block_order, self._plan.block_shape
        positions = [positions[0] - place.steps[-1], *positions[1:]]
        return linearize([positions[n] for n in order], row_major([shape[n] for n in order]))

    def prepare(self, place: Place) -> None:
        plan, width = self._plan, self._plan.tile.columns
        if plan.columns.size % width:
            # The lanes past the last column are never stored, but subnormals in them would be slow.
            last = Index(plan.column_tiles - 1) - place.first_panel
            native.if_(last.build() < plan.column_block, lambda: self._clear(last))
        side = min(8, plan.tile.lanes) if plan.right.is_transposed else 1
        columns = place.columns(plan, side if side > 1 else width)
        # Short inner loops, as over the taps of a window, would not fill a transposed tile.
        is_flat = side > 1 and plan.split == 0 and plan.right.step_stride is not None
        depth = place.depth(plan, side)
        if is_flat:
            dims = [d for axis in plan.depth for d in axis.dims]
            whole = Axis(dims, [size for axis in plan.depth for size in axis.shape])
            depth = [whole.part(side, place.first_step(plan), plan.block_steps)]

        def visit(tile: Tile) -> None:
            *steps, column = tile.positions([*depth, columns])
            loops = tile.index(place.corner, [*depth, columns])
            x = self._source(Evaluator(self._frame.sources), loops)
            count = tile.extents[-1] if side == 1 else tile.extents[0]
            for first in range(0, tile.lanes, count):
                lanes = range(first, first + count)
                at, own = [step.take(lanes) for step in steps], column.take(lanes)
                at = delinearize(at[0], [axis.size for axis in plan.depth]) if is_flat else at
                row = [own // width - place.first_panel, self._step(place, at)]
                self._buffer.write([*row, own % width], shuffles.take(x, lanes))

        nest.sweep([columns, *depth] if side > 1 else [*depth, columns], visit)

    def _clear(self, panel: Index) -> None:
        lanes, zero = Index(lanes=range(self._plan.tile.columns)), native.const(0, self._element)
        nest.repeat(self._plan.block_steps, lambda k: self._buffer.write([panel, k, lanes], zero))

    def lines(self, place: Place, panel: Index) -> Lines | None:
        plan, right, width = self._plan, self._plan.right, self._plan.tile.columns
        if right.step_stride is None or 1 not in (right.step_stride, right.column_stride):
            return None
        evaluator = Evaluator(self._frame.sources)
        self._source(evaluator, place.corner)
        buffer, start = evaluator.trace.loads[-1]
        if buffer.size * element_bytes(buffer.element) < _MIN_PREFETCHED_BYTES:
            return None
        start += place.steps[-1] * (plan.block_steps // plan.depth_block * right.step_stride)
        start += (place.first_panel + panel) * (width * right.column_stride)
        if right.column_stride == 1:
            row, stride = start + Index(lanes=range(width)), right.step_stride
            return Lines(buffer, plan.block_steps, lambda step: row + step * stride)
        line = LINE_BYTES // element_bytes(buffer.element)
        shape, strides = [width, -(-plan.block_steps // line)], [right.column_stride, line]
        return Lines(
            buffer, math.prod(shape), lambda n: start + linearize(delinearize(n, shape), strides)
        )


class Prepacked(Panels):
    """A constant that the program holds as panels."""

    def __init__(self, frame: Frame, plan: Plan) -> None:
        super().__init__(frame, plan)
        assert plan.right.argument is not None
        source = frame.sources[frame.fusion.arguments[plan.right.argument]]
        assert isinstance(source, Buffer)
        steps = math.prod(axis.size for axis in plan.depth)
        shape = [*(axis.size for axis in plan.outer), plan.column_tiles, steps, plan.tile.columns]
        self._buffer = Buffer.dense(source.pointer, source.element, shape, frame.target)

    @staticmethod
    def packing(plan: Plan) -> abi.Packing:
        axes = [*plan.outer, *plan.depth, plan.columns]
        strides = tuple(plan.right.strides[axis.dims[-1]] for axis in axes)
        shape = tuple(axis.size for axis in axes)
        return abi.Packing(plan.right.offset, shape, strides, len(plan.outer), plan.tile.columns)

    def read(self, place: Place, panel: Index, depth: Sequence[Axis], at: Tile) -> list[Var]:
        strides = row_major([axis.size for axis in self._plan.depth])
        step = linearize([*place.steps[:-1], *at.positions(depth)], strides)
        return [self._buffer.read([*place.outer, panel, step, v]) for v in self._vectors(Index())]

    def lines(self, place: Place, panel: Index) -> Lines | None:
        plan, buffer, width = self._plan, self._buffer, self._plan.tile.columns
        if buffer.size * element_bytes(buffer.element) < _MIN_PREFETCHED_BYTES:
            return None
        row = [*place.outer, place.first_panel + panel, place.first_step(plan)]
        start = buffer.offset([*row, Index(lanes=range(width))])
        return Lines(buffer, plan.block_steps, lambda step: start + step * width)


PANELS: dict[Access, type[Panels]] = {
    Access.IN_PLACE: InPlace,
    Access.PACKED: Packed,
    Access.PREPACKED: Prepacked,
}
