"""LAPACK's routines for small matrices, as generated loops.

Each lane of a vector has a matrix of its own, or a column of its own. So an algorithm is written
as for scalars, with masks for its branches, and no lane's result depends on another's. A last
group of lanes that would not be full overlaps the one before it.
"""

import math
from collections.abc import Sequence

from hloom.dialect import graph, native
from hloom.dialect.native import Var
from hloom.lowering.kernels.emitters import emit
from hloom.lowering.kernels.frame import Frame, Kernel
from hloom.lowering.kernels.linear_algebra import eigen, elimination, householder, triangular
from hloom.lowering.kernels.linear_algebra.lanes import Transfer
from hloom.lowering.kernels.linear_algebra.matrices import Matrix
from hloom.lowering.kernels.statements import loop, promote_variables, when
from hloom.lowering.schedule.linear_algebra import WORK, Generated, sides
from hloom.lowering.vectorize.buffer import Buffer, Layout
from hloom.transforms.lapack import Array, Call


@emit.register
def _generated(schedule: Generated, kernel: Kernel) -> None:
    with kernel.phase() as frame:
        routine = _Routine(schedule, frame)
        with loop(*frame.share(schedule.items)) as item:
            if not schedule.across_columns:
                routine.on_matrices(item)
            elif routine.call.family == "potrf":
                routine.on_panels(item)
            else:
                routine.on_columns(item)
    promote_variables()


class _Routine:
    def __init__(self, schedule: Generated, frame: Frame) -> None:
        self._schedule, self._frame, anchor = schedule, frame, frame.fusion.anchor
        self.call, self._batch = Call.of(anchor), graph.shape(anchor.operands[0])[0]
        self._inputs = [frame.sources[x] for x in anchor.operands]
        self._outputs = dict(zip(self.call.results, frame.outputs, strict=True))

    def on_matrices(self, group: Var) -> None:
        lanes, arrays = self._schedule.lanes, self.call.visible
        first = (group * lanes).min(self._batch - lanes)
        held = [self._loaded(array, first, lanes) for array in arrays]
        self._run(held)
        for array, matrix in zip(arrays, held, strict=True):
            self._store(array, first, matrix)

    def on_columns(self, item: Var) -> None:
        """A group of the right-hand sides of one system."""
        (b, is_by_rows, count), lanes = sides(self.call), self._schedule.lanes
        groups = -(-count // lanes)
        number, first = item // groups, (item % groups * lanes).min(count - lanes)
        x = self._scratch(b, [b.shape[is_by_rows]], lanes)
        self._columns(self._input(b, number), first, x).load()
        arrays = self.call.visible
        solution = x.transposed() if is_by_rows else x
        held = [solution if array is b else self._loaded(array, number, 1) for array in arrays]
        self._run(held)
        self._columns(self._output(b, number), first, x).store()
        with when(first.eq(0)):
            for array, matrix in zip(arrays, held, strict=True):
                if array is not b:
                    self._store(array, number, matrix)

    def on_panels(self, number: Var) -> None:
        """The Cholesky factor of one matrix, a group of its columns after another."""
        (a, is_by_rows, n), lanes = sides(self.call), self._schedule.lanes
        info = self.call.results[1]
        status, x = self._loaded(info, number, 1), self._scratch(a, [n], lanes)
        factor = _matrix(self._output(a, number), a, a.shape, 1)
        u, saved = factor.transposed() if is_by_rows else factor, self._work(a, lanes)
        with loop(0, -(-n // lanes)) as panel:
            first = (panel * lanes).min(n - lanes)
            self._columns(self._input(a, number), first, x).load()
            triangular.cholesky_panel(u, x, first, saved, status, self._schedule.height)
            self._columns(self._output(a, number), first, x).store()
        self._store(info, number, status)

    def _run(self, held: Sequence[Matrix]) -> None:
        call = self.call
        match call.family, held:
            case "getrf", _:
                elimination.lu(*held)
            case "gtsv", _:
                elimination.tridiagonal_solve(*held)
            case "geqrf", _:
                householder.qr(*held)
            case "orgqr", _:
                householder.multiply_reflections(*held)
            case "potrf", (a, status):
                triangular.cholesky(a if call.is_lower else a.transposed(), status)
            case "syevd", (a, values, status):
                work = self._work(call.operands[0], self._schedule.lanes)
                eigen.eigh(a, values, status, work, call.is_lower, call.has_classic_rotations)
            case "trsm", (a, b):
                # x a = b is a' x' = b'.
                transpose, is_left = call.letter("trans_x", "NTC"), call.letter("side", "LR") == "L"
                is_transposed = (transpose != "N") == is_left
                a = a.conjugated() if transpose == "C" else a
                triangular.solve(
                    a.transposed() if is_transposed else a,
                    b if is_left else b.transposed(),
                    call.is_lower != is_transposed,
                    call.letter("diag", "NU") == "U",
                    self._schedule.height,
                )

    def _loaded(self, array: Array, first: Var, lanes: int) -> Matrix:
        """The array of each of `lanes` matrices. A status starts as zero."""
        if array.result is None and lanes == 1:
            return _matrix(self._input(array, first), array, array.shape, 1)
        held = self._scratch(array, array.shape, lanes)
        if array.operand is not None:
            self._whole(self._input(array, first), held).load()
        elif not array.shape:
            held[0] = 0
        return held

    def _store(self, array: Array, first: Var, held: Matrix) -> None:
        if array.result is not None:
            self._whole(self._output(array, first), held).store()

    def _whole(self, start: Var, held: Matrix) -> Transfer:
        return Transfer(start, held, math.prod(held.shape) * len(held.parts), self._schedule.square)

    def _columns(self, matrix: Var, first: Var, x: Matrix) -> Transfer:
        (array, is_by_rows, _), parts = sides(self.call), len(x.parts)
        whole = _matrix(matrix, array, array.shape, 1).real
        if not is_by_rows:
            return self._whole(whole.address((0, first)), x)
        square, stride = self._schedule.square, whole.strides[1]
        return Transfer(whole.address(first), x, parts, square, len(x), stride)

    def _input(self, array: Array, number: Var) -> Var:
        assert array.operand is not None
        buffer = self._inputs[array.operand]
        assert isinstance(buffer, Buffer)
        return native.offset(buffer.pointer, number * array.bytes)

    def _output(self, array: Array, number: Var) -> Var:
        assert array.result is not None
        return native.offset(self._outputs[array.result].pointer, number * array.bytes)

    def _work(self, like: Array, lanes: int) -> Matrix:
        return self._scratch(like, self._schedule.work, lanes, WORK)

    def _scratch(self, array: Array, shape: Sequence[int], lanes: int, name: str = "") -> Matrix:
        layout = Layout.of(native.int_type(8), [*shape, lanes, array.dtype.bytes])
        return _matrix(self._frame.scratch(name or array.name, layout).pointer, array, shape, lanes)


def _matrix(pointer: Var, array: Array, shape: Sequence[int], lanes: int) -> Matrix:
    parts = 1 + array.dtype.is_complex
    return Matrix.at(pointer, array.dtype.part.mlir, parts, shape, lanes if lanes > 1 else None)
