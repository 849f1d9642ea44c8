"""The loops that apply updates: over the scatter indices in order, and over each window."""

import math
from collections.abc import Callable, Mapping, Sequence

from hloom.dialect import graph, native
from hloom.dialect.bindings import Value
from hloom.dialect.indexing.index import Index
from hloom.dialect.native import Var
from hloom.lowering.kernels.kernel import Frame
from hloom.lowering.kernels.loop import materialize
from hloom.lowering.kernels.scatter.maps import Scatter
from hloom.lowering.vectorize import nest, tiling
from hloom.lowering.vectorize.buffer import Buffer, element_bytes, prefetch
from hloom.lowering.vectorize.evaluator import Evaluator, Source
from hloom.lowering.vectorize.nest import Tile

# How many indices are prepared at a time. What is prepared stays in the first-level cache.
_BLOCK = 512
# Producers of scalar updates and of their indices get a vector loop from this many instructions.
_MIN_STAGED_WEIGHT = 8
# About what memory delivers during one of its latencies.
_PREFETCH_BYTES = 4096


class Loops:
    """
    Attributes:
        outer: The loops over the scatter indices.
        window: The loops over one window, with their vector tiles.
    """

    def __init__(self, scatter: Scatter, frame: Frame) -> None:
        self._scatter, self._frame = scatter, frame
        self._origin = [Index()] * len(scatter.shape)

        def producers(evaluator: Evaluator, point: list[Index]) -> list[tuple[Buffer, Index]]:
            for x in scatter.updates:
                evaluator.read(x, point)
            at = scatter.destination(scatter.starts(evaluator, point), point)
            return [(output, output.offset(at)) for output in frame.outputs]

        probe = tiling.Probe.run(scatter.shape, frame.sources, frame.target, producers)
        self.window = probe.axes(scatter.dims.update_window_dims)
        probe.tile(self.window)
        self._is_staged = not self.window and probe.weight >= _MIN_STAGED_WEIGHT
        self.outer = probe.axes(scatter.scatter_dims, may_merge=not self._is_staged)
        self._is_staged &= bool(self.outer)
        if self._is_staged:
            self.outer[-1].tile = _BLOCK
        self.window_bytes = math.prod(axis.size for axis in self.window) * sum(
            element_bytes(output.element) for output in frame.outputs
        )

    def apply_all(self, outputs: Sequence[Buffer]) -> None:
        def visit(sources: Mapping[Value, Source], corner: list[Index]) -> None:
            starts = self._scatter.starts(Evaluator(sources), corner)
            native.if_(
                self._scatter.fits(starts), lambda: self._update(sources, outputs, starts, corner)
            )

        def block(tile: Tile) -> None:
            sources = self._staged(tile)
            nest.repeat(tile.lanes, lambda i: visit(sources, self._corner(tile, i)))

        if self._is_staged:
            nest.sweep(self.outer, block)
        else:
            nest.sweep(self.outer, lambda t: visit(self._frame.sources, t.index(self._origin)))

    def apply_chosen(self, is_chosen: Callable[[Sequence[Var]], Var]) -> None:
        """Apply the updates whose index vector `is_chosen`. No branch depends on that choice."""
        scatter, frame, i64 = self._scatter, self._frame, native.i64()
        ahead = max(1, min(16, _PREFETCH_BYTES // self.window_bytes))
        # For each chosen update, its place in the block and its index vector.
        chosen = frame.allocate(i64, [_BLOCK, 1 + len(scatter.limits)])

        def entry(number: Var, field: int) -> list[Index]:
            return [Index.of(number, 0, _BLOCK - 1), Index(field)]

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
                if self.window_bytes <= _PREFETCH_BYTES:
                    self._prefetch(*recall((number + ahead).min(count - 1)))
                self._update(frame.sources, frame.outputs, *recall(number))

            (count,) = nest.repeat(tile.lanes, choose, [native.const(0, i64)])
            native.for_(0, count, 1, apply)

        self.outer[-1].tile = _BLOCK
        nest.sweep(self.outer, block)

    def _corner(self, block: Tile, i: Index) -> list[Index]:
        """The first point of window `i` of a block."""
        starts = (*block.starts[:-1], block.starts[-1] + i)
        return Tile(block.axes, starts, (1,) * len(starts)).index(self._origin)

    def _staged(self, block: Tile) -> dict[Value, Source]:
        """Compute the indices and the updates of a block, and return where they are."""
        scatter, frame = self._scatter, self._frame
        corner, shape = self._corner(block, Index()), [1] * len(scatter.shape)
        shape[self.outer[-1].dims[0]] = block.lanes
        boxes = {x: (corner, shape) for x in scatter.updates}
        if scatter.indices not in boxes:
            at = scatter.in_indices(corner, Index()), scatter.in_indices(shape, len(scatter.limits))
            boxes[scatter.indices] = at
        sources = dict(frame.sources)
        for x, (origin, sizes) in boxes.items():
            if x not in sources and graph.size(x):
                sources[x] = buffer = frame.allocate(x.type.element_type, sizes, origin)
                materialize([x], [buffer], frame.sources, origin, sizes)
        return sources

    def _update(
        self,
        sources: Mapping[Value, Source],
        outputs: Sequence[Buffer],
        starts: Sequence[Var],
        corner: Sequence[Index],
    ) -> None:
        def visit(tile: Tile) -> None:
            evaluator, point = Evaluator(sources), tile.index(corner)
            at = self._scatter.destination(starts, point)
            olds = [output.read(at) for output in outputs]
            news = [evaluator.read(x, point) for x in self._scatter.updates]
            results = evaluator.call(self._scatter.body, olds + news)
            for output, x in zip(outputs, results, strict=True):
                output.write(at, x)

        nest.sweep(self.window, visit)

    def _prefetch(self, starts: Sequence[Var], corner: Sequence[Index]) -> None:
        """The hardware does not foresee a stream that has gaps where other tasks' updates are."""

        def visit(tile: Tile) -> None:
            evaluator, point = Evaluator(self._frame.sources), tile.index(corner)
            for x in self._scatter.updates:
                evaluator.read(x, point)
            at = self._scatter.destination(starts, point)
            # An offset that was built under a condition cannot be used outside it.
            accesses = [] if evaluator.trace.conditions else evaluator.trace.loads
            for output in self._frame.outputs:
                if output.size * element_bytes(output.element) > output.target.l2_bytes:
                    accesses.append((output, output.offset(at)))
            for buffer, offset in accesses:
                if offset.terms and not offset.is_scattered:
                    prefetch(buffer.pointer, buffer.element, offset)

        nest.sweep(self.window, visit)
