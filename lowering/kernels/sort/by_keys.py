"""Sorts by integer keys: which rows share a vector, and which a thread."""

import itertools
from collections.abc import Callable, Sequence
from functools import partial

from hloom.dialect import native
from hloom.dialect.indexing.index import Index, delinearize, row_major
from hloom.dialect.native import Var
from hloom.lowering.kernels.emitters import emit
from hloom.lowering.kernels.frame import Frame, Kernel
from hloom.lowering.kernels.sort.bitonic import Bitonic
from hloom.lowering.kernels.sort.records import Place, Records, in_row
from hloom.lowering.kernels.sort.rows import along, piece_of_task, row_of
from hloom.lowering.schedule.bitonic import Pass
from hloom.lowering.schedule.sort import AcrossRows, SharedRows, WholeRows
from hloom.lowering.vectorize import nest
from hloom.lowering.vectorize.buffer import Buffer, Layout
from hloom.lowering.vectorize.nest import Axis, Tile


def _false() -> Var:
    return native.const(0, native.int_type(1))


@emit.register
def _across_rows(schedule: AcrossRows, kernel: Kernel) -> None:
    records = Records(kernel.fusion.anchor)
    rows, bitonic = records.rows, Bitonic(kernel, records.words, schedule.network)
    origin = [Index()] * len(rows.shape)

    def sweep(
        tile: Tile,
        length: int,
        is_load: bool,
        visit: Callable[..., Sequence[Var] | None],
        *carries: Var,
    ) -> list[Var]:
        positions = Axis([rows.dimension], [length], schedule.step)

        def square(inner: Tile, *values: Var) -> Sequence[Var] | None:
            # Lanes are in the order of the memory that is written, so that loads do the shuffling.
            order = sorted(
                inner.axes, key=lambda a: -1 if is_load and a is positions else a.dims[0]
            )
            at = inner.index(origin, order)
            lanes = Index(lanes=_row_numbers(inner, order, positions))
            return visit((at[rows.dimension], lanes), at, *values)

        return nest.sweep([positions], square, carries, tile)

    with kernel.phase() as frame:
        memory = bitonic.memory(frame)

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

        nest.sweep(nest.of_task(schedule.axes, frame.task), visit)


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
    frame: Frame,
    records: Records,
    memory: Buffer,
    row: list[Index],
    step: int,
    share: tuple[Var, Var] | None = None,
) -> Var:
    def visit(position: Index, is_lossy: Var) -> list[Var]:
        place = in_row(position, memory.strides[1])
        return [is_lossy | records.load(frame, memory, place, records.rows.at(row, position))]

    return along(records.rows.length, step, visit, share, [_false()])[0]


def store_row(
    frame: Frame,
    records: Records,
    memory: Buffer,
    row: list[Index],
    step: int,
    share: tuple[Var, Var] | None = None,
) -> None:
    def visit(position: Index) -> None:
        place = in_row(position, memory.strides[1])
        records.store(frame, memory, place, records.rows.at(row, position))

    along(records.rows.kept, step, visit, share)


@emit.register
def _whole_rows(schedule: WholeRows, kernel: Kernel) -> None:
    records = Records(kernel.fusion.anchor)
    bitonic = Bitonic(kernel, records.words, schedule.network)

    def visit(number: Index) -> None:
        row, memory = records.rows.numbered(number), bitonic.memory(frame)
        bitonic.pad(memory)
        is_lossy = _load_row(frame, records, memory, row, schedule.step)
        bitonic.sort(frame, memory)
        store_row(frame, records, memory, row, schedule.step)
        if records.shared_keys:
            native.if_(is_lossy, lambda: records.restore_ties(frame, row))

    with kernel.phase() as frame:
        frame.each(records.rows.count, visit)


@emit.register
def _shared_rows(schedule: SharedRows, kernel: Kernel) -> None:
    records = Records(kernel.fusion.anchor)
    sharer = _Sharer(schedule, records, Bitonic(kernel, records.words, schedule.network))
    phases = schedule.phases
    for passes in phases:
        with kernel.phase() as frame:
            if passes[0].span <= schedule.piece:
                sharer.within(frame, passes, passes is phases[0], passes is phases[-1])
            else:
                sharer.between(frame, *passes)
    if records.shared_keys:
        with kernel.phase() as frame:
            frame.each(records.rows.count, partial(sharer.restore_ties, frame))


class _Sharer:
    def __init__(self, schedule: SharedRows, records: Records, bitonic: Bitonic) -> None:
        self._schedule, self._records, self._bitonic = schedule, records, bitonic
        self._rows, self._pieces = records.rows, schedule.pieces

    def _task(self, frame: Frame) -> tuple[Index, Var, Buffer]:
        number, piece = piece_of_task(frame, self._rows.count)
        return number, piece, row_of(self._bitonic.memory(frame, self._rows.count), number)

    def _flags(self, frame: Frame) -> Buffer:
        """Whether each piece needs its ties restored."""
        return frame.scratch(
            "lossy", Layout.of(native.int_type(1), [self._rows.count, self._pieces])
        )

    def within(self, frame: Frame, passes: Sequence[Pass], is_first: bool, is_last: bool) -> None:
        (number, piece, memory), size, step = (
            self._task(frame),
            self._schedule.piece,
            self._schedule.step,
        )
        row, vectors = self._rows.numbered(number), size * self._bitonic.lanes // step
        share = piece * vectors, (piece + 1) * vectors
        if is_first:
            native.if_(piece.eq(self._pieces - 1), lambda: self._bitonic.pad(memory))
            is_lossy = _load_row(frame, self._records, memory, row, step, share)
            self._flags(frame).write([number, Index.of(piece, 0, self._pieces - 1)], is_lossy)
        self._bitonic.run(frame, memory, passes, piece * size, size)
        if is_last:
            store_row(frame, self._records, memory, row, step, share)

    def between(self, frame: Frame, step: Pass) -> None:
        _, piece, memory = self._task(frame)
        groups = nest.part(self._bitonic.groups(step), self._pieces, piece)
        self._bitonic.run_groups(frame, memory, step, *groups)

    def restore_ties(self, frame: Frame, number: Index) -> None:
        flags = self._flags(frame)
        (is_lossy,) = nest.repeat(
            self._pieces, lambda piece, seen: [seen | flags.read([number, piece])], [_false()]
        )
        native.if_(is_lossy, lambda: self._records.restore_ties(frame, self._rows.numbered(number)))
