"""What fusion needs to know about a block before it decides anything."""

import math
from typing import NamedTuple

from hloom.dialect import traits
from hloom.dialect.target import Target
from hloom.transforms.fusion import kinds
from hloom.transforms.fusion.dataflow import Dataflow, Node, Tensor

# Repeating a computation pays while it is about as cheap as the store and the load it saves.
_REPEATED_INSTRUCTIONS = 6
_REPEATED_BYTES_PER_BYTE = 2.25
_MAX_TRACKED_SLICES = 16


class _Cone(NamedTuple):
    """What computing a tensor takes, back to the tensors that are stored anyway."""

    instructions: float
    loads: frozenset[Tensor]
    bytes: float


_TOO_COSTLY = _Cone(math.inf, frozenset(), math.inf)


class BlockFacts:
    """
    Attributes:
        stored: The tensors that must be in memory, whatever their readers would like.
        heights: For each map, the length of the longest chain of maps that ends in it.
    """

    def __init__(self, flow: Dataflow, target: Target) -> None:
        self.target = target
        self.stored: set[Tensor] = set(flow.escapes)
        self.heights: dict[Tensor, int] = {}
        self._updates: dict[Tensor, int] = {}
        # For each update that overwrites what a tensor is computed from, the largest slice read.
        self._slices: dict[Tensor, dict[int, int]] = {}
        self._cones: dict[Tensor, _Cone] = {}
        for node in flow.nodes:
            for x in node.operands[: node.form.tied_operands]:
                self._updates[_viewed(x)] = node.position
        for node in flow.nodes:
            if node.form.is_map:
                (result,) = node.results
                heights = [self.heights.get(x, 0) for x in node.operands]
                self.heights[result] = 1 + max(heights, default=0)
                self._cones[result] = self._cone(node)
                if self._updates:
                    self._note_slices(node)

    def _note_slices(self, node: Node) -> None:
        slices = [pair for x in node.operands for pair in self._slices.get(x, {}).items()]
        if node.name in traits.SLICES and (update := self._updates.get(_viewed(node.operands[0]))):
            slices.append((update, node.results[0].type.size))
        if slices:
            self._slices[node.results[0]] = dict(sorted(slices)[-_MAX_TRACKED_SLICES:])

    def _cone(self, node: Node) -> _Cone:
        if node.form.is_expensive:
            return _TOO_COSTLY
        instructions: float = node.form.instructions
        loads: set[Tensor] = set()
        for x in set(node.operands):
            cone = self._cones.get(x)
            is_private = len(x.users) == 1 and x not in self.stored
            if cone is not None and (is_private or self.is_cheap_to_repeat(x)):
                instructions += cone.instructions
                loads |= cone.loads
            elif is_private and x.producer and x.producer.form.kind in kinds.WITH_EPILOGUE:
                # As an epilogue, the op is stored in place of its operand, for free.
                return _TOO_COSTLY
            else:
                loads.add(x)
        if instructions > _REPEATED_INSTRUCTIONS:
            if node.name not in traits.DATA_MOVEMENT:
                return _TOO_COSTLY
            # Data movement always fuses; what is too costly to repeat is stored in front of it.
            instructions, loads = node.form.instructions, set(node.operands)
        elements = node.results[0].type.size
        loaded = sum([min(x.type.size, elements) * x.type.dtype.bytes for x in loads])
        return _Cone(instructions, frozenset(loads), loaded)

    def is_cheap_to_repeat(self, x: Tensor) -> bool:
        return self._cones[x].bytes <= _REPEATED_BYTES_PER_BYTE * x.type.bytes

    def is_updated_by(self, x: Tensor, position: int) -> bool:
        """Whether an op at or before `position` would like to update `x` in place."""
        return bool(self._updates) and self._updates.get(_viewed(x), position + 1) <= position

    def is_overwritten_before(self, node: Node, position: int) -> bool:
        """Whether `node` is a slice that, delayed to `position`, forces a copy of its operand."""
        return node.name in traits.SLICES and self.is_updated_by(node.operands[0], position)

    def feeds_own_update(self, x: Tensor, position: int) -> bool:
        """Whether `x` stands for slices, no smaller than itself, of what `position` updates."""
        return x in self._slices and x.type.size <= self._slices[x].get(position, -1)


def _viewed(x: Tensor) -> Tensor:
    while x.producer is not None and x.producer.name in traits.VIEWS:
        x = x.producer.operands[0]
    return x
