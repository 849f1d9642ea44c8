"""Where a block of rows and a block of keys lie, and the scratch memory that holds them."""

from collections.abc import Callable, Sequence

from hloom.dialect import native
from hloom.dialect.bindings import Value
from hloom.dialect.indexing.index import Index, delinearize, row_major
from hloom.dialect.native import Var
from hloom.lowering.anchors.attention import AttentionOp
from hloom.lowering.kernels.frame import Frame
from hloom.lowering.kernels.loop import materialize
from hloom.lowering.schedule.attention import Attention, Skipping
from hloom.lowering.vectorize import nest
from hloom.lowering.vectorize.buffer import Buffer, Layout
from hloom.lowering.vectorize.evaluator import Evaluator
from hloom.lowering.vectorize.lengths import ceiling, divided, product, unravel
from hloom.lowering.vectorize.nest import Axis, bound

# The elements of a block at an index into it.
Reader = Callable[[Index, Index], Var]


class Task:
    """What one task has throughout.

    Attributes:
        batch, rows, length: The true sizes.
        key_blocks: How many there may be.
    """

    def __init__(self, frame: Frame, schedule: Attention) -> None:
        self.frame, self.schedule = frame, schedule
        self.op = AttentionOp(frame.fusion.anchor)
        self.batch, self.rows = frame.lengths(self.op.batch), frame.lengths(self.op.rows)
        self.length = frame.lengths.of(self.op.length)
        self.key_blocks = -(-self.op.length // schedule.keys)
        self.row_blocks = list(map(ceiling, self.rows, schedule.box))

    def flat(self, name: str) -> Buffer:
        """A whole piece of scratch memory, as a row of elements."""
        size = self.frame.pieces[name].size // self.op.element_bytes
        return self.frame.scratch(name, Layout.of(self.op.element, [size]))

    def splat(self, number: float, lanes: int | None) -> Var:
        return native.const(number, native.vector_of(self.op.element, vector_lanes(lanes)))

    def clear(self, name: str) -> None:
        buffer = self.flat(name)
        axis = Axis([0], [buffer.size], min(buffer.size, self.schedule.scan_lanes))
        nest.sweep([axis], lambda at: buffer.write(at.index([Index()]), self.splat(0, at.lanes)))


class Rows:
    """The block of rows that is a task's item.

    Attributes:
        first, end: The rows before the one belong to the block before, and those from the other
            on do not exist.
        lengths: The true sizes of the block, in the batch and row dimensions.
        is_new_batch: Whether the item before had other keys.
    """

    def __init__(self, task: Task, item: Index) -> None:
        self._box = box = task.schedule.box
        count = product(task.row_blocks)
        batch, number = divided(item, count)
        self.batch = unravel(batch, task.batch)
        self.is_new_batch = number.build().eq(0)
        if task.schedule.skipping is not Skipping.NEVER and (most := count.bounds[1]) > 2:
            # Under a causal mask later rows take longer, so the two ends take turns.
            turn = number.build()
            half, last = turn // 2, bound(count - 1)
            number = Index.of(native.select((turn & 1).eq(0), half, last - half), 0, most - 1)
        self.corner, self.lengths = [*self.batch], [Index(1)] * len(self.batch)
        self.first = Index()
        for n, size, extent, stride in zip(
            unravel(number, task.row_blocks), task.rows, box, row_major(box), strict=True
        ):
            start, overlap, length = _placed(n, extent, size)
            self.corner.append(start)
            self.lengths.append(length)
            self.first += overlap * stride
        self.end = product(self.lengths)

    def index(self, row: Index) -> list[Index]:
        """Where a row of the block is in the batch and row dimensions."""
        offsets = [*[Index()] * len(self.batch), *delinearize(row, self._box)]
        return [start + offset for start, offset in zip(self.corner, offsets, strict=True)]


class Keys:
    """A block of keys and values, and its scores for some rows.

    Attributes:
        first, end: As for rows.
        packed: Where the "keys" and the "values" are, if they are copied to scratch memory. They
            may be one tensor, and still have two layouts.
    """

    def __init__(self, task: Task, rows: Rows, number: Index) -> None:
        self._task, self.rows = task, rows
        op, schedule = task.op, task.schedule
        self.start, self.first, self.end = _placed(number, schedule.keys, task.length)
        self._corner = [*rows.batch, self.start, Index()]
        self._operands = {
            "keys": (op.keys, op.depth, schedule.key_loops),
            "values": (op.values, schedule.value_pitch, schedule.value_loops),
        }
        self.packed: dict[str, Buffer] = {}
        for name, (_, pitch, loops) in self._operands.items():
            if loops is not None:
                slot = number * (schedule.keys * pitch) if schedule.held > 1 else Index()
                layout = op.key_block(schedule.keys, pitch, self._corner)
                self.packed[name] = layout.at(task.flat(name).address(slot), task.frame.target)

    def pack(self) -> None:
        sources = self._task.frame.sources
        for name, (tensor, _, loops) in self._operands.items():
            if loops is not None:
                axes = nest.sized(loops, [*[Index(1)] * len(self.rows.batch), self.end, Index(1)])
                materialize([tensor], [self.packed[name]], sources, axes, self._corner)

    def reader(self, name: str) -> Reader:
        """For the "keys" or the "values"."""
        tensor, sources = self._operands[name][0], self._task.frame.sources
        if name in self.packed:
            sources = {**sources, tensor: self.packed[name]}
        return lambda key, feature: native.splat(
            Evaluator(sources).read(tensor, [*self.rows.batch, self.start + key, feature]),
            feature.width,
        )

    def apply(self, start: Value, end: Value, loops: Sequence[Axis] | None) -> None:
        """Replace the scores in scratch memory, which stand for `start`, by `end`."""
        task, schedule = self._task, self._task.schedule
        if loops is not None:
            corner, size = [*self.rows.corner, self.start], schedule.keys * schedule.pitch
            layout = task.op.row_block(schedule.box, (1, schedule.pitch), size, corner)
            scores = task.frame.scratch("scores", layout)
            axes = nest.sized(loops, [*self.rows.lengths, self.end])
            materialize([end], [scores], {**task.frame.sources, start: scores}, axes, corner)


def _placed(number: Index, extent: int, size: Index) -> tuple[Index, Index, Index]:
    """Where a block starts, how much of it the block before has covered, and its true size."""
    start = number * extent
    if not size.is_constant:
        return start, Index(), Index.of((size - start).build().min(extent), 1, extent)
    moved, overlap = start.at_most(size - extent), -size.constant % extent
    return moved, Index.of((start - moved).build(), 0, overlap), Index(extent)


def span(start: Index, lanes: int) -> Index:
    return start + Index(lanes=range(lanes))


def vector_lanes(lanes: int | None) -> int | None:
    """One lane is a scalar, as it is to an index."""
    return None if lanes == 1 else lanes
