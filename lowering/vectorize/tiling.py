"""Chooses loops and tiles from the way in which a computation reads memory."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from hloom.dialect import graph, native
from hloom.dialect.bindings import Value, ir
from hloom.dialect.indexing.index import Index
from hloom.dialect.native import Var
from hloom.dialect.target import Target
from hloom.lowering.vectorize.buffer import MAX_DENSE_STRIDE, Buffer, element_bytes
from hloom.lowering.vectorize.evaluator import Evaluator, Source, Trace
from hloom.lowering.vectorize.nest import Axis
from hloom.transforms.partition import shapes

# Each version of a loop body is compiled on its own.
_MAX_VERSIONS = 12
_MAX_INNERMOST_VERSIONS = 48
_MAX_LANES = 64


@dataclass
class Probe:
    """The trace of one scalar evaluation at `point`, an unknown place in the iteration space."""

    shape: Sequence[int]
    point: list[Index]
    trace: Trace
    target: Target

    @classmethod
    def run(
        cls,
        shape: Sequence[int],
        sources: Mapping[Value, Source],
        target: Target,
        evaluate: Callable[[Evaluator, list[Index]], Sequence[tuple[Buffer, Index]]],
    ) -> "Probe":
        """`evaluate` returns the stores that it would make. The code it builds is dropped."""
        trace, scratch = Trace(), ir.Module.create()
        with ir.InsertionPoint(scratch.body):
            unknown = native.const(0, native.i64())
            point = [Index.of(unknown, 0, max(1, size) - 1) for size in shape]
            trace.loads += evaluate(Evaluator(sources, trace), point)
        for op in reversed(graph.operations(scratch.body)):
            op.erase()
        return cls(shape, point, trace, target)

    def axes(self, dims: Sequence[int], may_merge: bool = True) -> list[Axis]:
        """Loops over `dims`. Neighbours that every access walks as one become one loop."""
        axes: list[Axis] = []
        for d in dims:
            if self.shape[d] == 1:
                continue
            if may_merge and axes and self._walks_as_one(axes[-1].dims[-1], d):
                axes[-1].dims.append(d)
                axes[-1].shape.append(self.shape[d])
            else:
                axes.append(Axis([d], [self.shape[d]]))
        return axes

    def _walks_as_one(self, outer: int, inner: int) -> bool:
        a, b = self.point[outer], self.point[inner]
        return self.shape[inner] > 0 and all(
            index.coefficient(a) == index.coefficient(b) * self.shape[inner]
            and not (index.divides(a) or index.divides(b))
            for index in self._indices()
        )

    def _indices(self) -> list[Index]:
        offsets = [offset for _, offset in self.trace.loads]
        return [*offsets, *self.trace.conditions, *self.trace.indices_as_data]

    def strides(self, axis: Axis) -> list[int]:
        """How far each access moves for a step along `axis`."""
        return [
            abs(offset.coefficient(self.point[axis.dims[-1]])) for _, offset in self.trace.loads
        ]

    @property
    def native_lanes(self) -> int:
        """How many of the narrowest elements that are streamed fill a register."""
        streamed = [buffer for buffer, offset in self.trace.loads if offset.terms]
        sizes = [element_bytes(buffer.element) for buffer in streamed] or [4]
        is_arithmetic = any(name.endswith("f") or "math" in name for name in self.trace.ops)
        return self.target.lanes(max(min(sizes), 4 if is_arithmetic else 1, max(sizes) // 2))

    @property
    def weight(self) -> int:
        """About how many instructions one vector takes."""
        return instructions(self.trace.ops) + len(self.trace.loads)

    def fill(self, axes: Sequence[Axis], lanes: int) -> None:
        """Give the innermost axes tiles of about `lanes` points in all."""
        native_lanes, points = self.native_lanes, 1
        for axis in reversed(axes):
            if points * axis.size <= min(_MAX_LANES, max(lanes, 2 * native_lanes)):
                axis.tile = max(1, axis.size)
                points *= axis.tile
                continue
            whole = native_lanes // math.gcd(points, native_lanes)
            if points * whole <= _MAX_LANES and points < 2 * native_lanes:
                axis.tile = min(axis.size, whole * max(1, lanes // (points * whole)))
            elif points < native_lanes:
                axis.tile = min(axis.size, max(1, lanes // points))
            break

    def transposed_axis(self, axes: Sequence[Axis]) -> Axis | None:
        """An outer axis along which a read that jumps along the innermost is contiguous."""
        if len(axes) < 2 or axes[-1].size < self.native_lanes:
            return None
        jumps = [stride > MAX_DENSE_STRIDE for stride in self.strides(axes[-1])]
        for axis in reversed(axes[:-1]):
            if any(j and stride == 1 for j, stride in zip(jumps, self.strides(axis), strict=True)):
                return axis
        return None

    def tile(self, axes: Sequence[Axis]) -> None:
        """Tiles for a computation with no order among its points."""
        across = self.transposed_axis(axes)
        if across is not None:
            side = min(8, self.native_lanes)
            across.tile, axes[-1].tile = min(side, across.size), side
        else:
            # Several registers at once hide latency, until they no longer fit the register file.
            # The widest tile of a heavy loop takes long to compile, so only long loops get it.
            light = 80 if math.prod(self.shape) >= 2048 else 6
            unroll = 4 if self.weight <= light else 2 if self.weight <= 150 else 1
            self.fill(axes, min(_MAX_LANES, unroll * self.native_lanes))
        self.cut(axes)

    def cut(self, axes: Sequence[Axis]) -> None:
        """Split loops where a condition changes, so that interiors test nothing."""
        versions = 1
        for axis in reversed(axes):
            axis.cuts = self._cuts(axis)
            limit = _MAX_INNERMOST_VERSIONS if axis is axes[-1] else _MAX_VERSIONS
            # Along an untiled axis a condition is one predictable branch, not a mask.
            if versions * len(axis.pieces()) > limit or (axis.tile == 1 and versions > 1):
                axis.cuts = set()
            versions *= len(axis.pieces())

    def _cuts(self, axis: Axis) -> set[int]:
        cuts: set[int] = set()
        symbol = self.point[axis.dims[-1]]
        for condition in self.trace.conditions:
            slope = condition.coefficient(symbol)
            others = condition - symbol * slope
            low, high = others.bounds
            # A window moves the change by its width; a start that is data could put it anywhere.
            is_fixed = sum(bool(others.coefficient(i)) for i in self.point) == len(others.terms)
            if slope and is_fixed and high - low <= max(_MAX_LANES, axis.size // 2):
                for rest in (low, high):
                    change = -(rest // slope) if slope > 0 else rest // -slope + 1
                    cuts |= {change // axis.tile, -(-change // axis.tile)}
        return cuts


def instructions(names: Sequence[str]) -> int:
    """About how many instructions these ops become."""
    return len(names) + 15 * sum(name.startswith("math.") and name != "math.fma" for name in names)


def share(axes: Sequence[Axis], counts: Sequence[int], task: Var) -> None:
    """Restrict `axes` to one task's box of tiles, given the number of parts along each."""
    ranges = shapes.box([axis.tiles for axis in axes], counts, task)
    for axis, count, (start, size) in zip(axes, counts, ranges, strict=False):
        axis.share = (start, start + size) if count > 1 else None
