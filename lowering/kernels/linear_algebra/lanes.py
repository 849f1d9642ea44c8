"""Moves matrices, rows or columns between their tensor and the lanes of vectors."""

from dataclasses import dataclass

from hloom.dialect import native
from hloom.dialect.native import Var
from hloom.lowering.kernels.linear_algebra.matrices import Matrix
from hloom.lowering.kernels.statements import Position, loop
from hloom.lowering.vectorize import shuffles
from hloom.lowering.vectorize.buffer import element_bytes


@dataclass(frozen=True)
class Transfer:
    """At `source`, each lane has `length` scalars in a row, which the next lane's follow.

    Attributes:
        held: The same, with the lanes of each scalar together.
        square: The side of the squares in which they are transposed.
        runs: How often this pattern repeats, at distances of `stride`.
    """

    source: Var
    held: Matrix
    length: int
    square: int
    runs: int = 1
    stride: int = 0

    def load(self) -> None:
        self._move(is_load=True)

    def store(self) -> None:
        self._move(is_load=False)

    def _move(self, is_load: bool) -> None:
        element, lanes, length = self.held.real.element, self.held.real.lanes or 1, self.length
        with loop(0, self.runs) as run:
            outer = self._at(self.source, run * self.stride)
            inner = self._at(self.held.real.pointer, run * (lanes * length))
            source, target = (outer, inner) if is_load else (inner, outer)
            rows, columns = (lanes, length) if is_load else (length, lanes)
            if min(rows, columns) == 1:
                native.memcpy(target, source, rows * columns * element_bytes(element))
            elif length < self.square:
                whole = native.load(source, native.vector_of(element, rows * columns))
                order = [i * columns + j for j in range(columns) for i in range(rows)]
                native.store(whole.shuffle(order), target)
            else:
                self._transpose(source, target, rows, columns)

    def _transpose(self, source: Var, target: Var, rows: int, columns: int) -> None:
        """The last square of a row or a column overlaps the one before it."""
        side = min(self.square, rows, columns)
        type_ = native.vector_of(self.held.real.element, side)
        across = -(-columns // side)
        with loop(0, -(-rows // side) * across) as number:
            i = (number // across * side).min(rows - side)
            j = (number % across * side).min(columns - side)
            source, target = self._at(source, i * columns + j), self._at(target, j * rows + i)
            loaded = [native.load(self._at(source, n * columns), type_) for n in range(side)]
            for n, x in enumerate(shuffles.transpose(loaded)):
                native.store(x, self._at(target, n * rows))

    def _at(self, pointer: Var, count: Position) -> Var:
        return native.offset(pointer, count, self.held.real.element)
