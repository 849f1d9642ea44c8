"""How many rows a block of a row kernel has, and whether working in such blocks pays."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from hloom.dialect.locks import cached_property
from hloom.dialect.target import Target
from hloom.transforms.fusion.dataflow import Tensor
from hloom.transforms.fusion.decision import Decision
from hloom.transforms.fusion.groups import Group, RowAxis
from hloom.transforms.fusion.kinds import Kind

# Fewer blocks would not keep the threads evenly busy. Their number must not depend on the threads,
# since the size of a block can change how sums round.
_MIN_BLOCKS = 8
# The register tiles of a product are repaid only over this many rows.
_MIN_PRODUCT_ROWS = 48
# A stage reads and writes a few blocks, which must fit the cache together.
_LIVE_BLOCKS = 4
# How many lines of a stream miss before the hardware prefetches it.
_RESTART_LINES = 4


class _Access(NamedTuple):
    """How a stage goes through a tensor: the long dimension that each axis cuts, if any."""

    tensor: Tensor
    dimensions: Sequence[int | None]
    is_packed: bool = False


class Blocking:
    """A block is one part of each outer axis, some of the next, and all of the rest.

    Attributes:
        axes: From the outermost in the largest tensor.
        block: How many parts of each axis a block has.
    """

    def __init__(self, stages: Sequence[Group], axes: Sequence[RowAxis], target: Target) -> None:
        self._stages, self._target = stages, target
        largest = max(_by_row(_accesses(stages, axes)), key=lambda access: access.tensor.type.bytes)
        order = sorted(range(len(axes)), key=lambda n: largest.dimensions[n] or 0)
        self.axes = [axes[n] for n in order]
        self._accesses = list(_accesses(stages, self.axes))
        self._rows = math.prod(axis.parts for axis in axes)
        self._bytes = largest.tensor.type.bytes
        row_bytes = max(1, self._bytes // self._rows)
        if any(stage.kind is Kind.CONTRACTION for stage in stages):
            rows = max(_MIN_PRODUCT_ROWS, target.l2_bytes // _LIVE_BLOCKS // row_bytes)
        else:
            rows = target.l1_bytes // _LIVE_BLOCKS // row_bytes
        most = max(1, min(self._rows // _MIN_BLOCKS, target.l2_bytes // row_bytes))
        rows = max(1, min(rows, most))
        self.block = self._block(rows)
        while rows < most and self._sliver() is not None:
            rows = min(2 * rows, most)
            self.block = self._block(rows)

    def _block(self, rows: int) -> list[int]:
        block = []
        for axis in reversed(self.axes):
            block.append(max(1, min(axis.parts, rows)))
            rows //= axis.parts
        return block[::-1]

    def pays(self, gained: float) -> Decision:
        """Whether this beats separate kernels that have `gained` that much already."""
        target = self._target
        if self._bytes < target.l1_bytes:
            return Decision.refuse("what passes between them stays in the first cache anyway")
        if self._rows < _MIN_BLOCKS:
            return Decision.refuse(f"{self._rows} rows are too few to share out")
        if self._bytes > self._rows * target.l2_bytes:
            return Decision.refuse(f"a row of {self._bytes // self._rows} bytes exceeds the cache")
        if (run := self._sliver()) is not None:
            return Decision.refuse(f"a block would be scattered in runs of {run} bytes")
        if self._saved_bytes - self._restarted_bytes < gained:
            return Decision.refuse("going through memory in blocks would cost more than it saves")
        if self.gain < gained:
            return Decision.refuse(
                "packing an operand for each block would cost more than it saves"
            )
        return Decision.allow()

    @cached_property
    def gain(self) -> float:
        """Over a kernel for each stage, in bytes that come from the second cache."""
        return self._saved_bytes - self._restarted_bytes - self._packed_bytes()

    def _box(self, access: _Access) -> list[int]:
        """The long dimensions of the part of a tensor that one block touches."""
        box = list(access.tensor.type.long)
        for d, axis, size in zip(access.dimensions, self.axes, self.block, strict=True):
            if d is not None:
                box[d] = box[d] // axis.parts * size
        return box

    def _runs(self) -> Iterator[tuple[_Access, int]]:
        """The large tensors of which a block is not one stretch, and the bytes of each stretch."""
        for access in self._accesses:
            type_ = access.tensor.type
            if type_.bytes >= self._target.l1_bytes:
                box = self._box(access)
                cut = max((d for d, size in enumerate(box) if size < type_.long[d]), default=0)
                if math.prod(box[:cut]) > 1:
                    yield access, math.prod(box[cut:]) * type_.dtype.bytes

    def _sliver(self) -> int | None:
        """The length of a run that is too short to stream through, if there is one."""
        machine = self._target.machine
        for access, run in self._runs():
            if run < (machine.line_bytes if access.is_packed else machine.owned_bytes):
                return run
        return None

    @cached_property
    def _restarted_bytes(self) -> float:
        """The hardware prefetcher finds each run anew."""
        runs = {a.tensor: a.tensor.type.bytes // run for a, run in self._runs() if not a.is_packed}
        return sum(runs.values()) * _RESTART_LINES * self._target.machine.line_bytes

    @cached_property
    def _saved_bytes(self) -> float:
        """Separate kernels would go through a tensor each time that a stage does, not just once."""
        seen: set[Tensor] = set()
        saved = 0.0
        for x, *_ in _by_row(self._accesses):
            saved += self._traffic(x.type.bytes) if x in seen else 0
            seen.add(x)
        passed = {x for stage in self._stages for x in stage.roots}
        read = {x for stage in self._stages for x in stage.inputs}
        return saved + sum(self._traffic(x.type.bytes) for x in passed & read)

    def _packed_bytes(self) -> float:
        """What products pack of their operands, beyond packing each once."""
        blocks = math.prod(-(-a.parts // n) for a, n in zip(self.axes, self.block, strict=True))
        total = 0.0
        for access in self._accesses:
            if access.is_packed and None in access.dimensions:
                type_ = access.tensor.type
                each = math.prod(self._box(access)) * type_.dtype.bytes
                total += blocks * self._traffic(each) - self._traffic(type_.bytes)
        return total

    def _traffic(self, size: int) -> float:
        """The cost of going through `size` bytes, in bytes that come from the second cache."""
        machine, beyond = self._target.machine, max(0, size - self._target.l2_bytes)
        slowdown = machine.cached_bytes_per_nanosecond / machine.far_bytes_per_nanosecond
        return size + beyond * (slowdown - 1)


def _accesses(stages: Sequence[Group], axes: Sequence[RowAxis]) -> Iterator[_Access]:
    for stage in stages:
        own = [axis.dimensions[stage] for axis in axes]
        for x, reads in stage.inputs.items():
            dimensions = []
            for axis, d in zip(axes, own, strict=True):
                links = {read.place.links.get(d) for read in reads}
                link = links.pop() if len(links) == 1 else None
                dimensions.append(link.dimension if link and link.parts % axis.parts == 0 else None)
            yield _Access(x, dimensions, any(read.is_contracted for read in reads))
        yield from (_Access(x, own) for x in stage.roots)


def _by_row(accesses: Iterator[_Access] | Sequence[_Access]) -> Iterator[_Access]:
    """Those in which each block has a part of the tensor to itself."""
    return (access for access in accesses if None not in access.dimensions)
