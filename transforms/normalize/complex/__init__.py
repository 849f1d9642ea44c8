"""Splits complex tensors into their real and imaginary parts.

Afterwards a complex value is a function's argument, read by `real` and `imag`, or its result, made
by `complex`. While the pass runs, a `complex` op stands for each value that is already split.
"""

from collections.abc import Iterable

from hloom.dialect import graph, hlo
from hloom.dialect.bindings import Module, Operation, Type, Value, ir
from hloom.transforms.normalize.complex.parts import all_parts, has_known_type, is_complex, parts
from hloom.transforms.normalize.complex.regions import VARIADIC, split_variadic
from hloom.transforms.normalize.complex.rules import RULES

_PROJECTIONS = {"stablehlo.real": 0, "stablehlo.imag": 1}


def split_complex(module: Module, types: Iterable[Type]) -> bool:
    """Split the complex values, and say whether there were any. `types` are the module's.

    An op or a type that has no rule stays, for `check_supported` to refuse.
    """
    elements = (getattr(type_, "element_type", None) for type_ in types)
    is_needed = any(isinstance(element, ir.ComplexType) for element in elements) or any(
        op.name in _PROJECTIONS for op in graph.walk(module.operation)
    )
    functions = list(graph.functions(module)) if is_needed else []
    for function in functions:
        _split_arguments(function)
        # A stack in program order, so an op's operands are split before it is.
        pending = graph.operations(graph.body(function))[::-1]
        while pending:
            pending += _split(pending.pop())[::-1]
        for op in graph.walk(function)[::-1]:
            is_glue = op.name == "stablehlo.complex" or op.name in _PROJECTIONS
            if is_glue and graph.is_unused(op.result):
                op.erase()
    return bool(functions)


def _split_arguments(function: Operation) -> None:
    """Read each argument's parts once, outside any region. One returned as it is stays whole."""
    block = graph.body(function)
    for argument in block.arguments:
        if is_complex(argument) and has_known_type(argument):
            uses = [(use.owner.operation, use.operand_number) for use in argument.uses]
            with ir.InsertionPoint.at_block_begin(block), function.location:
                joined = hlo.complex_(*parts(argument))
            for user, position in uses:
                if user.name != "func.return":
                    user.operands[position] = joined


def _split(op: Operation) -> list[Operation]:
    """Split `op`, and return the ops of its regions, which come next."""
    values = [*op.operands, *op.results]
    involved = op.name in _PROJECTIONS or any(map(is_complex, values))
    if not involved or not all(map(has_known_type, values)):
        return _nested(op)
    with ir.InsertionPoint(op), op.location:
        if op.name in _PROJECTIONS:
            _project(op)
        elif op.name in RULES:
            graph.replace(op, [RULES[op.name](op)])
        elif op.name == "stablehlo.return":
            hlo.create("return", all_parts(op.operands), [])
            op.erase()
        elif op.name in VARIADIC:
            results, nested = split_variadic(op)
            graph.replace(op, results)
            return nested
        else:
            return _nested(op)
    return []


def _nested(op: Operation) -> list[Operation]:
    return [inner for block in graph.blocks(op) for inner in graph.operations(block)]


def _project(op: Operation) -> None:
    operand: Value = op.operands[0]
    index = _PROJECTIONS[op.name]
    if not is_complex(operand):
        graph.replace(op, [hlo.full_like(operand, 0) if index else operand])
    elif graph.producer(operand, "stablehlo.complex") is not None:
        graph.replace(op, [parts(operand)[index]])
