"""Loops over the rows of a sort, and along one."""

from collections.abc import Callable
from dataclasses import replace

from hloom.dialect import native
from hloom.dialect.indexing.index import Index
from hloom.dialect.native import Var
from hloom.lowering.kernels.frame import Frame
from hloom.lowering.vectorize import nest
from hloom.lowering.vectorize.buffer import Buffer
from hloom.lowering.vectorize.nest import Axis, Carries


def row_of(buffer: Buffer, number: Index) -> Buffer:
    """The slice of `buffer` at `number` in its first dimension."""
    pointer = buffer.address(number * buffer.strides[0])
    return replace(buffer, pointer=pointer, strides=buffer.strides[1:], size=buffer.strides[0])


def piece_of_task(frame: Frame, rows: int) -> tuple[Index, Var]:
    """The row and the piece of it that this task has, when tasks share all rows alike."""
    task, pieces = frame.task, frame.tasks // rows
    task = native.const(0, native.i64()) if task is None else task
    return Index.of(task // pieces, 0, rows - 1), task % pieces


def along(
    length: int,
    lanes: int,
    visit: Callable[..., Carries | None],
    share: tuple[Var, Var] | None = None,
    carries: Carries = (),
) -> list[Var]:
    """`visit(positions, *carries)` for each vector of a row, or for those numbered in `share`."""
    axis = Axis([0], [length], lanes, share=share)
    return nest.sweep([axis], lambda tile, *c: visit(tile.index([Index()])[0], *c), carries)
