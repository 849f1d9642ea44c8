"""Sorts by integer keys: which rows share a vector, and which a thread."""

import itertools
import math
from collections.abc import Callable, Sequence
from functools import partial

from hloom.dialect import native
from hloom.dialect.indexing.index import Index, delinearize, row_major
from hloom.dialect.native import Var
from hloom.lowering.kernels.kernel import Frame, Kernel
from hloom.lowering.kernels.sort.bitonic import Bitonic, Pass
from hloom.lowering.kernels.sort.records import Place, Records, in_row
from hloom.lowering.kernels.sort.rows import along, part, row_of
from hloom.lowering.vectorize import nest, tiling
from hloom.lowering.vectorize.buffer import Buffer
from hloom.lowering.vectorize.nest import Axis, Tile
from hloom.transforms.partition import balanced

# Up to this length, transposing rows into the lanes costs less than shuffling within each.
_MAX_SHORT_ROW = 96


def build(kernel: Kernel, records: Records) -> None:
    rows, lanes = records.rows, kernel.target.lanes(records.words.bits // 8)
    is_short_or_strided = rows.length <= _MAX_SHORT_ROW or rows.stride > 1
    vectors = -(-rows.count // lanes)
    if (
        is_short_or_strided
        and 2 * rows.count >= lanes
        and not rows.are_shared_by(kernel.threads, vectors)
    ):
        _across_rows(kernel, records)
    elif rows.are_shared_by(kernel.threads, rows.count):
        _SharedRows(kernel, records).build()
    else:
        _whole_rows(kernel, records)


def _false() -> Var:
    return native.const(0, native.int_type(1))


def _across_rows(kernel: Kernel, records: Records) -> None:
    rows = records.rows
    bitonic = Bitonic(kernel, records.words, rows.length, across_rows=True)
    axes, free = rows.axes(), bitonic.lanes
    for axis in reversed(axes):
        axis.tile = min(axis.size, free)
        free //= axis.tile
    # Where rows are contiguous, a square of them and their positions is transposed at a time.
    step = bitonic.lanes if rows.stride < bitonic.lanes else 1
    counts = balanced(tuple(axis.tiles for axis in axes), kernel.tasks) if axes else ()
    origin = [Index()] * len(rows.shape)

    def sweep(
        tile: Tile,
        length: int,
        is_load: bool,
        visit: Callable[..., Sequence[Var] | None],
        *carries: Var,
    ) -> list[Var]:
        positions = Axis([rows.dimension], [length], step)

        def square(inner: Tile, *values: Var) -> Sequence[Var] | None:
            # Lanes are in the order of the memory that is written, so that loads do the shuffling.
            order = sorted(
                inner.axes, key=lambda a: -1 if is_load and a is positions else a.dims[0]
            )
            at = inner.index(origin, order)
            lanes = Index(lanes=_row_numbers(inner, order, positions))
            return visit((at[rows.dimension], lanes), at, *values)

        return nest.sweep([positions], square, carries, tile)

    def phase(frame: Frame) -> None:
        memory = frame.allocate(records.words.type, bitonic.shape)

        def load(place: Place, at: list[Index], is_lossy: Var) -> list[Var]:
            return [is_lossy | records.load(frame, memory, place, at)]

        def restore(tile: Tile, number: Index) -> None:
            offsets = delinearize(number, tile.extents)
            starts = tuple(start + i for start, i in zip(tile.starts, offsets, strict=True))
            records.restore_ties(frame, Tile(tile.axes, starts, (1,) * len(starts)).index(origin))

        def visit(tile: Tile) -> None:
            bitonic.pad(memory)
            (is_lossy,) = sweep(tile, rows.length, True, load, _false())
            bitonic.sort(frame, memory)
            sweep(tile, rows.kept, False, partial(records.store, frame, memory))
            if records.shared_keys:
                native.if_(is_lossy, lambda: nest.repeat(tile.lanes, partial(restore, tile)))

        if frame.task is not None:
            tiling.share(axes, counts, frame.task)
        nest.sweep(axes, visit)

    kernel.phase(math.prod(counts), phase)


def _row_numbers(tile: Tile, order: Sequence[Axis], positions: Axis) -> list[int]:
    """Which of the tile's rows each lane is in."""
    extents = {id(axis): extent for axis, extent in zip(tile.axes, tile.extents, strict=True)}
    shape = [extents[id(axis)] for axis in order]
    weights = row_major([1 if axis is positions else extents[id(axis)] for axis in order])
    return [
        sum(
            i * weight
            for i, weight, axis in zip(point, weights, order, strict=True)
            if axis is not positions
        )
        for point in itertools.product(*map(range, shape))
    ]


def _load_row(
    frame: Frame, records: Records, memory: Buffer, row: list[Index], share: tuple[Var, Var] | None
) -> Var:
    def visit(position: Index, is_lossy: Var) -> list[Var]:
        place = in_row(position, memory.strides[1])
        return [is_lossy | records.load(frame, memory, place, records.rows.at(row, position))]

    return along(records.rows.length, _step(frame), visit, share, [_false()])[0]


def store_row(
    frame: Frame, records: Records, memory: Buffer, row: list[Index], share: tuple[Var, Var] | None
) -> None:
    def visit(position: Index) -> None:
        place = in_row(position, memory.strides[1])
        records.store(frame, memory, place, records.rows.at(row, position))

    along(records.rows.kept, _step(frame), visit, share)


def _step(frame: Frame) -> int:
    return frame.target.lanes(4)


def _whole_rows(kernel: Kernel, records: Records) -> None:
    rows, tasks = records.rows, min(kernel.tasks, records.rows.count)
    bitonic = Bitonic(kernel, records.words, rows.length, across_rows=False)

    def phase(frame: Frame) -> None:
        memory = frame.allocate(records.words.type, bitonic.shape)

        def visit(number: Index) -> None:
            row = rows.numbered(number)
            bitonic.pad(memory)
            is_lossy = _load_row(frame, records, memory, row, None)
            bitonic.sort(frame, memory)
            store_row(frame, records, memory, row, None)
            if records.shared_keys:
                native.if_(is_lossy, lambda: records.restore_ties(frame, row))

        nest.loop(*part(rows.count, tasks, frame.task), (0, rows.count), visit)

    kernel.phase(tasks, phase)


class _SharedRows:
    """Each task has a piece of a row. A pass that reaches beyond the pieces is its own phase."""

    def __init__(self, kernel: Kernel, records: Records) -> None:
        self._kernel, self._records, self._rows = kernel, records, records.rows
        self._bitonic = Bitonic(kernel, records.words, self._rows.length, across_rows=False)
        slots = self._bitonic.slots
        share = max(self._bitonic.block, slots * self._rows.count // kernel.tasks)
        self._size = 1 << (share.bit_length() - 1)
        self._pieces = -(-slots // self._size)
        self._memory = kernel.allocate(records.words.type, [self._rows.count, *self._bitonic.shape])
        self._is_lossy = kernel.allocate(native.int_type(1), [self._rows.count, self._pieces])

    def build(self) -> None:
        passes, tasks = self._bitonic.passes, self._rows.count * self._pieces
        for fits, group in itertools.groupby(passes, lambda step: step.span <= self._size):
            steps = list(group)
            if fits:
                is_first, is_last = steps[0] is passes[0], steps[-1] is passes[-1]
                self._kernel.phase(tasks, partial(self._within, steps, is_first, is_last))
            else:
                for step in steps:
                    self._kernel.phase(tasks, partial(self._between, step))
        if self._records.shared_keys:
            self._kernel.phase(self._rows.count, self._restore_ties)

    def _task(self, frame: Frame, pieces: int) -> tuple[Index, Var, Buffer]:
        task = native.const(0, native.i64()) if frame.task is None else frame.task
        number = Index.of(task // pieces, 0, self._rows.count - 1)
        return number, task % pieces, row_of(self._memory.buffer(frame), number)

    def _within(self, steps: Sequence[Pass], is_first: bool, is_last: bool, frame: Frame) -> None:
        number, piece, memory = self._task(frame, self._pieces)
        row, vectors = self._rows.numbered(number), self._size * self._bitonic.lanes // _step(frame)
        share = piece * vectors, (piece + 1) * vectors
        if is_first:
            native.if_(piece.eq(self._pieces - 1), lambda: self._bitonic.pad(memory))
            is_lossy = _load_row(frame, self._records, memory, row, share)
            at = [number, Index.of(piece, 0, self._pieces - 1)]
            self._is_lossy.buffer(frame).write(at, is_lossy)
        self._bitonic.run(frame, memory, steps, piece * self._size, self._size)
        if is_last:
            store_row(frame, self._records, memory, row, share)

    def _between(self, step: Pass, frame: Frame) -> None:
        _, piece, memory = self._task(frame, self._pieces)
        groups = part(self._bitonic.groups(step), self._pieces, piece)
        self._bitonic.run_groups(frame, memory, step, *groups)

    def _restore_ties(self, frame: Frame) -> None:
        number, flags = self._task(frame, 1)[0], self._is_lossy.buffer(frame)
        (is_lossy,) = nest.repeat(
            self._pieces, lambda piece, seen: [seen | flags.read([number, piece])], [_false()]
        )
        native.if_(is_lossy, lambda: self._records.restore_ties(frame, self._rows.numbered(number)))
