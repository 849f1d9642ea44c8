"""Inlining of calls and composites.

Upstream's inliner canonicalises as it goes, and its folders do not keep IEEE 754 results.
"""

from collections.abc import Mapping
from graphlib import CycleError, TopologicalSorter

from hloom.dialect import graph, traits
from hloom.dialect.bindings import Module, Operation, Value, ir
from hloom.dialect.errors import unsupported

# A few dozen functions that each call the next twice would otherwise expand without end.
MAX_INLINED_OPS = 2_000_000

_CALLEE_ATTRIBUTES = {"func.call": "callee", "stablehlo.composite": "decomposition"}


def inline_calls(module: Module, with_call_sites: bool = False) -> None:
    """Leave only the public functions and the decompositions of kept composites, free of calls.

    `with_call_sites` adds each call to the locations of its ops. JAX calls one function for every
    `jnp.sort` of a shape, so only the call has the user's line.
    """
    functions = {graph.symbol(function): function for function in graph.functions(module)}
    public = [name for name, function in functions.items() if graph.is_public(function)]
    calls, sizes = _reachable_calls(functions, public)
    references = (_callee(op) for ops in calls.values() for op in ops if _is_kept(op))
    kept = {*public, *references}
    for name in _callees_first(calls):
        sizes[name] += sum(sizes[_callee(op)] for op in calls[name] if not _is_kept(op))
        if calls[name] and sizes[name] > MAX_INLINED_OPS:
            reason = f"@{name} has more than {MAX_INLINED_OPS} ops once its calls are inlined"
            raise unsupported(functions[name], reason)
        # Only the functions that stay are expanded, from the top down. Expanding every callee
        # first would copy the end of a chain of calls once for each link.
        if name in kept:
            _expand(calls[name], functions, with_call_sites)
    for name, function in functions.items():
        if name not in kept:
            function.erase()


def _callee(op: Operation) -> str:
    return str(op.attributes[_CALLEE_ATTRIBUTES[op.name]].value)


def _is_kept(op: Operation) -> bool:
    return traits.is_elementwise_composite(op) or traits.is_top_k(op)


def _reachable_calls(
    functions: Mapping[str, Operation], roots: list[str]
) -> tuple[dict[str, list[Operation]], dict[str, int]]:
    """For each function that `roots` reach, the calls in it and its number of ops."""
    calls: dict[str, list[Operation]] = {}
    sizes: dict[str, int] = {}
    pending = list(roots)
    while pending:
        name = pending.pop()
        if name in calls:
            continue
        if len(graph.blocks(functions[name])) != 1:
            raise unsupported(functions[name], f"@{name} must have a body of exactly one block")
        ops = graph.walk(functions[name])
        sizes[name] = len(ops)
        calls[name] = [op for op in ops if op.name in _CALLEE_ATTRIBUTES]
        for op in calls[name]:
            if _callee(op) not in functions:
                raise unsupported(op, f"refers to @{_callee(op)}, which is not a function")
            pending.append(_callee(op))
    return calls, sizes


def _callees_first(calls: Mapping[str, list[Operation]]) -> list[str]:
    callees = {name: [_callee(op) for op in ops] for name, ops in calls.items()}
    try:
        return list(TopologicalSorter(callees).static_order())
    except CycleError as error:
        cycle = error.args[1][::-1]
        call = calls[cycle[0]][callees[cycle[0]].index(cycle[1])]
        path = " -> ".join(f"@{name}" for name in cycle)
        raise unsupported(call, f"is recursive ({path}); use stablehlo.while instead") from None


def _expand(
    calls: list[Operation], functions: Mapping[str, Operation], with_call_sites: bool
) -> None:
    pending = list(calls)
    while pending:
        call = pending.pop()
        if _is_kept(call):
            continue
        block = graph.body(functions[_callee(call)])
        mapping: dict[Value, Value] = dict(zip(block.arguments, call.operands, strict=True))
        with ir.InsertionPoint(call):
            for op in graph.operations(block)[:-1]:
                copy = graph.clone(op, mapping)
                inside = graph.walk(copy) if len(copy.regions) else [copy]
                for inner in inside if with_call_sites else ():
                    inner.location = ir.Location.callsite(inner.location, [call.location])
                pending += [inner for inner in inside if inner.name in _CALLEE_ATTRIBUTES]
        graph.replace(call, [mapping[value] for value in graph.yielded(block)])
