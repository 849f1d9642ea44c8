"""The loops over `work`. A module has one copy of each, which all its kernels call.

`work` is a sequence of vectors, its rows. Point `p` of the signals is rows `2p` and `2p + 1`.
Counts and tables are arguments, so no code depends on the length of a transform.
"""

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from hloom.dialect import constants, native
from hloom.dialect.bindings import Type, ir
from hloom.dialect.constants import Array
from hloom.dialect.dtypes import DType
from hloom.dialect.native import Var
from hloom.lowering.kernels.fft.butterfly import Point, product, transform
from hloom.lowering.vectorize import shuffles


@dataclass(frozen=True)
class Routines:
    dtype: DType
    lanes: int

    @property
    def vector(self) -> Type:
        return native.vector_of(self.dtype.mlir, self.lanes)

    def row(self, work: Var, number: Var | int) -> Var:
        return native.offset(work, number, self.vector)

    def factors(self, numbers: Array) -> Var:
        """The address of a table of complex numbers."""
        return _table(np.stack([numbers.real, numbers.imag], -1).astype(self.dtype.numpy))

    def rows(self, numbers: Array) -> Var:
        """The address of a table of the numbers of rows."""
        return _table((numbers * self.lanes * self.dtype.bytes).astype(np.int32))

    def call(self, name: str, body: Callable[..., object], *arguments: Var | int) -> None:
        """Call the function of this `name`, which `body` builds if the module lacks it."""
        values = [x if isinstance(x, Var) else native.const(x, native.i64()) for x in arguments]
        symbol = f"hloom.fft.{name}.{self.lanes}x{self.dtype}"

        def define() -> None:
            types = [x.type for x in values]
            with ir.Location.unknown(), native.function(symbol, types, no_inline=True) as given:
                body(*given)

        native.define_once(symbol, define)
        native.call(symbol, values)

    def butterflies(
        self, work: Var, radix: int, stride: int, blocks: int, twiddles: Array, undoes: bool = False
    ) -> None:
        """One pass in place, decimating in frequency; or its inverse, less the division.

        Each block of `radix * stride` points becomes `radix` blocks, whose transforms are the
        frequencies of each remainder. `twiddles` has a row for each butterfly of a block.
        """

        def turned(points: Sequence[Point], table: Var) -> list[Point]:
            rest = enumerate(points[1:])
            return [points[0], *(product(z, *self._factor(table, n)) for n, z in rest)]

        def body(work: Var, stride: Var, blocks: Var, twiddles: Var) -> None:
            steps = [stride * (2 * n) for n in range(radix + 1)]

            def butterfly(block: Var, j: Var) -> None:
                first = self.row(block, j * 2)
                places = [self.row(first, step) for step in steps[:radix]]
                table = native.offset(twiddles, j * (2 * radix - 2), self.dtype.mlir)
                x = list(map(self._load, places))
                if undoes:
                    y = transform(turned([z.swapped() for z in x], table))
                    self._store([z.swapped() for z in y], places)
                else:
                    self._store(turned(transform(x), table), places)

            def block(number: Var) -> None:
                start = self.row(work, number * steps[radix])
                native.for_(0, stride, 1, lambda j: butterfly(start, j))

            native.for_(0, blocks, 1, block)

        name = f"{'undo' if undoes else 'pass'}{radix}"
        self.call(name, body, work, stride, blocks, self.factors(twiddles))

    def last_butterflies(self, work: Var, radix: int, blocks: int, gains: Var | None) -> None:
        """The pass whose stride is 1. With `gains`, it multiplies by them and is then undone."""

        def body(work: Var, blocks: Var, gains: Var | None = None) -> None:
            def butterfly(number: Var) -> None:
                first = self.row(work, number * (2 * radix))
                places = [self.row(first, 2 * n) for n in range(radix)]
                y = transform(list(map(self._load, places)))
                if gains is not None:
                    table = native.offset(gains, number * (2 * radix), self.dtype.mlir)
                    y = [product(z, *self._factor(table, n)) for n, z in enumerate(y)]
                    y = [z.swapped() for z in transform([z.swapped() for z in y])]
                self._store(y, places)

            native.for_(0, blocks, 1, butterfly)

        if gains is None:
            self.call(f"last{radix}", body, work, blocks)
        else:
            self.call(f"filter{radix}", body, work, blocks, gains)

    def multiply(self, work: Var, factors: Array) -> None:
        """Multiply the first points by `factors`."""

        def body(work: Var, count: Var, table: Var) -> None:
            def point(number: Var) -> None:
                place, factor = self.row(work, number * 2), self._factor(table, number)
                self._store([product(self._load(place), *factor)], [place])

            native.for_(0, count, 1, point)

        self.call("multiply", body, work, len(factors), self.factors(factors))

    def untangle(self, work: Var, rows: Array, twiddles: Array) -> None:
        """From the spectrum of `even + i * odd` to that of the interleaved samples, or back.

        `rows` says where each frequency is. Both ends of the spectrum are made from both ends.
        """

        def body(work: Var, count: Var, last: Var, rows: Var, twiddles: Var) -> None:
            def pair(k: Var) -> None:
                places = [self._listed(work, rows, k), self._listed(work, rows, last - k)]
                z, mirror = map(self._load, places)
                odd = Point(z.re - mirror.re, z.im + mirror.im)
                odd = product(odd, *self._factor(twiddles, k))
                even = Point((z.re + mirror.re) * 0.5, (z.im - mirror.im) * 0.5)
                self._store([even.plus(odd), Point(even.re - odd.re, odd.im - even.im)], places)

            native.for_(0, count, 1, pair)

        tables = self.rows(rows), self.factors(twiddles / 2)
        self.call("untangle", body, work, len(twiddles), len(rows) - 1, *tables)

    def transpose(self, source: Var, read: Var, target: Var, written: Var, squares: Var) -> None:
        """Transpose `squares` squares, whose rows the tables `read` and `written` list in turn."""

        def body(source: Var, read: Var, target: Var, written: Var, squares: Var) -> None:
            def square(number: Var) -> None:
                i32, lanes = native.int_type(32), range(self.lanes)
                ins, outs = (native.offset(x, number * self.lanes, i32) for x in (read, written))
                rows = [native.load(self._listed(source, ins, n), self.vector) for n in lanes]
                for n, column in enumerate(shuffles.transpose(rows)):
                    native.store(column, self._listed(target, outs, n))

            native.for_(0, squares, 1, square)

        self.call("transpose", body, source, read, target, written, squares)

    def clear(self, work: Var, rows: range) -> None:
        zero = native.const(0, self.vector)
        if rows:
            native.for_(
                rows.start, rows.stop, rows.step, lambda n: native.store(zero, self.row(work, n))
            )

    def read(self, work: Var, rows: Var, number: Var, parts: int) -> list[Var]:
        """The `parts` of the point whose first row is entry `number` of the table `rows`."""
        place = self._listed(work, rows, number)
        return [native.load(self.row(place, part), self.vector) for part in range(parts)]

    def _listed(self, work: Var, rows: Var, number: Var | int) -> Var:
        i32 = native.int_type(32)
        return native.offset(work, native.load(native.offset(rows, number, i32), i32))

    def _factor(self, table: Var, number: Var | int) -> list[Var]:
        element = self.dtype.mlir
        places = (native.offset(table, number * 2 + part, element) for part in range(2))
        return [native.splat(native.load(place, element), self.lanes) for place in places]

    def _load(self, place: Var) -> Point:
        return Point(native.load(place, self.vector), native.load(self.row(place, 1), self.vector))

    def _store(self, points: Sequence[Point], places: Sequence[Var]) -> None:
        for z, place in zip(points, places, strict=True):
            native.store(z.re, place)
            native.store(z.im, self.row(place, 1))


def _table(array: Array) -> Var:
    data = np.frombuffer(array.tobytes(), np.int8)
    name = f"hloom.fft.table.{hashlib.sha256(data.data).hexdigest()[:32]}"
    native.define_once(name, lambda: native.global_bytes(name, constants.attribute(data)))
    return native.function_address(name)
