"""A bitonic sort of records in memory, as passes that each run several stages in registers.

It has no branch that depends on the data, and every pass splits among threads. All comparisons put
the greater record last, so the padding up to a power of two never moves and takes no memory.
"""

import itertools
from collections.abc import Sequence

from hloom.dialect import graph, native
from hloom.dialect.native import Var
from hloom.lowering.anchors.words import Record, Words
from hloom.lowering.kernels.frame import Frame, Kernel
from hloom.lowering.kernels.sort.networks import Block, reversed_lanes
from hloom.lowering.schedule.bitonic import Network, Pass
from hloom.lowering.vectorize.buffer import Buffer, Layout
from hloom.lowering.vectorize.nest import Bound


class Bitonic:
    """Defines a function for each kind of pass in `network`, and builds calls of them."""

    def __init__(self, kernel: Kernel, words: Words, network: Network) -> None:
        self._prefix, self._words = graph.symbol(kernel.fusion.function), words
        self._lane_bits = network.row_lanes.bit_length() - 1
        self._full_slots = network.length >> self._lane_bits
        self._caches, self._shape = network.caches, network.shape
        self.lanes, self.slots, self.passes = network.lanes, network.slots, network.passes
        for step in {self._name(step): step for step in self.passes}.values():
            self._define(step)

    def memory(self, frame: Frame, *rows: int) -> Buffer:
        return frame.scratch("records", Layout.of(self._words.type, [*rows, *self._shape]))

    def pad(self, memory: Buffer) -> None:
        """Fill the slots that records will not fill. Call it before storing those."""
        for slot in range(self._full_slots, self.slots):
            self._store(self._greatest(), self._slot(memory.pointer, slot))

    def run(
        self, frame: Frame, memory: Buffer, passes: Sequence[Pass], start: Bound, size: int
    ) -> None:
        """Run `passes` on an aligned range of slots, each part while it is in cache."""
        self._blocked(self._padding(frame, memory), passes, _var(start), size, self._caches)

    def groups(self, step: Pass) -> int:
        """How many groups there are, but for those that would only meet padding."""
        whole, rest = divmod(self.slots, step.span)
        reach = step.span // 2 if step.network == "mirror" else step.stride
        return (whole + (rest > reach)) * step.stride

    def run_groups(
        self, frame: Frame, memory: Buffer, step: Pass, first: Bound, end: Bound
    ) -> None:
        self._call(self._padding(frame, memory), step, _var(first), _var(end))

    def _padding(self, frame: Frame, memory: Buffer) -> list[Var]:
        """The memory, and a slot of this thread's that stands for all those past its end."""
        padding = frame.scratch("padding", Layout.of(self._words.type, self._shape[1:])).pointer
        if self._is_ragged:
            self._store(self._greatest(), padding)
        return [memory.pointer, padding]

    @property
    def _is_ragged(self) -> bool:
        return any(self.slots % step.span for step in self.passes)

    def _blocked(
        self,
        pointers: list[Var],
        passes: Sequence[Pass],
        start: Var,
        size: int,
        caches: Sequence[int],
    ) -> None:
        cache, *smaller = [cache for cache in caches if cache < min(size, self.slots)] or [0]
        for fits, group in itertools.groupby(passes, lambda step: step.span <= cache):
            steps = list(group)

            def in_cache(at: Var, steps: Sequence[Pass] = steps) -> None:
                self._blocked(pointers, steps, at, cache, smaller)

            if fits:
                native.for_(start, (start + size).min(self.slots), cache, in_cache)
                continue
            for step in steps:
                end = ((start + size) // step.radix).min(self.groups(step))
                self._call(pointers, step, start // step.radix, end)

    def sort(self, frame: Frame, memory: Buffer) -> None:
        self.run(frame, memory, self.passes, 0, max(step.span for step in self.passes))

    def _call(self, pointers: list[Var], step: Pass, first: Var, end: Var) -> None:
        native.call(self._name(step), [*pointers, _var(step.stride), first, end])

    def _name(self, step: Pass) -> str:
        return f"{self._prefix}.{step.network}{step.radix}"

    def _define(self, step: Pass) -> None:
        parameters = [native.ptr()] * 2 + [native.i64()] * 3
        is_strided, mirrors = step.network in ("mirror", "halve"), step.network == "mirror"

        def visit(group: Var) -> None:
            low = group & (stride - 1) if is_strided else group.like(0)
            first, pointers = (group - low) * step.radix, []
            for n in range(step.radix):
                is_mirrored = mirrors and n >= step.radix // 2
                within = stride - 1 - low if is_mirrored else low
                slot = first + within + (stride * n if is_strided else n)
                pointer = self._slot(memory, slot)
                if is_strided and self._is_ragged:
                    pointer = native.select(slot < self.slots, pointer, padding)
                pointers.append(pointer)
            records = self._network(step, [self._load(pointer) for pointer in pointers])
            for record, pointer in zip(records, pointers, strict=True):
                self._store(record, pointer)

        with native.function(self._name(step), parameters, no_inline=len(self.passes) > 1) as (
            memory,
            padding,
            stride,
            start,
            end,
        ):
            native.for_(start, end, 1, visit)

    def _network(self, step: Pass, records: list[Record]) -> list[Record]:
        if step.network == "sort":
            return Block(records, self._lane_bits).sort()
        if step.network == "finish":
            return Block(records, self._lane_bits).merge()
        if step.network == "mirror":
            half, lanes = step.radix // 2, (1 << self._lane_bits) - 1
            records[half:] = [reversed_lanes(record, lanes) for record in records[half:]]
        return Block(records, 0).merge(of_sorted_halves=step.network == "mirror")

    def _greatest(self) -> Record:
        return [self._words.greatest(self.lanes)] * self._words.count

    def _slot(self, memory: Var, slot: Bound) -> Var:
        return native.offset(memory, slot * (self._words.count * self.lanes), self._words.type)

    def _load(self, slot: Var) -> Record:
        type_ = native.vector_of(self._words.type, self.lanes)
        return [native.load(native.offset(slot, n, type_), type_) for n in range(self._words.count)]

    def _store(self, record: Record, slot: Var) -> None:
        for n, word in enumerate(record):
            native.store(word, native.offset(slot, n, word.type))


def _var(x: Bound) -> Var:
    return native.const(x, native.i64()) if isinstance(x, int) else x
