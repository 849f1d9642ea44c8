"""A bottom-up merge sort, for any comparator.

The comparator only ever chooses between two runs that both have elements left. So whatever it
answers, the result is a permutation, and the same one on any number of threads.
"""

from collections.abc import Sequence
from functools import partial

from hloom.dialect import graph, native
from hloom.dialect.indexing.index import Index
from hloom.dialect.native import Var
from hloom.lowering.kernels.kernel import Frame, Kernel
from hloom.lowering.kernels.sort.rows import Rows, along, part, row_of
from hloom.lowering.vectorize import nest
from hloom.lowering.vectorize.buffer import Buffer
from hloom.lowering.vectorize.evaluator import Evaluator

_LANES = 8


def build(kernel: Kernel) -> None:
    sort = _MergeSort(kernel)
    if sort.rows.are_shared_by(kernel.threads, sort.rows.count):
        sort.share_each_row()
    else:
        kernel.phase(sort.tasks, sort.whole_rows)


class _MergeSort:
    """Moves columns: the operands that the comparator reads, then positions if there are others.

    A column has two halves, which the levels read and write in turn.
    """

    def __init__(self, kernel: Kernel) -> None:
        self._kernel = kernel
        self._comparator = graph.body(kernel.fusion.anchor)
        self.rows = rows = Rows(kernel.fusion.anchor)
        self.tasks = min(kernel.tasks, rows.count)
        arguments = list(self._comparator.arguments)
        self._compared = [
            n
            for n in range(len(rows.operands))
            if not all(map(graph.is_unused, arguments[2 * n : 2 * n + 2]))
        ]
        self._types = [rows.operands[n].type.element_type for n in self._compared]
        self._types += [rows.position_type] * (len(self._compared) < len(rows.operands))
        self._levels = (rows.length - 1).bit_length()
        # A merge loads the element after a run that is used up.
        self._half = rows.length + 1

    def whole_rows(self, frame: Frame) -> None:
        columns = [frame.allocate(type_, [2, self._half]) for type_ in self._types]

        def sort(number: Index) -> None:
            row = self.rows.numbered(number)
            self._load(frame, columns, row, None)
            self._merge(frame, columns, range(self._levels), 0, self.rows.length)
            self._store(frame, columns, row, None)

        nest.loop(*part(self.rows.count, self.tasks, frame.task), (0, self.rows.count), sort)

    def share_each_row(self) -> None:
        """Tasks sort a piece each, and each further level is a phase with half the tasks."""
        rows, kernel = self.rows, self._kernel
        shared = [kernel.allocate(type_, [rows.count, 2, self._half]) for type_ in self._types]
        local = max(3, self._levels - (-(-kernel.tasks // rows.count) - 1).bit_length())

        def phase(levels: range, size: int, frame: Frame) -> None:
            pieces = -(-rows.length // size)
            task = native.const(0, native.i64()) if frame.task is None else frame.task
            number, start = Index.of(task // pieces, 0, rows.count - 1), task % pieces * size
            columns = [row_of(column.buffer(frame), number) for column in shared]
            vectors = start // _LANES, (start + size) // _LANES
            if not levels:
                self._store(frame, columns, rows.numbered(number), vectors)
                return
            if levels.start == 0:
                self._load(frame, columns, rows.numbered(number), vectors)
            self._merge(frame, columns, levels, start, (start + size).min(rows.length))

        phases = [(range(local), 1 << local)]
        phases += [(range(n, n + 1), 2 << n) for n in range(local, self._levels)]
        for levels, size in [*phases, (range(0), 1 << local)]:
            kernel.phase(rows.count * -(-rows.length // size), partial(phase, levels, size))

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

        along(self.rows.length, _LANES, visit, share)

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

        along(self.rows.length, _LANES, visit, share)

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
