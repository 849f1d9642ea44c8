"""A bottom-up merge sort, for any comparator.

The comparator only ever chooses between two runs that both have elements left. So whatever it
answers, the result is a permutation, and the same one on any number of threads.
"""

from collections.abc import Sequence
from functools import partial

from hloom.dialect import graph, native
from hloom.dialect.indexing.index import Index
from hloom.dialect.native import Var
from hloom.lowering.anchors import sort
from hloom.lowering.kernels.emitters import emit
from hloom.lowering.kernels.frame import Frame, Kernel
from hloom.lowering.kernels.sort.rows import along, piece_of_task, row_of
from hloom.lowering.schedule.sort import MergeSort
from hloom.lowering.vectorize import nest
from hloom.lowering.vectorize.buffer import Buffer
from hloom.lowering.vectorize.evaluator import Evaluator


@emit.register
def _merge_sort(schedule: MergeSort, kernel: Kernel) -> None:
    merger = _Merger(sort.Rows(kernel.fusion.anchor), schedule.step)
    if not schedule.local:
        with kernel.phase() as frame:
            frame.each(merger.rows.count, partial(merger.whole_row, frame))
        return
    for levels, size in schedule.phases(merger.rows.length):
        with kernel.phase() as frame:
            merger.piece(frame, levels, size)


class _Merger:
    """Moves columns: the operands that the comparator reads, then positions if there are others.

    A column has two halves, which the levels read and write in turn.
    """

    def __init__(self, rows: sort.Rows, step: int) -> None:
        self.rows, self._step = rows, step
        self._comparator = graph.body(rows.op)
        self._compared, self._types = sort.compared(rows), sort.columns(rows)
        self._levels = (rows.length - 1).bit_length()
        self._half = rows.length + 1

    def whole_row(self, frame: Frame, number: Index) -> None:
        row = self.rows.numbered(number)
        columns = frame.scratch_tensors("columns", self._types, [2, self._half])
        self._load(frame, columns, row, None)
        self._merge(frame, columns, range(self._levels), 0, self.rows.length)
        self._store(frame, columns, row, None)

    def piece(self, frame: Frame, levels: range, size: int) -> None:
        """Merge `levels` within this task's piece of a row; with none, store it."""
        rows = self.rows
        number, piece = piece_of_task(frame, rows.count)
        shared = frame.scratch_tensors("columns", self._types, [rows.count, 2, self._half])
        columns, start = [row_of(column, number) for column in shared], piece * size
        vectors = start // self._step, (start + size) // self._step
        if not levels:
            self._store(frame, columns, rows.numbered(number), vectors)
            return
        if levels.start == 0:
            self._load(frame, columns, rows.numbered(number), vectors)
        self._merge(frame, columns, levels, start, (start + size).min(rows.length))

    def _load(
        self,
        frame: Frame,
        columns: Sequence[Buffer],
        row: Sequence[Index],
        share: tuple[Var, Var] | None,
    ) -> None:
        def visit(position: Index) -> None:
            evaluator, at = Evaluator(frame.sources), self.rows.at(row, position)
            values = [evaluator.read(self.rows.operands[n], at) for n in self._compared]
            values.append(position.build(self.rows.position_type.width))
            for column, x in zip(columns, values, strict=False):
                column.store(position, x)

        along(self.rows.length, self._step, visit, share)

    def _store(
        self,
        frame: Frame,
        columns: Sequence[Buffer],
        row: Sequence[Index],
        share: tuple[Var, Var] | None,
    ) -> None:
        def visit(position: Index) -> None:
            evaluator = Evaluator(frame.sources)
            values = [column.load(position + self._levels % 2 * self._half) for column in columns]
            for n, output in enumerate(frame.outputs):
                if n in self._compared:
                    x = values[self._compared.index(n)]
                else:
                    source = self.rows.at(row, self.rows.position(values[-1]))
                    x = evaluator.read(self.rows.operands[n], source)
                output.write(self.rows.at(row, position), x)

        along(self.rows.length, self._step, visit, share)

    def _merge(
        self,
        frame: Frame,
        columns: Sequence[Buffer],
        levels: range,
        start: nest.Bound,
        stop: nest.Bound,
    ) -> None:
        def at(x: Var) -> Index:
            return Index.of(x, 0, 2 * self._half - 1)

        def level(number: Var) -> None:
            width, source = number.like(1) << number, (number & 1) * self._half
            destination = self._half - source

            def pair(low: Var) -> None:
                middle, high = (low + width).min(stop), (low + width * 2).min(stop)
                left_end, right_end = source + middle, source + high

                def step(k: Var, i: Var, j: Var) -> list[Var]:
                    lefts, rights = ([column.load(at(x)) for column in columns] for x in (i, j))
                    precedes = self._precedes(frame, rights, lefts)
                    is_right = (j < right_end) & ((i >= left_end) | precedes)
                    for column, left, right in zip(columns, lefts, rights, strict=True):
                        column.store(at(k), _pick(is_right, right, left))
                    advance = is_right.resize(64, signed=False)
                    return [i + 1 - advance, j + advance]

                heads = [source + low, left_end]
                native.for_(destination + low, destination + high, 1, step, heads)

            native.for_(start, stop, width * 2, pair)

        native.for_(levels.start, levels.stop, 1, level)

    def _precedes(self, frame: Frame, lhs: Sequence[Var], rhs: Sequence[Var]) -> Var:
        arguments = [native.const(0, x.type) for x in self._comparator.arguments]
        for column, n in enumerate(self._compared):
            arguments[2 * n : 2 * n + 2] = lhs[column], rhs[column]
        return Evaluator(frame.sources).call(self._comparator, arguments)[0]


def _pick(condition: Var, on_true: Var, on_false: Var) -> Var:
    """A select that cannot become a branch, which would be mispredicted half of the time."""
    a, b = on_true.to_bits(), on_false.to_bits()
    return (b ^ ((a ^ b) & condition.resize(a.bits))).bitcast(on_true.element)
