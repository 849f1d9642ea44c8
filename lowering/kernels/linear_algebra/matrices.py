"""Matrices in memory, and views of them. A vector is a matrix of one column."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import TypeAlias

from hloom.dialect import native
from hloom.dialect.bindings import Type
from hloom.dialect.native import Var
from hloom.lowering.kernels.linear_algebra.numbers import Number, in_lanes
from hloom.lowering.kernels.statements import Position, Variable, loop, when

Place: TypeAlias = Position | tuple[Position, Position]


@dataclass(frozen=True)
class Reals:
    """A matrix of floats or integers. Each has `lanes` next to each other; strides count those."""

    pointer: Var
    element: Type
    lanes: int | None
    shape: tuple[int, int]
    strides: tuple[int, int]

    def __len__(self) -> int:
        return self.shape[0]

    def address(self, place: Place) -> Var:
        pointer = self.pointer
        for i, stride in zip(place if isinstance(place, tuple) else [place], self.strides):  # noqa: B905
            pointer = native.offset(pointer, i * stride, self.element)
        return pointer

    def __getitem__(self, place: Place) -> Var:
        return native.load(self.address(place), native.vector_of(self.element, self.lanes))

    def __setitem__(self, place: Place, x: Var | float) -> None:
        type_ = native.vector_of(self.element, self.lanes)
        native.store(x if isinstance(x, Var) else native.const(x, type_), self.address(place))

    def set(self, place: Place, x: Var | float, where: Var) -> None:
        self[place] = native.select(where, x, self[place])

    def transposed(self) -> "Reals":
        return replace(self, shape=self.shape[::-1], strides=self.strides[::-1])

    def upside_down(self) -> "Reals":
        down, across = self.strides
        return replace(self, pointer=self.address(len(self) - 1), strides=(-down, across))

    def columns(self, first: Position, count: int) -> "Reals":
        return replace(self, pointer=self.address((0, first)), shape=(len(self), count))


@dataclass(frozen=True)
class Matrix:
    """A matrix of numbers. One that `is_conjugated` is only read."""

    parts: tuple[Reals, ...]
    is_conjugated: bool = False

    @staticmethod
    def at(
        pointer: Var, element: Type, parts: int, shape: Sequence[int], lanes: int | None
    ) -> "Matrix":
        """In Fortran's order, with the parts of a number next to each other."""
        (rows, columns, *_), width = (*shape, 1, 1), lanes or 1
        strides = (parts * width, parts * width * rows)
        starts = (native.offset(pointer, part * width, element) for part in range(parts))
        return Matrix(tuple(Reals(x, element, lanes, (rows, columns), strides) for x in starts))

    @property
    def real(self) -> Reals:
        return self.parts[0]

    @property
    def shape(self) -> tuple[int, int]:
        return self.real.shape

    def __len__(self) -> int:
        return self.shape[0]

    def __getitem__(self, place: Place) -> Number:
        number = Number(tuple(part[place] for part in self.parts))
        return number.conjugate() if self.is_conjugated else number

    def __setitem__(self, place: Place, x: Number | Var | float) -> None:
        given = x.parts if isinstance(x, Number) else (x, 0)
        for part, new in zip(self.parts, given, strict=False):
            part[place] = new

    def viewed(self, view: Callable[[Reals], Reals]) -> "Matrix":
        return replace(self, parts=tuple(map(view, self.parts)))

    def transposed(self) -> "Matrix":
        return self.viewed(Reals.transposed)

    def conjugated(self) -> "Matrix":
        return replace(self, is_conjugated=not self.is_conjugated)

    def upside_down(self) -> "Matrix":
        return self.viewed(Reals.upside_down)

    def reversed(self) -> "Matrix":
        """With rows and columns in reverse, which makes an upper triangle a lower one."""
        return self.upside_down().transposed().upside_down().transposed()

    def column(self, j: Position) -> "Matrix":
        return self.viewed(lambda part: part.columns(j, 1))


def swap_rows(matrices: Sequence[Reals], i: Position, k: Position, mask: Var) -> None:
    for a in matrices:
        with loop(0, a.shape[1]) as j:
            first, second = a[i, j], a[k, j]
            a[i, j], a[k, j] = (
                native.select(mask, second, first),
                native.select(mask, first, second),
            )


def bring_up_greatest(matrices: Sequence[Reals], k: Var, key: Callable[[Var], Var]) -> Var:
    """Swap row `k` with the first from there on whose key is greatest, and return its number."""
    first, end = key(k), len(matrices[0])
    greatest, chosen = Variable(first), Variable(in_lanes(k, first))
    with loop(k + 1, end) as i:
        candidate = key(i)
        is_greater = candidate > greatest.get()
        greatest.set(candidate, is_greater)
        chosen.set(in_lanes(i, first), is_greater)
    with loop(k + 1, end) as i:
        is_chosen = chosen.get().eq(in_lanes(i, first))
        with when(is_chosen):
            swap_rows(matrices, i, k, is_chosen)
    return chosen.get()


def note_failure(status: Matrix, has_failed: Var, step: Position) -> None:
    """LAPACK's status is the first step that fails, counted from 1."""
    is_first = has_failed & status.real[0].eq(0)
    status.real.set(0, in_lanes(step + 1, has_failed), is_first)
