"""Copies of programs whose loops share a limited number of trips, so that every call ends."""

from collections.abc import Sequence
from functools import partial

from hloom.dialect import graph, hlo, traits
from hloom.dialect.bindings import Block, Operation, Value

MAX_TRIPS = 20_000


def inline(block: Block, *inputs: Value) -> list[Value]:
    """Copy `block` to the insertion point. The last input and the last result are fuel."""
    return _inline(block, {}, *inputs)


def has_loop(op: Operation) -> bool:
    return any(inner.name == "stablehlo.while" for inner in graph.walk(op))


def _inline(block: Block, mapping: dict[Value, Value], *inputs: Value) -> list[Value]:
    *arguments, fuel = inputs
    mapping.update(zip(block.arguments, arguments, strict=True))
    for op in graph.operations(block)[:-1]:
        if op.name in traits.CONTROL_FLOW and has_loop(op):
            copy = _loop if op.name == "stablehlo.while" else _branch
            *results, fuel = copy(op, mapping, fuel)
            mapping.update(zip(op.results, results, strict=True))
        else:
            graph.clone(op, mapping)
    return [*(mapping[value] for value in graph.yielded(block)), fuel]


def _loop(op: Operation, mapping: dict[Value, Value], fuel: Value) -> Sequence[Value]:
    def cond(*carries: Value) -> list[Value]:
        proceed, left = _inline(graph.body(op, 0), mapping, *carries)
        return [hlo.and_(proceed, hlo.compare("GT", left, hlo.full_like(left, 0)))]

    def body(*carries: Value) -> list[Value]:
        left = hlo.subtract(carries[-1], hlo.full_like(fuel, 1))
        return _inline(graph.body(op, 1), mapping, *carries[:-1], left)

    return hlo.while_([*(mapping[value] for value in op.operands), fuel], cond, body)


def _branch(op: Operation, mapping: dict[Value, Value], fuel: Value) -> Sequence[Value]:
    types, name = [*op.results.types, fuel.type], op.name.removeprefix("stablehlo.")
    copy = hlo.create(name, [mapping[op.operands[0]]], types, regions=len(op.regions))
    for index, block in enumerate(graph.blocks(op)):
        hlo.fill_region(copy, index, [], partial(_inline, block, mapping, fuel))
    return list(copy.results)
