"""Sorts the loops of a contraction into batch, rows, columns and depth."""

import itertools
import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

from hloom.dialect import graph, native
from hloom.dialect.bindings import Operation, Value
from hloom.dialect.indexing.index import Index, row_major
from hloom.lowering.kernels import anchored
from hloom.lowering.kernels.contraction.plan import Layout, Plan, block, register_tile
from hloom.lowering.kernels.kernel import Frame
from hloom.lowering.vectorize.buffer import Buffer, element_bytes
from hloom.lowering.vectorize.evaluator import Evaluator, operand_index
from hloom.lowering.vectorize.nest import Axis
from hloom.lowering.vectorize.tiling import Probe

# With no more rows or columns than this, or no more depth, too little is reused to repay packing.
_THIN = 4
_SHALLOW = 8
# Steps this far apart use one element of each cache line, and few sets of the cache.
_FAR_BYTES = 1024


@dataclass(frozen=True)
class Roles:
    """The loops, longer than one, that each operand has to itself, and those that both have."""

    extents: Sequence[int]
    free: tuple[list[int], list[int]]
    batch: list[int]
    depth: list[int]

    @classmethod
    def of(cls, generic: Operation, extents: Sequence[int]) -> "Roles":
        kept = anchored.kept_loops(generic)
        used = [{d for loops in _loops(generic, n) for d in loops} for n in range(2)]
        long = [d for d in kept if extents[d] > 1]
        left, right = ([d for d in long if d not in used[1 - n]] for n in range(2))
        depth = [d for d, size in enumerate(extents) if size > 1 and d not in kept]
        return cls(extents, (left, right), [d for d in long if d not in left + right], depth)

    def size(self, loops: Sequence[int]) -> int:
        return math.prod(self.extents[d] for d in loops)

    @property
    def is_thin(self) -> bool:
        return min(map(self.size, self.free)) <= _THIN or self.size(self.depth) <= _SHALLOW


def _loops(generic: Operation, operand: int) -> list[list[int]]:
    """The loops that each dimension of an operand moves with."""
    count = len(generic.attributes["iterator_types"])
    steps = [
        operand_index(generic, operand, [Index(int(d == loop)) for d in range(count)])
        for loop in range(count)
    ]
    rank = graph.rank(generic.operands[operand])
    return [[loop for loop in range(count) if steps[loop][d].constant] for d in range(rank)]


