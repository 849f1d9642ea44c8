"""Sorts the loops of a contraction into batch, rows, columns and depth, and probes its operands."""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from hloom.dialect.bindings import ir
from hloom.dialect.dtypes import DType
from hloom.dialect.indexing.index import Index, Quotient, row_major
from hloom.lowering import formulas
from hloom.lowering.anchors import generic
from hloom.lowering.schedule import boxes, loop
from hloom.lowering.schedule.contraction.records import Copy
from hloom.lowering.schedule.probe import Probe, Tracer
from hloom.lowering.schedule.site import Site
from hloom.lowering.to_linalg.contractions import operand_types
from hloom.lowering.vectorize.buffer import Layout, element_bytes
from hloom.lowering.vectorize.interpreter import operand_index
from hloom.lowering.vectorize.nest import Axis
from hloom.transforms import cost

# A copy of fewer elements is not worth sharing out.
_MIN_SHARED_COPY = 16 << 10
_FREE_OPS = ("arith.bitcast", "arith.constant")


class Walk(NamedTuple):
    """A step moves `stride` elements, but pieces of `width` steps lie `jump` elements apart."""

    stride: int
    width: int | None = None
    jump: int = 0


@dataclass(frozen=True)
class Operand:
    """
    Attributes:
        is_stored: Whether an element is the last thing that is loaded, just as it is.
        uneven: The loops along which its stride is known only at run time.
        varies: Whether any tensor that it comes from has an extent.
    """

    dtype: DType
    probe: Probe
    is_stored: bool
    uneven: Collection[int]
    varies: bool

    def stride(self, d: int) -> int:
        """How far a step along a loop moves the load that moves furthest."""
        symbol = self.probe.point[d]
        return max((abs(at.coefficient(symbol)) for _, at in self.probe.trace.loads), default=0)

    @property
    def _main(self) -> tuple[Layout, Index] | None:
        return max(self.probe.trace.loads, key=lambda load: load[0].bytes, default=None)

    @property
    def main_bytes(self) -> int:
        """The size of an element of the largest source."""
        return element_bytes(self._main[0].element) if self._main else 0

    @property
    def is_narrow(self) -> bool:
        """Whether the largest source has narrower elements, or words that are unpacked."""
        if self._main is None or self.is_stored:
            return False
        is_word = isinstance(self._main[0].element, ir.IntegerType) and self.dtype.is_float
        return (is_word and self.decoding > 1) or self.main_bytes < self.dtype.bytes

    def slope(self, d: int) -> float:
        """By how many elements a step along a loop moves in the largest source, on average."""
        return self._main[1].slope(self.probe.point[d]) if self._main else 0

    def lies_along(self, d: int) -> bool:
        return 0 < self.slope(d) <= 1

    @property
    def decoding(self) -> int:
        """About how many instructions turn what is loaded into one vector of the operand."""
        trace = self.probe.trace
        ops = [name for name in trace.ops if name not in _FREE_OPS]
        return cost.scalar_instructions(ops) + (self.dtype.bits < 32 and not self.dtype.is_integer)

    def walk(self, d: int) -> Walk | None:
        """Where the elements lie along a loop, if that is known without reading data."""
        symbol, trace = self.probe.point[d], self.probe.trace
        if not self.is_stored or d in self.uneven:
            return None
        *indices, offset = (at for _, at in trace.loads)
        if any(index.moves(symbol) for index in (*indices, *trace.indices_as_data)):
            return None
        stride = offset.coefficient(symbol)
        cuts = [
            (atom, n)
            for atom, n in offset.terms
            if isinstance(atom, Quotient) and atom.numerator.moves(symbol)
        ]
        if not cuts:
            return Walk(stride)
        (atom, n), *others = cuts
        if others or atom.numerator != symbol:
            return None
        return Walk(stride, atom.divisor, n + stride * atom.divisor)

    def step(self, d: int, unit: int = 1) -> int | None:
        """The distance between runs of `unit` neighbours along a loop, if it is always the same."""
        walk = self.walk(d)
        if walk is None or (unit > 1 and walk.stride != 1):
            return None
        if walk.width is None:
            return walk.stride * unit
        return walk.jump if walk.width == unit else None


