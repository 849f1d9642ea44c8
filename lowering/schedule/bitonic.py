"""A bitonic sort of records in memory, as passes that each run several stages in registers."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from hloom.dialect.locks import cached_property
from hloom.dialect.target import Target
from hloom.lowering.anchors.words import Words

# Up to this many vectors, one network is faster than several passes, although it spills.
_MAX_SINGLE_NETWORK = 32


class Pass(NamedTuple):
    """Loads groups of `radix` slots that are `stride` apart, runs a network, and stores them.

    "sort" sorts a block. "mirror" starts the merge of two sorted runs, "halve" goes on with it, and
    "finish" ends it within a block.
    """

    network: Literal["sort", "mirror", "halve", "finish"]
    radix: int
    stride: int

    @property
    def span(self) -> int:
        """Records stay within aligned ranges of this many slots."""
        return self.radix * self.stride


@dataclass(frozen=True, kw_only=True)
class Network:
    """Sorts `length` records of `words` words. A slot of memory holds one vector of each word.

    Attributes:
        row_lanes: How many lanes one row runs through: all, or just its own.
        radix: How many slots a pass holds in registers.
        block: How many slots the first pass sorts.
        caches: How many slots fit each cache, the largest first.
    """

    length: int
    words: int
    lanes: int
    row_lanes: int
    radix: int
    block: int
    caches: Sequence[int]

    @property
    def slots(self) -> int:
        return -(-self.length // (self.row_lanes * self.block)) * self.block

    @property
    def shape(self) -> list[int]:
        return [self.slots, self.words, self.lanes]

    @cached_property
    def passes(self) -> list[Pass]:
        passes, stages_a_pass = [Pass("sort", self.block, 1)], self.radix.bit_length() - 1
        for level in range((self.slots // self.block - 1).bit_length()):
            radix = 2 << level % stages_a_pass
            stride = (self.block << level + 1) // radix
            passes.append(Pass("mirror", radix, stride))
            while stride > self.block:
                stride //= self.radix
                passes.append(Pass("halve", self.radix, stride))
            passes.append(Pass("finish", self.block, 1))
        return passes


def network(words: Words, length: int, target: Target, across_rows: bool = False) -> Network:
    lanes = target.lanes(words.bits // 8)
    row_lanes = 1 if across_rows else lanes
    used = -(-length // row_lanes)
    # An exchange needs as many registers again as it has records.
    radix = 8 if 16 * words.count <= target.registers else 4
    if across_rows and used * words.count <= _MAX_SINGLE_NETWORK:
        block = used
    else:
        block = min(radix, max(2, 1 << (used - 1).bit_length()))
    slots = (
        size // 2 // (words.count * target.vector_bytes)
        for size in (target.l2_bytes, target.l1_bytes)
    )
    return Network(
        length=length,
        words=words.count,
        lanes=lanes,
        row_lanes=row_lanes,
        radix=radix,
        block=block,
        caches=[max(radix, 1 << (max(1, count).bit_length() - 1)) for count in slots],
    )
