"""How a computation reads memory, found by running it at an unknown point. No IR is built."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from hloom.dialect import graph
from hloom.dialect.bindings import Operation, Type
from hloom.dialect.indexing.index import Index
from hloom.dialect.target import Target
from hloom.lowering.vectorize.buffer import Layout, element_bytes
from hloom.lowering.vectorize.interpreter import Interpreter, Scalars, Test, Trace
from hloom.lowering.vectorize.nest import Axis
from hloom.transforms import cost


class Tracer(Interpreter[Layout | None, Layout]):
    """Takes both sides of a branch. Of data it knows only the memory that it came straight from."""

    def store(self, output: Layout, index: Sequence[Index]) -> None:
        self.trace.loads.append((output, output.offset(index)))

    def _load(self, memory: Layout, offset: Index) -> Layout:
        return memory

    def _zero(self, element: Type) -> None:
        return None

    def _apply(self, op: Operation, operands: Sequence[Layout | None]) -> None:
        return None

    def _as_index(self, x: Layout | None, limit: int) -> Index:
        return Index.unknown(0, limit)

    def _as_data(self, index: Index, bits: int) -> None:
        return None

    def _undecided(
        self, op: Operation, tests: Sequence[Test], scalars: Scalars, loops: Sequence[Index]
    ) -> None:
        for block in graph.blocks(op):
            self._conditionally(lambda: self._run(block, dict(scalars), loops)[0])  # noqa: B023


@dataclass(frozen=True)
class Probe:
    """The trace of one run at `point`, which is anywhere in `shape`. Stores count as loads.

    Attributes:
        varying: The dimensions whose true size may be less.
    """

    shape: Sequence[int]
    point: list[Index]
    trace: Trace[Layout]
    target: Target
    varying: Collection[int]

    def walks_as_one(self, outer: int, inner: int) -> bool:
        """Whether every access treats two dimensions as one."""
        a, b, trace = self.point[outer], self.point[inner], self.trace
        indices = [*(offset for _, offset in trace.loads), *trace.conditions]
        is_static = self.shape[inner] > 0 and inner not in self.varying
        return is_static and all(
            index.coefficient(a) == index.coefficient(b) * self.shape[inner]
            and not (index.divides(a) or index.divides(b))
            for index in (*indices, *trace.indices_as_data)
        )

    def axis(self, dims: Sequence[int]) -> Axis:
        shape = tuple(self.shape[d] for d in dims)
        return Axis(tuple(dims), shape, varies=any(d in self.varying for d in dims))

    def strides(self, axis: Axis) -> list[int]:
        """How far each access moves for a step along `axis`."""
        symbol = self.point[axis.dims[-1]]
        return [abs(offset.coefficient(symbol)) for _, offset in self.trace.loads]

    @property
    def native_lanes(self) -> int:
        """How many of the narrowest elements that are streamed fill a register."""
        streamed = [layout for layout, offset in self.trace.loads if offset.terms]
        sizes = [element_bytes(layout.element) for layout in streamed] or [4]
        is_arithmetic = any(name.endswith("f") or "math" in name for name in self.trace.ops)
        return self.target.lanes(max(min(sizes), 4 if is_arithmetic else 1, max(sizes) // 2))

    @property
    def weight(self) -> int:
        """About how many instructions one vector takes."""
        return cost.scalar_instructions(self.trace.ops) + len(self.trace.loads)
