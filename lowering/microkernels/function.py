"""The function that multiplies one register tile. A module has one copy, which its kernels call.

Strides and depth are arguments, so that the function depends on the tile and the types alone.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from hloom.dialect import native
from hloom.dialect.bindings import ir, llvm
from hloom.dialect.native import Var
from hloom.dialect.target import Target
from hloom.lowering import formulas
from hloom.lowering.microkernels.table import Microkernel
from hloom.lowering.microkernels.tiles import RegisterTile

_PREFIX = "hloom.microkernel"
_TOP_BITS = 0x80808080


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
        body = _Tile(kernel, tile, target)

        def fetch(_: Var, row: Var, offset: Var) -> list[Var]:
            llvm.Prefetch(native.offset(ahead, row + offset).value, 0, 2, 1)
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
                return body.step([native.offset(row, along) for row in rows], panel, totals)

            def part(first: Var, row: Var, offset: Var, *totals: Var) -> list[Var]:
                fetched = native.for_(0, lines, 1, fetch, [row, offset])
                return [
                    *fetched,
                    *_at_least_once(first, (first + interval).min(steps), 1, step, totals),
                ]

            return _at_least_once(0, steps, interval, part, carried)

        start = [native.const(0, native.i64()), ahead_offset, *body.zeros()]
        totals = body.without_bias(_at_least_once(0, runs, 1, run, start)[2:])
        places = body.places(sums, sums_row)

        def added() -> list[Var]:
            return [x + native.load(at, x.type) for x, at in zip(totals, places, strict=True)]

        results = native.if_(accumulate.ne(0), added, lambda: totals, [x.type for x in totals])
        for x, at in zip(results, places, strict=True):
            native.store(x, at)


def _at_least_once(
    start: Var | int, stop: Var, step: Var | int, body: native.Body, carries: Sequence[Var]
) -> list[Var]:
    """A loop that is known not to be empty, so that no path leads the registers round it."""
    llvm.intr_assume((stop > start).value, [], [])
    return native.for_(start, stop, step, body, carries)


class _Tile:
    """The vectors of a tile, row by row. A biased microkernel's extra row comes last."""

    def __init__(self, kernel: Microkernel, tile: RegisterTile, target: Target) -> None:
        self._kernel = kernel
        self._rows = tile.rows
        self._target = target
        self._lanes = lanes = min(tile.columns, target.lanes(kernel.accumulator.bytes))
        self._starts = [min(at, tile.columns - lanes) for at in range(0, tile.columns, lanes)]
        self._element = formulas.scalar_type(kernel.accumulator)

    def zeros(self) -> list[Var]:
        zero = native.const(0, native.vector_of(self._element, self._lanes))
        return [zero] * ((self._rows + self._kernel.is_biased) * len(self._starts))

    def step(self, rows: Sequence[Var], panel: Var, totals: Sequence[Var]) -> list[Var]:
        kernel, lanes = self._kernel, self._lanes
        lane = kernel.lane_type(kernel.right)
        vector = native.vector_of(lane, lanes)
        right = [native.load(native.offset(panel, at, lane), vector) for at in self._starts]
        if kernel.widens:
            right = [formulas.convert(y, kernel.right, kernel.accumulator) for y in right]
        results: list[Var] = []

        def add(x: Var) -> None:
            for y in right:
                results.append(kernel.multiply_add(x, y, totals[len(results)], self._target))

        for row in rows:
            x = native.splat(native.load(row, kernel.lane_type(kernel.left)), lanes)
            add(x ^ _TOP_BITS if kernel.is_biased else x)
        if kernel.is_biased:
            add(native.const(_TOP_BITS, vector))
        return results

    def without_bias(self, totals: Sequence[Var]) -> list[Var]:
        if not self._kernel.is_biased:
            return list(totals)
        count = len(self._starts)
        return [x - totals[n % count - count] for n, x in enumerate(totals[:-count])]

    def places(self, sums: Var, row_bytes: Var) -> list[Var]:
        rows = [native.offset(sums, row_bytes * r) for r in range(self._rows)]
        return [native.offset(row, at, self._element) for row in rows for at in self._starts]
