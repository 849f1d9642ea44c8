"""What fusion needs to know about a block before it decides anything."""

from collections.abc import Sequence
from typing import NamedTuple

from hloom.dialect import graph, traits
from hloom.dialect.bindings import Operation, Value
from hloom.transforms import cost
from hloom.transforms.fusion import kinds

# Repeating a computation pays while it is about as cheap as the store and the load it saves.
_REPEATED_INSTRUCTIONS = 6
_REPEATED_BYTES_PER_BYTE = 2.25

_LARGE_BYTES = 512 << 10
_MAX_TRACKED_SLICES = 16

_SLICES = ("stablehlo.dynamic_slice", "stablehlo.gather", "stablehlo.slice")
_VIEWS = ("stablehlo.broadcast_in_dim", "stablehlo.reshape", "stablehlo.transpose")


class _Cone(NamedTuple):
    """What computing a value takes, back to the values that are stored anyway."""

    instructions: float
    loads: frozenset[Value]


_TOO_COSTLY = _Cone(float("inf"), frozenset())


class BlockFacts:
    """
    Attributes:
        stored: The values that something other than a kernel reads, so they must be in memory.
    """

    def __init__(self, ops: Sequence[Operation]) -> None:
        self.stored: set[Value] = set()
        self._updates: dict[Value, int] = {}
        # For each update that overwrites what a value is computed from, the largest slice read.
        self._slices: dict[Value, dict[int, int]] = {}
        self._cones: dict[Value, _Cone] = {}
        for position, op in enumerate(ops):
            self.stored.update(graph.captures(op))
            if kinds.of_root(op) is None:
                self.stored.update(op.operands)
            for index in range(kinds.tied_operands(op)):
                self._updates[_viewed(op.operands[index])] = position
        for op in ops:
            if kinds.is_map(op):
                self._cones[op.result] = self._cone(op)
                self._note_slices(op)

    def _note_slices(self, op: Operation) -> None:
        slices = [pair for x in op.operands for pair in self._slices.get(x, {}).items()]
        if op.name in _SLICES and (update := self._updates.get(_viewed(op.operands[0]))):
            slices.append((update, graph.size(op.result)))
        if slices:
            self._slices[op.result] = dict(sorted(slices)[-_MAX_TRACKED_SLICES:])

    def _cone(self, op: Operation) -> _Cone:
        if cost.is_expensive(op):
            return _TOO_COSTLY
        instructions: float = cost.instructions(op)
        loads: set[Value] = set()
        for operand in set(op.operands):
            cone = self._cones.get(operand)
            source = graph.producer(operand)
            is_private = graph.has_one_use(operand) and operand not in self.stored
            if cone is not None and (is_private or self.is_cheap_to_repeat(operand)):
                instructions += cone.instructions
                loads |= cone.loads
            elif is_private and source is not None and kinds.of_root(source) in kinds.WITH_EPILOGUE:
                # As an epilogue, the op is stored in place of its operand, for free.
                return _TOO_COSTLY
            else:
                loads.add(operand)
        if instructions <= _REPEATED_INSTRUCTIONS:
            return _Cone(instructions, frozenset(loads))
        if op.name in traits.DATA_MOVEMENT:
            # Data movement always fuses; what is too costly to repeat is stored in front of it.
            return _Cone(cost.instructions(op), frozenset(op.operands))
        return _TOO_COSTLY

    def is_cheap_to_repeat(self, value: Value) -> bool:
        return self._is_cheap(value, _REPEATED_BYTES_PER_BYTE)

    def is_expansion(self, value: Value) -> bool:
        """Whether a large value is cheaply made of far fewer bytes, as dequantised weights are."""
        return graph.size_in_bytes(value) >= _LARGE_BYTES and self._is_cheap(value, 0.6)

    def _is_cheap(self, value: Value, bytes_per_byte: float) -> bool:
        cone, elements = self._cones[value], graph.size(value)
        loaded = sum(min(graph.size(x), elements) * graph.dtype(x).bytes for x in cone.loads)
        allowed = bytes_per_byte * graph.size_in_bytes(value)
        return cone.instructions <= _REPEATED_INSTRUCTIONS and loaded <= allowed

    def is_updated_by(self, value: Value, position: int) -> bool:
        """Whether an op at or before `position` would like to update `value` in place."""
        return self._updates.get(_viewed(value), position + 1) <= position

    def is_overwritten_before(self, op: Operation, position: int) -> bool:
        """Whether `op` is a slice that, delayed to `position`, forces a copy of its operand."""
        return op.name in _SLICES and self.is_updated_by(op.operands[0], position)

    def feeds_own_update(self, op: Operation, position: int) -> bool:
        """Whether `op` stands for slices, no smaller than itself, of what `position` updates."""
        return graph.size(op.result) <= self._slices.get(op.result, {}).get(position, -1)


def _viewed(value: Value) -> Value:
    while (view := graph.producer(value, *_VIEWS)) is not None:
        value = view.operands[0]
    return value
