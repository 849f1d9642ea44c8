"""The loops that apply updates: over the scatter indices in order, and over each window."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

from hloom.dialect import native
from hloom.dialect.bindings import Value
from hloom.dialect.indexing.index import Index
from hloom.dialect.native import Var
from hloom.lowering.anchors.scatter import Scatter
from hloom.lowering.kernels.frame import Frame
from hloom.lowering.kernels.loop import materialize
from hloom.lowering.schedule.scatter import Clustered, Loops, Owned
from hloom.lowering.vectorize import nest
from hloom.lowering.vectorize.buffer import Buffer, Layout
from hloom.lowering.vectorize.evaluator import Evaluator, Source
from hloom.lowering.vectorize.nest import Axis, Tile

# A question about an index vector.
Test = Callable[[Sequence[Var]], Var]


class Updates:
    def __init__(self, loops: Loops, frame: Frame) -> None:
        self.scatter, self._frame = Scatter(frame.fusion.anchor), frame
        self._origin = [Index()] * len(self.scatter.shape)
        self._outer = frame.axes(loops.outer, frame.lengths(self.scatter.shape))
        self._window = frame.axes(loops.window, frame.lengths(self.scatter.shape))
        self._staged = loops.staged

    def apply_all(self, outputs: Sequence[Buffer]) -> None:
        def block(tile: Tile) -> None:
            for_indices, sources = self._stage(tile)

            def visit(i: Index) -> None:
                corner = self._corner(tile, i)
                starts = self.scatter.starts(Evaluator(for_indices), corner)
                fits = self.scatter.fits(starts)
                native.if_(fits, lambda: self._update(sources, outputs, starts, corner))

            nest.repeat(tile.lanes, visit)

        nest.sweep(self._outer, block)

    def apply_chosen(self, schedule: Owned, is_chosen: Test) -> None:
        """Apply the updates whose index vector `is_chosen`. No branch depends on that choice."""
        scatter, frame, i64, size = self.scatter, self._frame, native.i64(), self._outer[-1].tile
        # For each chosen update, its place in the block and its index vector.
        chosen = frame.scratch("chosen", Layout.of(i64, [size, 1 + len(scatter.limits)]))

        def entry(number: Var, field: int) -> list[Index]:
            return [Index.of(number, 0, size - 1), Index(field)]

        def block(tile: Tile) -> None:
            def choose(i: Index, count: Var) -> list[Var]:
                starts = scatter.starts(Evaluator(frame.sources), self._corner(tile, i))
                for field, x in enumerate([i.build(), *starts]):
                    chosen.write(entry(count, field), x)
                return [count + (scatter.fits(starts) & is_chosen(starts)).resize(64, signed=False)]

            def recall(number: Var) -> tuple[list[Var], list[Index]]:
                i, *starts = (chosen.read(entry(number, n)) for n in range(1 + len(scatter.limits)))
                return starts, self._corner(tile, Index.of(i, 0, tile.lanes - 1))

            def apply(number: Var) -> None:
                if schedule.ahead:
                    self._prefetch(schedule, *recall((number + schedule.ahead).min(count - 1)))
                self._update(frame.sources, frame.outputs, *recall(number))

            (count,) = nest.repeat(tile.lanes, choose, [native.const(0, i64)])
            native.for_(0, count, 1, apply)

        nest.sweep(self._outer, block)

    def spread(self, component: int, count: int) -> Var:
        """How far apart the first `count` indices lie, of those that fit."""
        limit, axis = self.scatter.limits[component], self._outer[-1]

        def visit(i: Index, low: Var, high: Var) -> list[Var]:
            starts = self.scatter.starts(
                Evaluator(self._frame.sources), axis.moved(self._origin, i)
            )
            x, fits = starts[component], self.scatter.fits(starts)
            return [native.select(fits, low.min(x), low), native.select(fits, high.max(x), high)]

        low, high = nest.repeat(count, visit, [native.const(n, native.i64()) for n in (limit, 0)])
        return high - low

    def apply_clustered(self, schedule: Clustered, is_own: Test) -> None:
        """Apply the scalar updates whose index vector `is_own`, in the blocks that have any."""
        scatter, frame, no = self.scatter, self._frame, native.const(0, native.int_type(1))
        elements = [output.element for output in frame.outputs]
        # Others' updates go here, which takes no branch that could be mispredicted.
        spare = frame.scratch_tensors("spare", elements, [self._outer[-1].tile])

        def apply(tile: Tile) -> None:
            for_indices, sources = self._stage(tile)

            def visit(i: Index) -> None:
                corner = self._corner(tile, i)
                starts = scatter.starts(Evaluator(for_indices), corner)
                is_applied = scatter.fits(starts) & is_own(starts)
                at, outputs = scatter.destination(scatter.fitting(starts), corner), []
                for output, other in zip(frame.outputs, spare, strict=True):
                    own = output.address(output.offset(at))
                    pointer = native.select(is_applied, own, other.address(i))
                    outputs.append(replace(output, pointer=pointer, strides=[0] * len(at)))
                self._update(sources, outputs, starts, corner)

            nest.repeat(tile.lanes, visit)

        def block(tile: Tile) -> None:
            def test(part: Tile, found: Var) -> list[Var]:
                corner = self._corner(tile, *part.index([Index()]))
                return [found | is_own(scatter.starts(Evaluator(frame.sources), corner)).any()]

            (found,) = nest.sweep([Axis([0], [tile.lanes], schedule.lanes)], test, [no])
            native.if_(found, lambda: apply(tile))

        nest.sweep(self._outer, block)

    def _corner(self, block: Tile, i: Index) -> list[Index]:
        """The first point of window `i` of a block."""
        starts = (*block.starts[:-1], *(start + i for start in block.starts[-1:]))
        return Tile(block.axes, starts, (1,) * len(starts)).index(self._origin)

    def _stage(self, block: Tile) -> tuple[Mapping[Value, Source], Mapping[Value, Source]]:
        """Compute the indices and the updates of a block, and return the sources for each.

        Those are apart, since a tensor that is both may be needed in two different boxes.
        """
        for_indices, for_updates = dict(self._frame.sources), dict(self._frame.sources)
        for staged in self._staged:
            corner, x = self._corner(block, Index()), self.scatter.operands[staged.operand]
            boxes = self.scatter.block(corner, self._outer[-1].dims[0], block.lanes)
            origin, shape = boxes[staged.operand]
            layout = Layout.of(x.type.element_type, shape, origin)
            sources = for_updates if staged.operand else for_indices
            sources[x] = buffer = self._frame.scratch(f"staged{staged.operand}", layout)
            # The last block may be shorter.
            axes = [replace(axis, shape=[shape[d] for d in axis.dims]) for axis in staged.axes]
            materialize([x], [buffer], self._frame.sources, axes, origin)
        return for_indices, for_updates

    def _update(
        self,
        sources: Mapping[Value, Source],
        outputs: Sequence[Buffer],
        starts: Sequence[Var],
        corner: Sequence[Index],
    ) -> None:
        def visit(tile: Tile) -> None:
            evaluator, point = Evaluator(sources), tile.index(corner)
            at = self.scatter.destination(self.scatter.fitting(starts), point)
            olds = [output.read(at) for output in outputs]
            news = [evaluator.read(x, point) for x in self.scatter.updates]
            results = evaluator.call(self.scatter.body, olds + news)
            for output, x in zip(outputs, results, strict=True):
                output.write(at, x)

        nest.sweep(self._window, visit)

    def _prefetch(self, schedule: Owned, starts: Sequence[Var], corner: Sequence[Index]) -> None:
        def visit(tile: Tile) -> None:
            evaluator, point = Evaluator(self._frame.sources), tile.index(corner)
            for x in self.scatter.updates:
                evaluator.read(x, point)
            at = self.scatter.destination(self.scatter.fitting(starts), point)
            # An offset that was built under a condition cannot be used outside it.
            accesses = [] if evaluator.trace.conditions else evaluator.trace.loads
            outputs = (self._frame.outputs[n] for n in schedule.fetched)
            for buffer, offset in (*accesses, *((x, x.offset(at)) for x in outputs)):
                if offset.terms and not offset.is_scattered:
                    buffer.prefetch(offset)

        nest.sweep(self._window, visit)
