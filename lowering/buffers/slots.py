"""Shares memory between values whose lives do not overlap."""

import heapq
from bisect import bisect_left, insort
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from enum import Enum, auto

from hloom.dialect import abi, graph
from hloom.dialect.bindings import Operation, Value
from hloom.dialect.extents import Extents
from hloom.lowering.buffers.liveness import Liveness, Range

# Values this small live on the stack or in globals, where LLVM can keep them in registers.
SMALL_BYTES = 256


class Home(Enum):
    ARGUMENT = auto()
    RESULT = auto()
    CONSTANT = auto()
    TEMPORARY = auto()


@dataclass(eq=False)
class Slot:
    """Memory that holds one value after another. `ranges` are sorted and apart.

    Attributes:
        factors: If its values have extents, sizes whose true product is their bytes.
    """

    size: int
    home: Home
    ranges: list[Range]
    factors: Sequence[int] = ()
    merged_into: "Slot | None" = None

    @property
    def root(self) -> "Slot":
        slot = self
        while slot.merged_into is not None:
            slot = slot.merged_into
        return slot

    @property
    def hull(self) -> Range:
        return self.ranges[0][0], self.ranges[-1][1]


class Slots:
    """The slot of each value of one program, with as few copies between them as lives allow.

    A result in `aliases` holds that argument at first, and other values once it is dead.
    """

    def __init__(self, function: Operation, liveness: Liveness, aliases: Mapping[int, int]) -> None:
        self._liveness = liveness
        arguments = set(graph.body(function).arguments)
        extents = Extents.of(function)

        def slot(x: Value, home: Home, ranges: list[Range]) -> Slot:
            if not extents.any_varies([x]):
                return Slot(graph.size_in_bytes(x), home, ranges)
            factors = [*graph.shape(x), graph.dtype(x).bytes]
            return Slot(extents.greatest_bytes(x), home, ranges, factors)

        self._slots = {
            value: slot(value, _home(value, arguments), _disjoint(ranges))
            for value, ranges in liveness.ranges.items()
        }
        returned = graph.yielded(graph.body(function))
        end = liveness.end + 1
        self._results = [slot(x, Home.RESULT, [(end, end)]) for x in returned]
        for index, argument in aliases.items():
            donor = self.of(graph.body(function).arguments[argument])
            donor.home = Home.TEMPORARY
            _merge(donor, self.result(index))
        for copy in sorted(liveness.copies, key=lambda copy: -copy.loop_depth):
            _merge(self.of(copy.source), self.of(copy.destination))
        for index, value in enumerate(returned):
            _merge(self.of(value), self.result(index))
        for copy in liveness.reuses:
            _merge(self.of(copy.source), self.of(copy.destination))

    def of(self, value: Value) -> Slot:
        return self._slots[self._liveness.base(value)].root

    def result(self, index: int) -> Slot:
        return self._results[index].root


def _home(value: Value, arguments: set[Value]) -> Home:
    if value in arguments:
        return Home.ARGUMENT
    return Home.TEMPORARY if graph.producer(value, "stablehlo.constant") is None else Home.CONSTANT


def _disjoint(ranges: Iterable[Range]) -> list[Range]:
    joined: list[Range] = []
    for start, end in sorted(ranges):
        if joined and start <= joined[-1][1] + 1:
            joined[-1] = (joined[-1][0], max(end, joined[-1][1]))
        else:
            joined.append((start, end))
    return joined


def _merge(first: Slot, second: Slot) -> None:
    homes = {first.home, second.home}
    if first is second or Home.TEMPORARY not in homes or homes & {Home.ARGUMENT, Home.CONSTANT}:
        return
    small, large = sorted((first, second), key=lambda slot: len(slot.ranges))
    for start, end in small.ranges:
        after = bisect_left(large.ranges, (end + 1, 0))
        if after and large.ranges[after - 1][1] >= start:
            return
    for range_ in small.ranges:
        insort(large.ranges, range_)
    large.home = Home.RESULT if Home.RESULT in homes else Home.TEMPORARY
    large.size = max(large.size, small.size)
    small.merged_into = large


def aligned(size: int) -> int:
    return -(-size // abi.ALIGNMENT) * abi.ALIGNMENT


def pack(slots: Iterable[Slot]) -> tuple[dict[Slot, int], int]:
    """An offset for each slot, and the size of the arena that holds them."""
    offsets: dict[Slot, int] = {}
    live: list[tuple[int, int, int]] = []
    gaps: list[Range] = []
    top = 0
    for slot in sorted(slots, key=lambda slot: (slot.hull[0] // 2, -slot.size)):
        # A kernel may write over an operand only in the very same slot, so whole ops count here.
        start, end = (time // 2 for time in slot.hull)
        while live and live[0][0] < start:
            _release(gaps, heapq.heappop(live)[1:])
        size = aligned(slot.size)
        fits = [gap for gap in gaps if gap[1] - gap[0] >= size]
        at_top = gaps[-1:] if gaps and gaps[-1][1] == top else []
        low, high = gap = min(fits or at_top or [(top, top)], key=lambda gap: gap[1] - gap[0])
        if fits or at_top:
            gaps.remove(gap)
        if low + size < high:
            insort(gaps, (low + size, high))
        offsets[slot], top = low, max(top, low + size)
        heapq.heappush(live, (end, low, low + size))
    return offsets, top


def _release(gaps: list[Range], freed: Range) -> None:
    low, high = freed
    at = bisect_left(gaps, freed)
    if at < len(gaps) and gaps[at][0] == high:
        high = gaps.pop(at)[1]
    if at and gaps[at - 1][1] == low:
        at -= 1
        low = gaps.pop(at)[0]
    gaps.insert(at, (low, high))