class Analysis:
    """How the operands and the results of a contraction lie in memory."""

    def __init__(self, frame: Frame, corner: Sequence[Index], extents: Sequence[int]) -> None:
        self._frame = frame
        self._corner = corner
        self._generic = frame.fusion.anchor
        self._element = self._generic.results[0].type.element_type
        self.roles = Roles.of(self._generic, extents)
        self._probes = [self._probe([n]) for n in range(2)]
        self.left = min(range(2), key=self._cost)

    def _probe(self, operands: Sequence[int], with_results: bool = False) -> Probe:
        def run(evaluator: Evaluator, point: list[Index]) -> list[tuple[Buffer, Index]]:
            loops = [start + i for start, i in zip(self._corner, point, strict=True)]
            for operand in operands:
                evaluator.read_operand(self._generic, operand, loops)
            if not with_results:
                return []
            zero = native.const(0, self._element)
            return anchored.store_results(self._frame, loops, [zero], evaluator.trace)

        return Probe.run(self.roles.extents, self._frame.sources, self._frame.target, run)

    def _stride(self, operand: int, loop: int) -> int:
        probe = self._probes[operand]
        return max((abs(o.coefficient(probe.point[loop])) for _, o in probe.trace.loads), default=0)

    def _columns(self, right: int) -> list[Axis]:
        """Lanes run along the last of these. The others start products of their own."""
        return self._probe([right], with_results=True).axes(self.roles.free[right])

    def _cost(self, left: int) -> float:
        """Cycles for one product, with operand `left` giving the rows."""
        roles, right, target = self.roles, 1 - left, self._frame.target
        rows, all_columns, depth = map(
            roles.size, (roles.free[left], roles.free[right], roles.depth)
        )
        axis = self._columns(right)[-1]
        size = element_bytes(self._element)
        tile = register_tile(rows, axis.size, size, target)
        is_contiguous = self._stride(right, axis.dims[-1]) == 1
        is_innermost = axis.dims[-1] == max(*roles.batch, *roles.free[0], *roles.free[1])
        packing = (0.3 if is_contiguous else 0.5) + bool(self._probes[right].trace.conditions)
        copied = graph.size(self._generic.operands[left]) / roles.size(roles.batch)
        # Rows that come from memory are not prefetched, as panels are.
        return (
            tile.cover(rows, axis.size) * (all_columns // axis.size) * depth
            + packing * all_columns * depth * -(-rows // 512)
            + (0 if self._is_addressable(left) else 0.7 * copied)
            + (0.3 * rows * depth if rows * depth * size > target.l2_bytes else 0)
            + (0 if is_innermost else 2.0 * rows * all_columns)
        )

    def _strided_read(self, operand: int) -> tuple[Buffer, Index] | None:
        """The one load that moves with the loops, if it is never skipped."""
        probe = self._probes[operand]
        moving = [load for load in probe.trace.loads if any(map(load[1].moves, probe.point))]
        return moving[0] if len(moving) == 1 and not probe.trace.conditions else None

    def _is_plain(self, operand: int) -> bool:
        """Whether the elements lie in memory as they are."""
        read, names = self._strided_read(operand), self._probes[operand].trace.ops
        # Any other loads, and all arithmetic, must be for the start of a dynamic slice.
        is_computed = any(name.endswith("f") or name.startswith("math") for name in names)
        return read is not None and read[0].element == self._element and not is_computed

    def _is_addressable(self, operand: int) -> bool:
        """Whether the microkernel can take the rows straight from memory."""
        probe, roles, read = self._probes[operand], self.roles, self._strided_read(operand)
        if read is None or not self._is_plain(operand):
            return False
        if any(read[1].divides(probe.point[d]) for d in roles.depth):
            return False
        step = min(self._stride(operand, d) for d in roles.depth) * element_bytes(self._element)
        return step < _FAR_BYTES or roles.size(roles.depth) <= 8

    def copied_operand(self) -> tuple[Value, list[int]] | None:
        """The left operand, if it must be copied, and the copy's dimensions from the outermost."""
        return None if self._is_addressable(self.left) else self.with_depth_last(self.left)

    def runs_along_depth(self, operand: int) -> bool:
        return any(self._stride(operand, d) == 1 for d in self.roles.depth)

    def with_depth_last(self, operand: int) -> tuple[Value, list[int]]:
        loops = _loops(self._generic, operand)
        long = [[d for d in dim if self.roles.extents[d] > 1] for dim in loops]
        depth = [sum(d in self.roles.depth for d in dim) / max(1, len(dim)) for dim in long]
        return self._generic.operands[operand], sorted(range(len(loops)), key=depth.__getitem__)

    def plan(self, threads: int, constants: Collection[int] = ()) -> Plan:
        """Call this once the left operand's source is final.

        `constants` are the arguments whose elements may be put in another order.
        """
        roles, right = self.roles, 1 - self.left
        *others, columns = self._columns(right)
        outer = [*(Axis([d], [roles.extents[d]]) for d in roles.batch), *others]
        rows = Axis(roles.free[self.left], [roles.extents[d] for d in roles.free[self.left]])
        # Packing transposes best along the depth that is contiguous; else follow the rows' layout.
        self._probes[self.left] = self._probe([self.left])
        argument = self._constant_argument(constants)
        is_free = argument is not None or self._stride(right, columns.dims[-1]) == 1
        guide = self.left if is_free else right
        order = sorted(roles.depth, key=lambda d: -self._stride(guide, d))
        depth = self._probe([0, 1]).axes(order)
        size, target = element_bytes(self._element), self._frame.target
        layout = self._layout(columns, depth, argument)
        return block(self.left, layout, outer, rows, columns, depth, size, target, threads)

    def _layout(self, columns: Axis, depth: Sequence[Axis], argument: int | None) -> Layout:
        right = 1 - self.left
        probe, read = self._probes[right], self._strided_read(right)
        is_transposed = probe.transposed_axis([depth[-1], replace(columns, shape=[1 << 20])])
        if read is None or any(map(read[1].divides, probe.point)):
            return Layout((), 0, None, is_transposed is not None, False)
        strides = [read[1].coefficient(i) for i in probe.point]
        steps = [strides[axis.dims[-1]] for axis in depth]
        pairs = itertools.pairwise(zip(steps, depth, strict=True))
        is_flat = all(outer == inner * axis.size for (outer, _), (inner, axis) in pairs)
        return Layout(
            strides,
            strides[columns.dims[-1]],
            steps[-1] if is_flat else None,
            is_transposed is not None,
            self._is_plain(right),
            argument,
            read[1].constant,
        )

    def _constant_argument(self, constants: Collection[int]) -> int | None:
        """The one among `constants` that the right operand is a strided view of."""
        probe = self._probes[1 - self.left]
        if (
            not constants
            or probe.trace.ops
            or len(probe.trace.loads) != 1
            or not self._is_plain(1 - self.left)
        ):
            return None
        buffer, offset = probe.trace.loads[0]
        if not offset.is_function_of(probe.point):
            return None
        elsewhere = self._probe([self.left], with_results=True).trace.loads
        if any(map(offset.divides, probe.point)) or any(other is buffer for other, _ in elsewhere):
            return None
        sources, arguments = self._frame.sources, self._frame.fusion.arguments
        return next((n for n in constants if sources[arguments[n]] is buffer), None)


def strides(shape: Sequence[int], order: Sequence[int]) -> list[int]:
    """Strides for a dense layout whose dimensions run in `order`, from the outermost."""
    permuted = row_major([shape[d] for d in order])
    return [permuted[order.index(d)] for d in range(len(shape))]