class Contraction:
    """
    Attributes:
        free, batch, depth: The loops, longer than one, that each operand has to itself, those that
            both have, and those that are summed over.
        varying: The loops whose true size may be less than their extent.
        assumed: What to reckon with, in place of the extents, for some of those.
    """

    def __init__(self, site: Site, assumed: Mapping[int, int] | None = None) -> None:
        self.site, self.assumed = site, assumed or {}
        self._operands: dict[int, Operand] = {}
        self.anchor = site.fusion.anchor
        self.kept = generic.kept_loops(self.anchor)
        self.corner, self.extents = site.block.box(generic.loop_extents(self.anchor), self.kept)
        self.lengths = site.block.true_box(
            site.lengths, generic.loop_extents(self.anchor), self.kept
        )
        self.varying = [d for d, length in enumerate(self.lengths) if not length.is_constant]
        *self.types, self.accumulator = operand_types(self.anchor)
        point = [Index.unknown(0, size - 1) for size in self.extents]
        # For each dimension of each operand, the loops that it moves with.
        self._moves = [
            [
                [d for d, symbol in enumerate(point) if index.moves(symbol)]
                for index in operand_index(self.anchor, n, point)
            ]
            for n in range(2)
        ]
        used = [{d for loops in moves for d in loops} for moves in self._moves]
        long = [d for d, size in enumerate(self.extents) if size > 1]
        self.depth = [d for d in long if d not in self.kept]
        self.free = [[d for d in long if d in self.kept and d not in used[1 - n]] for n in range(2)]
        self.batch = [d for d in long if d in self.kept and d in used[0] and d in used[1]]

    def size(self, loops: Sequence[int]) -> int:
        return math.prod(self.assumed.get(d, self.extents[d]) for d in loops)

    def varies(self, loops: Sequence[int]) -> bool:
        return any(d in self.varying for d in loops)

    def axis(self, loops: Sequence[int], tile: int = 1) -> Axis:
        shape = tuple(self.extents[d] for d in loops)
        return Axis(tuple(loops), shape, tile, varies=self.varies(loops))

    def operand(self, n: int) -> Operand:
        if n not in self._operands:
            self._operands[n] = self._probed(self.site, n, self.types[n])
        return self._operands[n]

    def copied(self, n: int, dtype: DType) -> Operand:
        """Operand `n` as its copy holds it."""
        site = self.site.reading(self.anchor.operands[n], self.copy_layout(n, dtype))
        return self._probed(site, n, dtype)

    def _probed(self, site: Site, n: int, dtype: DType) -> Operand:
        read: list[Layout | None] = []

        def run(tracer: Tracer, loops: list[Index]) -> None:
            read.append(tracer.read_operand(self.anchor, n, loops))

        probe = site.probe(self.extents, run, self.corner, self.lengths)
        is_stored = read[0] is not None and not probe.trace.conditions
        varies = site.fusion.extents.any_varies(x for x, _ in probe.trace.reads)
        return Operand(dtype, probe, is_stored, self._uneven(site, probe), varies)

    def _uneven(self, site: Site, probe: Probe) -> set[int]:
        """The loops that move a read along a dimension which has an extent inside it."""
        found, extents = set(), site.fusion.extents
        for x, index in probe.trace.reads if extents else ():
            inside = [d for d, size in enumerate(x.type.shape) if extents.varies(size)]
            for i in index[: max(inside, default=0)] if site.sources[x].is_whole else ():
                found |= {d for d, symbol in enumerate(probe.point) if i.moves(symbol)}
        return found

    def with_results(self, *operands: int) -> Probe:
        def run(tracer: Tracer, loops: list[Index]) -> None:
            for n in operands:
                tracer.read_operand(self.anchor, n, loops)
            self.site.trace_epilogue(tracer, [loops[d] for d in self.kept])

        return self.site.probe(self.extents, run, self.corner, self.lengths)

    def box(self, n: int) -> tuple[list[Index], list[int]]:
        """The corner and the shape of the part of an operand that is read."""
        reach = generic.reach(self.anchor, n, list(map(Index, self.extents)))
        return operand_index(self.anchor, n, self.corner), [size.constant for size in reach]

    def copy_layout(self, n: int, dtype: DType) -> Layout:
        corner, shape = self.box(n)
        depth = [sum(d in self.depth for d in dim) / max(1, len(dim)) for dim in self._moves[n]]
        order = sorted(range(len(shape)), key=depth.__getitem__)
        strides = row_major([shape[d] for d in order])
        strides = [strides[order.index(d)] for d in range(len(shape))]
        return Layout.of(formulas.scalar_type(dtype), shape, corner, strides)

    def copy(self, n: int, dtype: DType) -> Copy:
        (corner, shape), layout = self.box(n), self.copy_layout(n, dtype)
        lengths = generic.reach(self.anchor, n, self.lengths)
        axes = loop.sweep(self.site, [self.anchor.operands[n]], [layout], shape, corner, lengths)
        threads = self.site.threads if layout.size >= _MIN_SHARED_COPY else 1
        axes = boxes.shared_out(axes, threads)
        return Copy(operand=n, shape=shape, strides=layout.strides, axes=axes)
