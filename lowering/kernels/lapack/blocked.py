"""Factorisations and solves of large matrices, with their blocks of columns shared among threads.

In each round every block takes the effect of the panel that the round before has factored. The
next panel comes first, and is factored while the others are still being updated. The blocks depend
on the shape alone, so the number of threads changes no bit.
"""

from hloom.dialect import graph, native
from hloom.dialect.native import Var
from hloom.lowering.kernels.emitters import emit
from hloom.lowering.kernels.frame import Frame, Kernel
from hloom.lowering.kernels.lapack.library import Library, part
from hloom.lowering.kernels.statements import Position, loop, when
from hloom.lowering.schedule.lapack import TRIANGLES, WORK, Blocked
from hloom.lowering.schedule.record import ROUND
from hloom.lowering.vectorize.buffer import Layout
from hloom.transforms.lapack import Call


@emit.register
def _blocked(schedule: Blocked, kernel: Kernel) -> None:
    anchor = kernel.fusion.anchor
    call, batch = Call.of(anchor), graph.shape(anchor.operands[0])[0]
    with kernel.phase() as frame:
        _start(frame, call, batch)
    with kernel.phase() as frame:
        library, info = Library(frame, call.dtype), native.alloca(4)
        zero = native.const(0, native.i64())
        round_ = native.load(_piece(frame, ROUND), zero.type) if schedule.rounds > 1 else zero

        def visit(item: Var) -> None:
            number = (item // batch + round_) % schedule.blocks
            block = _Block(schedule, frame, call, library, info, item % batch, number, round_)
            getattr(block, call.family)()

        first = 0 if frame.task is None else frame.task
        native.for_(first, batch * schedule.blocks, frame.tasks, visit)


def _piece(frame: Frame, name: str) -> Var:
    return frame.scratch(name, Layout.of(native.int_type(8), [1])).pointer


def _start(frame: Frame, call: Call, batch: int) -> None:
    """The first result starts as its operand, or as the identity that reflections will turn."""
    array, library = call.results[0], Library(frame, call.dtype)
    assert array.operand is not None
    (m, n), size = array.shape, call.dtype.bytes
    with loop(*frame.share(batch * n)) as number:
        matrix, j = number // n, number % n
        target = native.offset(part(frame.outputs[0], array, matrix), j * (m * size))
        if call.family == "orgqr":
            library.call("laset", "A", j, 1, 0.0, 0.0, target, m)
            library.call("laset", "A", m - j, 1, 0.0, 1.0, native.offset(target, j * size), m)
        else:
            source = part(frame.sources[frame.fusion.anchor.operands[array.operand]], array, matrix)
            native.memcpy(target, native.offset(source, j * (m * size)), m * size)


class _Block:
    """One block of one matrix in one round. The public methods are named after their routines.

    The block has the columns from `_first` on, and the panel those from `_panel` on.
    """

    def __init__(
        self,
        schedule: Blocked,
        frame: Frame,
        call: Call,
        library: Library,
        info: Var,
        matrix: Var,
        number: Var,
        round_: Var,
    ) -> None:
        self._schedule, self._frame, self._call, self._run = schedule, frame, call, library.call
        self._info, self._matrix, self._number, self._round = info, matrix, number, round_
        self._m, self._n = call.results[0].shape
        self._first, self._panel = number * schedule.width, (round_ - 1) * schedule.width
        self._columns = (self._n - self._first).min(schedule.width)
        self._panel_columns = (min(self._m, self._n) - self._panel).min(schedule.width)
        self._is_updated = (round_ > 0) & (number >= round_)
        self._is_factored = number.eq(round_) & (round_ < schedule.rounds - 1)

    def potrf(self) -> None:
        """The upper factor is the mirror image of the lower, with blocks of rows."""
        n, first, panel, count = self._n, self._first, self._panel, self._columns
        is_lower, end, depth = self._call.is_lower, first + count, self._schedule.width
        uplo, rest = "L" if is_lower else "U", n - end
        shape = (rest, count) if is_lower else (count, rest)

        def at(i: Var, j: Var) -> tuple[Var, int]:
            return self._at(i, j) if is_lower else self._at(j, i)

        corner, below, left = at(first, first), at(end, first), at(first, panel)
        with when(self._is_updated):
            name, forms = "herk" if self._call.dtype.is_complex else "syrk", "NC"
            forms = forms if is_lower else forms[::-1]
            self._run(name, uplo, forms[0], count, depth, -1.0, *left, 1.0, *corner)
            factors = (*at(end, panel), *left) if is_lower else (*left, *at(end, panel))
            self._run("gemm", *forms, *shape, depth, -1.0, *factors, 1.0, *below)
        with when(self._is_factored):
            self._run("potrf", uplo, count, *corner, self._info)
            self._note_status(1)
            self._run("trsm", "R" if is_lower else "L", uplo, *"CN", *shape, 1.0, *corner, *below)

    def getrf(self) -> None:
        m, first, panel, count = self._m, self._first, self._panel, self._columns
        depth, pivots, i32 = self._panel_columns, self._result(1), native.int_type(32)
        end = panel + depth
        with when((self._round > 0) & first.ne(panel)):
            self._run("laswp", count, *self._at(0, first), panel + 1, end, pivots, 1)
        with when(self._is_updated):
            top = self._at(panel, first)
            self._run("trsm", *"LLNU", depth, count, 1.0, *self._at(panel, panel), *top)
            left, below = self._at(end, panel), self._at(end, first)
            self._run("gemm", *"NN", m - end, count, depth, -1.0, *left, *top, 1.0, *below)
        with when(self._is_factored):
            own = native.offset(pivots, first, i32)
            self._run("getrf", m - first, count, *self._at(first, first), own, self._info)
            self._note_status(2)
            with loop(0, count.min(m - first)) as i:
                pivot = native.offset(own, i, i32)
                native.store(native.load(pivot, i32) + first.resize(32), pivot)

    def geqrf(self) -> None:
        first, panel, size = self._first, self._panel, self._call.dtype.bytes
        with when(self._is_updated):
            form = "C" if self._call.dtype.is_complex else "T"
            self._reflect(form, self._at(panel, panel), self._round - 1, self._panel_columns)
        with when(self._is_factored):
            rows, count = self._m - first, self._columns
            (triangle, width), depth = self._triangle(self._number), count.min(rows)
            arrays = *self._at(first, first), triangle, width, _piece(self._frame, WORK)
            self._run("geqrt", rows, count, depth, *arrays, self._info)
            taus = native.offset(self._result(1), first * size)
            self._run("copy", depth, triangle, width + 1, taus, 1)

    def orgqr(self) -> None:
        """The first round finds the triangles, and the others apply the panels, last first."""
        (reflectors,), width, size = self._call.shapes[1], self._schedule.width, self._size

        def panel(number: Var) -> tuple[tuple[Var, int], Var]:
            corner = native.offset(self._operand(0), number * (width * (self._m + 1) * size))
            return (corner, self._m), (reflectors - number * width).min(width)

        with when(self._round.eq(0) & (self._first < reflectors)):
            (vectors, depth), rows = panel(self._number), self._m - self._first
            taus = native.offset(self._operand(1), self._first * size)
            self._run("larft", *"FC", rows, depth, *vectors, taus, *self._triangle(self._number))
        number = self._schedule.rounds - 1 - self._round
        with when((self._round > 0) & (self._number >= number)):
            vectors, depth = panel(number)
            self._reflect("N", vectors, number, depth)

    def trsm(self) -> None:
        flags, order = self._call.arguments[:4], self._call.shapes[0][0]
        shape: tuple[Position, Position]
        if self._call.letter("side", "LR") == "L":
            shape, b = (self._m, self._columns), self._at(0, self._first)
        else:
            rows = (self._m - self._first).min(self._schedule.width)
            shape, b = (rows, self._n), self._at(self._first, 0)
        self._run("trsm", *map(str, flags), *shape, 1.0, self._operand(0), order, *b)

    def _reflect(self, form: str, vectors: tuple[Var, int], number: Var, depth: Var) -> None:
        top = number * self._schedule.width
        sizes, work = (self._m - top, self._columns, depth), _piece(self._frame, WORK)
        arrays = *vectors, *self._triangle(number), *self._at(top, self._first)
        self._run("larfb", "L", form, *"FC", *sizes, *arrays, work, self._schedule.width)

    def _note_status(self, result: int) -> None:
        """The first step that fails, counted over all panels."""
        i32, place = native.int_type(32), self._result(result)
        own = native.load(self._info, i32)
        before = native.select(self._round.eq(0), 0, native.load(place, i32))
        is_first = before.eq(0) & own.ne(0)
        native.store(native.select(is_first, own + self._first.resize(32), before), place)

    @property
    def _size(self) -> int:
        return self._call.dtype.bytes

    def _at(self, i: Position, j: Position) -> tuple[Var, int]:
        """An element of the first result, and the distance between its columns."""
        return native.offset(self._result(0), (i + j * self._m) * self._size), self._m

    def _triangle(self, number: Var) -> tuple[Var, int]:
        """The factor that joins the reflections of a panel."""
        width, place = self._schedule.width, self._matrix * self._schedule.blocks + number
        return native.offset(_piece(self._frame, TRIANGLES), place * width**2 * self._size), width

    def _operand(self, n: int) -> Var:
        source = self._frame.sources[self._frame.fusion.anchor.operands[n]]
        return part(source, self._call.operands[n], self._matrix)

    def _result(self, n: int) -> Var:
        return part(self._frame.outputs[n], self._call.results[n], self._matrix)
