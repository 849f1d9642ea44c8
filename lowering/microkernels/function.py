"""The function that multiplies one register tile. A module has one copy, which its kernels call.

Strides and depth are arguments, so that the function depends on the tile and the types alone.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from hloom.dialect import native
from hloom.dialect.bindings import ir, llvm
from hloom.dialect.native import Var
from hloom.dialect.target import Target
from hloom.lowering.microkernels.accumulators import OuterProduct
from hloom.lowering.microkernels.table import Microkernel
from hloom.lowering.microkernels.tiles import RegisterTile

_PREFIX = "hloom.microkernel"


@dataclass(frozen=True)
class Operand:
    """Where an operand starts, and how many bytes it moves with each step and with each run.

    The left operand has a pointer for each row of the tile. The right one has one pointer, to its
    columns side by side.
    """

    pointers: Sequence[Var]
    step_bytes: int
    run_bytes: int = 0


@dataclass(frozen=True)
class Prefetch:
    """Memory to bring into L2 meanwhile, bit by bit, since the CPU drops most of a burst.

    It lies in rows of `row_bytes`, `stride` bytes apart. Starting `offset` bytes into the row at
    `pointer`, `lines` cache lines are fetched ahead of every `interval` steps.
    """

    pointer: Var
    offset: Var | int
    row_bytes: int
    stride: int
    lines: int
    interval: int


def multiply(
    kernel: Microkernel,
    tile: RegisterTile,
    target: Target,
    left: Operand,
    right: Operand,
    sums: Var,
    sums_row_bytes: int,
    steps: Var | int,
    runs: Var | int = 1,
    *,
    accumulate: Var | bool = False,
    prefetch: Prefetch | None = None,
    inline: bool = False,
) -> None:
    """Store the tile's sums over `runs` runs of `steps` steps at `sums`. Neither count is zero.

    With `accumulate` they are added, once they are complete, to what `sums` holds. `inline` saves
    the call and folds the strides, for the price of compiling the tile again.
    """
    name = f"{_PREFIX}.{kernel.name}.{tile.rows}x{tile.columns}{'.inline' * inline}"
    native.define_once(name, lambda: _define(name, kernel, tile, target, inline))
    ahead = prefetch or Prefetch(sums, 0, 0, 0, 0, 0)
    numbers = (
        *(steps, runs, left.step_bytes, left.run_bytes, right.step_bytes, right.run_bytes),
        *(sums_row_bytes, accumulate),
        *(ahead.offset, ahead.row_bytes, ahead.stride, ahead.lines, ahead.interval or steps),
    )
    integers = [
        x.resize(64) if isinstance(x, Var) else native.const(x, native.i64()) for x in numbers
    ]
    arguments = [*left.pointers, *right.pointers, sums, ahead.pointer, *integers]
    native.call(name, arguments)


def _define(
    name: str, kernel: Microkernel, tile: RegisterTile, target: Target, inline: bool
) -> None:
    types = [*[native.ptr()] * (tile.rows + 3), *[native.i64()] * 13]
    with (
        ir.Location.unknown(),
        native.function(name, types, always_inline=inline, no_inline=not inline) as parameters,
    ):
        *rows, right, sums, ahead = parameters[: tile.rows + 3]
        steps, runs, left_step, left_run, right_step, right_run, *rest = parameters[tile.rows + 3 :]
        sums_row, accumulate, ahead_offset, ahead_row, ahead_stride, lines, interval = rest
        body = OuterProduct(kernel, tile, target)

        def fetch(_: Var, row: Var, offset: Var) -> list[Var]:
            native.prefetch(native.offset(ahead, row + offset))
            offset += target.machine.line_bytes
            is_past = offset >= ahead_row
            return [
                native.select(is_past, row + ahead_stride, row),
                native.select(is_past, 0, offset),
            ]

        def run(number: Var, *carried: Var) -> list[Var]:
            def step(k: Var, *totals: Var) -> list[Var]:
                along = number * left_run + k * left_step
                panel = native.offset(right, number * right_run + k * right_step)
                return body.step(body.load_rows(rows, along), body.load_panel(panel), totals)

            def part(first: Var, row: Var, offset: Var, *totals: Var) -> list[Var]:
                fetched = native.for_(0, lines, 1, fetch, [row, offset])
                return [
                    *fetched,
                    *_at_least_once(first, (first + interval).min(steps), 1, step, totals),
                ]

            return _at_least_once(0, steps, interval, part, carried)

        start = [native.const(0, native.i64()), ahead_offset, *body.zeros()]
        totals = _at_least_once(0, runs, 1, run, start)[2:]
        body.store(totals, sums, sums_row, accumulate.ne(0))


def _at_least_once(
    start: Var | int, stop: Var, step: Var | int, body: native.Body, carries: Sequence[Var]
) -> list[Var]:
    """A loop that is known not to be empty, so that no path leads the registers round it."""
    llvm.intr_assume((stop > start).value, [], [])
    return native.for_(start, stop, step, body, carries)
