"""The scan kind: running sums, products, extrema and their kin, in linear time.

A tile is scanned within its lanes and joined to the total before it. The steps form blocks, each of
which starts afresh and is then joined to the blocks before it. That keeps long sums accurate, and
lets threads find the totals of blocks ahead of time without changing a bit.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace

from hloom.dialect import graph, native
from hloom.dialect.indexing.index import Index
from hloom.dialect.native import Var
from hloom.lowering.kernels import epilogue
from hloom.lowering.kernels.emitters import emit
from hloom.lowering.kernels.frame import Frame, Kernel
from hloom.lowering.schedule.scan import Scan
from hloom.lowering.vectorize import nest, shuffles
from hloom.lowering.vectorize.buffer import Buffer
from hloom.lowering.vectorize.evaluator import Evaluator
from hloom.lowering.vectorize.lengths import ceiling
from hloom.lowering.vectorize.nest import Axis, Tile

Values = Sequence[Var]


@emit.register
def _scan(schedule: Scan, kernel: Kernel) -> None:
    if len(schedule.tasks) == 1:
        with kernel.phase() as frame:
            scanner = _Scanner(schedule, frame)
            scanner.build((0, nest.bound(scanner.count)))
        return
    with kernel.phase() as frame:
        scanner = _Scanner(schedule, frame)
        scanner.build_totals(frame.share(scanner.count - 1))
    with kernel.phase() as frame:
        scanner = _Scanner(schedule, frame)
        scanner.build(frame.share(scanner.count), scanner.totals())


class _Scanner:
    def __init__(self, schedule: Scan, frame: Frame) -> None:
        self._schedule, self._frame = schedule, frame
        self._op = op = frame.fusion.anchor
        self._inputs = list(op.operands)[: len(op.results)]
        self._elements = [x.type.element_type for x in self._inputs]
        self._shape = graph.shape(self._inputs[0])
        self._is_reversed = graph.flag(op, "reverse")
        self._blocks, self._strip = schedule.blocks, schedule.strip
        (self._steps,) = nest.sized([schedule.steps], frame.lengths(self._shape))
        self.count = ceiling(self._steps.count, schedule.block)
        (self._dimension,) = self._steps.dims
        others = frame.axes([*schedule.outside, *schedule.inside], frame.lengths(self._shape))
        split = len(schedule.outside)
        self._outside, self._inside = others[:split], others[split:]
        self._lane_order = sorted([*others, self._steps], key=lambda axis: axis.dims[0])
        self._first_column = Index()

    def totals(self) -> list[Buffer]:
        shape = self._schedule.totals_shape(self._shape)
        return self._frame.scratch_tensors("totals", self._elements, shape)

    def build(self, blocks: tuple[nest.Bound, nest.Bound], totals: Sequence[Buffer] = ()) -> None:
        """Store the results of some blocks, given the `totals` of those before."""
        own, before = self._state("own"), self._state("before")

        def write(tile: Tile, values: Values) -> None:
            if self._blocks > 1:
                values = self._join(self._spread(tile, before.load(tile)), values)
            epilogue.store_at(self._frame, self._index(tile), values)

        def strip(place: Tile, columns: list[Axis]) -> None:
            def extend(total: Callable[[Tile], Values]) -> None:
                def visit(tile: Tile) -> None:
                    before.store(tile, self._join(before.load(tile), total(tile)))

                self._each(place, columns, visit)

            def skip(block: Index) -> None:
                extend(lambda tile: [x.read(self._of_block(tile, block)) for x in totals])

            def run(block: Index) -> None:
                self._block(place, columns, block, own, write)
                if self._blocks > 1:
                    extend(own.load)

            if self._blocks > 1:
                self._each(place, columns, lambda tile: before.store(tile, self._inits()))
            if totals:
                nest.loop(0, blocks[0], (0, self._blocks), skip)
            nest.loop(*blocks, (0, self._blocks), run)

        self._strips(strip)

    def build_totals(self, blocks: tuple[nest.Bound, nest.Bound]) -> None:
        own, totals = self._state("own"), self.totals()

        def strip(place: Tile, columns: list[Axis]) -> None:
            def run(block: Index) -> None:
                def store(tile: Tile) -> None:
                    for buffer, x in zip(totals, own.load(tile), strict=True):
                        buffer.write(self._of_block(tile, block), x)

                self._block(place, columns, block, own, lambda tile, values: None)
                self._each(place, columns, store)

            nest.loop(*blocks, (0, self._blocks), run)

        self._strips(strip)

    def _state(self, name: str) -> "_State":
        shape = self._schedule.state_shape
        return _State(self._frame.scratch_tensors(name, self._elements, shape), self)

    def slot(self, tile: Tile) -> list[Index]:
        """Where the totals of a tile's columns are held."""
        axes = dict(zip((axis.dims[0] for axis in tile.axes), tile.starts, strict=True))
        number = Index()
        if self._strip > 1:
            number = axes[self._inside[0].dims[0]] // self._inside[0].tile - self._first_column
        return [number, Index(lanes=range(tile.lanes // self._extents(tile)[1]))]

    def _strips(self, visit: Callable[[Tile, list[Axis]], None]) -> None:
        def strips_of(place: Tile) -> None:
            if not self._inside or self._inside[0].tiles == 1:
                visit(place, self._inside)
                return
            columns, *rest = self._inside
            first, end = columns.bounds(0, columns.tiles)

            def strip(at: Var) -> None:
                self._first_column = Index.of(at, 0, columns.tiles - 1)
                visit(place, [replace(columns, share=(at, (at + self._strip).min(end))), *rest])

            native.for_(first, end, self._strip, strip)

        nest.sweep(self._outside, strips_of)

    def _each(self, place: Tile, columns: Sequence[Axis], visit: Callable[[Tile], None]) -> None:
        nest.sweep(columns, visit, outer=place.extended(self._steps, Index(), 1))

    def _block(
        self,
        place: Tile,
        columns: Sequence[Axis],
        block: Index,
        state: "_State",
        write: Callable[[Tile, Values], None],
    ) -> None:
        def step(tile: Tile) -> None:
            evaluator, index = Evaluator(self._frame.sources), self._index(tile)
            values = self._scan_lanes(tile, [evaluator.read(x, index) for x in self._inputs])
            total, (outer, steps, inner) = state.load(tile), self._extents(tile)
            last = [(o * steps + steps - 1) * inner + i for o, i in nest.points([outer, inner])]
            # Joining the last lanes apart keeps their shuffle out of the chain from tile to tile.
            state.store(tile, self._join(total, [shuffles.take(x, last) for x in values]))
            write(tile, self._join(self._spread(tile, total), values))

        steps = self._steps
        if self._blocks > 1:
            first = block.build() * self._schedule.block
            steps = replace(steps, share=(first, first + self._schedule.block))
        self._each(place, columns, lambda tile: state.store(tile, self._inits()))
        nest.sweep([steps, *columns], step, outer=place)

    def _scan_lanes(self, tile: Tile, values: Values) -> list[Var]:
        """Sklansky's network: each upper half takes in the last lane of its lower half."""
        outer, steps, inner = self._extents(tile)
        points = nest.points([outer, steps, inner])
        values = [native.splat(x, tile.lanes if tile.lanes > 1 else None) for x in values]
        for half in (1 << n for n in range((steps - 1).bit_length())):
            lower = [(o * steps + (s & -2 * half) + half - 1) * inner + i for o, s, i in points]
            lanes = [n for n, (_, s, _) in enumerate(points) if s & half]
            taken = [lower[n] if n in lanes else n for n in range(tile.lanes)]
            joined = self._join([x.shuffle(taken) for x in values], values)
            picks = [n + tile.lanes * (n in lanes) for n in range(tile.lanes)]
            values = [x.shuffle(picks, y) for x, y in zip(values, joined, strict=True)]
        return list(values)

    def _extents(self, tile: Tile) -> tuple[int, int, int]:
        """How many lanes a tile has outside the scanned dimension, along it, and inside it."""
        pairs = [(axis.dims[0], n) for axis, n in zip(tile.axes, tile.extents, strict=True)]
        outer = math.prod(n for d, n in pairs if d < self._dimension)
        inner = math.prod(n for d, n in pairs if d > self._dimension)
        return outer, tile.lanes // (outer * inner), inner

    def _spread(self, tile: Tile, totals: Values) -> list[Var]:
        outer, steps, inner = self._extents(tile)
        lanes = [o * inner + i for o, _, i in nest.points([outer, steps, inner])]
        return [shuffles.take(x, lanes) for x in totals]

    def _join(self, earlier: Values, later: Values) -> list[Var]:
        operands = [*later, *earlier] if self._is_reversed else [*earlier, *later]
        return Evaluator(self._frame.sources).call(graph.body(self._op), operands)

    def _inits(self) -> list[Var]:
        inits = list(self._op.operands)[len(self._inputs) :]
        return [Evaluator(self._frame.sources).read(x, []) for x in inits]

    def _index(self, tile: Tile) -> list[Index]:
        index, d = tile.index([Index()] * len(self._shape), self._lane_order), self._dimension
        if self._is_reversed:
            index[d] = self._steps.length - 1 - index[d]
        return index

    def _of_block(self, tile: Tile, block: Index) -> list[Index]:
        index = self._index(tile)
        index[self._dimension] = block
        return index


class _State:
    """A running total for each column of a strip. LLVM keeps a single tile of them in registers."""

    def __init__(self, buffers: Sequence[Buffer], scan: _Scanner) -> None:
        self._buffers = buffers
        self._slot = scan.slot

    def load(self, tile: Tile) -> list[Var]:
        return [buffer.read(self._slot(tile)) for buffer in self._buffers]

    def store(self, tile: Tile, values: Values) -> None:
        for buffer, x in zip(self._buffers, values, strict=True):
            buffer.write(self._slot(tile), x)
