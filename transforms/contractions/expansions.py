"""Keeps narrow weights narrow until they are multiplied.

An expansion is a large tensor that is cheaply made of far fewer bytes, as dequantised weights are.
Each reader gets its own copy of the ops, inside its loops, and later passes store none of them.
"""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from hloom.dialect import graph, traits
from hloom.dialect.bindings import Module, Operation, Value, ir
from hloom.dialect.passes import Options, module_pass
from hloom.transforms import cost
from hloom.transforms.fusion import blocks, kinds
from hloom.transforms.fusion.kinds import Kind

# Eight bits for each f32 and their scales are under this, and bf16 is too.
_BYTES_PER_BYTE = 0.6
# Unpacking, a zero point and a scale, with the broadcasts and reshapes between them.
_MAX_OPS = 48
_MAX_DEPTH = 16
# A division passes, and no transcendental function.
_MAX_INSTRUCTIONS = 8
# The code book of a format such as NF4.
_MAX_TABLE = 256
_LOOKUPS = ("stablehlo.dynamic_slice", "stablehlo.gather")


class _Recipe(NamedTuple):
    """The ops that make a value, each after its sources, and the share of each value they load."""

    ops: tuple[Operation, ...]
    loads: Mapping[Value, float]

    @property
    def bytes(self) -> float:
        return sum(graph.size_in_bytes(x) * share for x, share in self.loads.items())


@module_pass("hloom-sink-expansions", optional=True)
def sink_expansions(module: Module, options: Options) -> None:
    """Dequantise weights where they are read, and never into memory."""
    bodies, target = blocks.program_blocks(module), options.target
    known: dict[Value, _Recipe] = {}
    found = []
    for op in (op for block in bodies for op in reversed(graph.operations(block))):
        for n in _weights(op):
            if (size := graph.size_in_bytes(op.operands[n])) >= target.l1_bytes:
                recipe = _recipe(op.operands[n], known, _MAX_DEPTH)
                if recipe.ops and recipe.bytes <= _BYTES_PER_BYTE * size:
                    found.append((op, n, recipe))
    # Wide copies that stay in cache together are quicker to load than to compute again.
    if 2 * sum(map(graph.size_in_bytes, {op.operands[n] for op, n, _ in found})) < target.l2_bytes:
        return
    for op, n, recipe in found:
        copies: dict[Value, Value] = {}
        with ir.InsertionPoint(op):
            for step in recipe.ops:
                graph.clone(step, copies).attributes[kinds.EXPANDS] = ir.UnitAttr.get()
        op.operands[n] = copies[op.operands[n]]
    for block in bodies:
        graph.erase_dead(block)


def _weights(op: Operation) -> Iterator[int]:
    """The operands that `op` multiplies, or of which it looks up some rows."""
    if op.name in ("stablehlo.dot_general", "stablehlo.convolution"):
        yield from range(2)
    elif op.name == "stablehlo.composite" and kinds.of_root(op) is Kind.ATTENTION:
        yield from range(1, len(op.operands))
    elif op.name in _LOOKUPS and graph.size(op.result) < graph.size(op.operands[0]):
        yield from [0] * _is_cheap(op)


def _is_cheap(op: Operation) -> bool:
    if op.name == "stablehlo.gather" and graph.size(op.operands[0]) <= _MAX_TABLE:
        return True
    is_plain = kinds.is_map(op) and not kinds.tied_operands(op) and not len(op.regions)
    return is_plain and cost.instructions(op) <= _MAX_INSTRUCTIONS


def _recipe(x: Value, known: dict[Value, _Recipe], depth: int) -> _Recipe:
    """The one that loads the fewest bytes. A tie goes on, as two halves may share a source."""
    op, stored = graph.producer(x), _Recipe((), {x: 1})
    if x in known:
        return known[x]
    if op is not None and kinds.is_free(op):
        return _Recipe((), {})
    if op is None or not depth or not _is_cheap(op):
        return stored
    ops: dict[Operation, None] = {}
    loads: dict[Value, float] = {}
    for n, operand in enumerate(op.operands):
        source = _recipe(operand, known, depth - 1)
        part = (
            graph.size(x) / max(1, graph.size(operand)) if op.name in traits.SLICES and not n else 1
        )
        ops |= dict.fromkeys(source.ops)
        for value, share in source.loads.items():
            loads[value] = max(loads.get(value, 0), share * min(1, part))
    recipe = _Recipe((*ops, op), loads)
    known[x] = recipe if len(ops) < _MAX_OPS and recipe.bytes <= stored.bytes else stored
    return known[x]
