"""Sorting networks on records that are in registers."""

from collections.abc import Iterator, Sequence

from hloom.lowering.anchors.words import Record, exchange

# Shuffles that stay within this many bits are the cheapest on x86.
_SHUFFLE_BLOCK_BITS = 128


def odd_even_pairs(count: int) -> Iterator[tuple[int, int]]:
    """Batcher's odd-even merge sort."""
    for level in range((count - 1).bit_length()):
        run = 1 << level
        for distance in (run >> n for n in range(level + 1)):
            for start in range(distance % run, count - distance, 2 * distance):
                for i in range(start, min(start + distance, count - distance)):
                    if i // (2 * run) == (i + distance) // (2 * run):
                        yield i, i + distance


def reversed_lanes(record: Record, mask: int) -> Record:
    """Each lane changes places with the one whose number differs in the bits of `mask`."""
    return [x.shuffle([lane ^ mask for lane in range(x.lanes or 1)]) for x in record]


class Block:
    """A sequence that lies in a few vectors of records.

    Each bit of a position in the sequence is either a bit of the number of the vector or a bit of
    the lane. Only the former can be compared along, so shuffles trade one for the other. With no
    lane bits, each lane is a sequence of its own.
    """

    def __init__(self, records: Sequence[Record], lane_bits: int) -> None:
        self.records = list(records)
        self._bits = lane_bits + (len(records) - 1).bit_length()
        self._in_lane = list(range(lane_bits))
        self._in_vector = list(range(lane_bits, self._bits))
        # How many of the lane bits count within a shuffle block.
        self._near = (_SHUFFLE_BLOCK_BITS // records[0][0].bits).bit_length() - 1

    def sort(self) -> list[Record]:
        for i, j in odd_even_pairs(len(self.records)):
            self._exchange(i, j)
        # The order of the input means nothing, so each lane now counts as a sorted run.
        sorted_bits = len(self._in_vector)
        self._in_vector = list(range(sorted_bits))
        self._in_lane = list(range(sorted_bits, self._bits))
        levels = range(sorted_bits, self._bits)
        return self._run([(bit, bit == top) for top in levels for bit in range(top, -1, -1)])

    def merge(self, of_sorted_halves: bool = False) -> list[Record]:
        """Sort a bitonic sequence, or one whose halves are sorted."""
        top = self._bits - 1
        return self._run([(bit, of_sorted_halves and bit == top) for bit in range(top, -1, -1)])

    def _run(self, stages: Sequence[tuple[int, bool]]) -> list[Record]:
        """A stage compares along one bit; if it mirrors, along all lower ones at the same time."""
        for number, (bit, mirrors) in enumerate(stages):
            if bit in self._in_lane:
                upcoming = [later for later, _ in stages[number:]] + list(range(self._bits))[::-1]
                self._trade(bit, max(self._in_vector, key=upcoming.index))
            step = 1 << self._in_vector.index(bit)
            partner = step | (_mask_below(self._in_vector, bit) if mirrors else 0)
            for i in range(len(self.records)):
                if not i & step:
                    # A mirrored half is bitonic too, so its lanes need not be turned back.
                    lanes = _mask_below(self._in_lane, bit) if mirrors else 0
                    self.records[i ^ partner] = reversed_lanes(self.records[i ^ partner], lanes)
                    self._exchange(i, i ^ partner)
        return self._in_order()

    def _exchange(self, i: int, j: int) -> None:
        self.records[i], self.records[j] = exchange(self.records[i], self.records[j])

    def _trade(self, lane_bit: int, vector_bit: int) -> None:
        """Move `lane_bit` out of the lanes and `vector_bit` in, by one shuffle a vector."""
        old, at = self._in_lane, self._in_lane.index(lane_bit)
        new = [bit for bit in old if bit != lane_bit]
        # Within a block, one instruction interleaves two vectors, or takes every other lane.
        new.insert(self._near - 1 - at if at < self._near else at, vector_bit)
        lanes = 1 << len(old)
        weights = {bit: 1 << n for n, bit in enumerate(old)} | {vector_bit: lanes}
        low = [_spread(lane, [weights[bit] for bit in new]) for lane in range(lanes)]
        high = [lane + weights[lane_bit] for lane in low]
        place = self._in_vector.index(vector_bit)
        for i in range(len(self.records)):
            if not i >> place & 1:
                pairs = list(zip(self.records[i], self.records[i | 1 << place], strict=True))
                self.records[i] = [a.shuffle(low, b) for a, b in pairs]
                self.records[i | 1 << place] = [a.shuffle(high, b) for a, b in pairs]
        self._in_lane, self._in_vector[place] = new, lane_bit

    def _in_order(self) -> list[Record]:
        count = len(self._in_lane)
        if not count:
            return self.records
        while max(self._in_lane) >= count:
            self._trade(max(self._in_lane), min(self._in_vector))
        lane_weights = [1 << self._in_lane.index(bit) for bit in range(count)]
        weights = [1 << self._in_vector.index(bit) for bit in range(count, self._bits)]
        lanes = [_spread(lane, lane_weights) for lane in range(1 << count)]
        return [
            [x.shuffle(lanes) for x in self.records[_spread(i, weights)]]
            for i in range(len(self.records))
        ]


def _mask_below(bits: Sequence[int], limit: int) -> int:
    return sum(1 << n for n, bit in enumerate(bits) if bit < limit)


def _spread(number: int, weights: Sequence[int]) -> int:
    return sum(weight for n, weight in enumerate(weights) if number >> n & 1)
