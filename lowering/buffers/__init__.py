"""The buffer plan: every value gets a place, and programs come to work on pointers."""

from collections import defaultdict
from collections.abc import Sequence

from hloom.dialect import abi, graph
from hloom.dialect.bindings import Module, Operation, Value, ir
from hloom.dialect.errors import unsupported
from hloom.dialect.passes import Options, module_pass
from hloom.lowering import ops
from hloom.lowering.buffers.entry import EntryBuilder

_PROGRAM_OPS = frozenset(
    {
        *("func.func", "func.return", "stablehlo.constant", "stablehlo.reshape"),
        *("scf.condition", "scf.index_switch", "scf.while", "scf.yield"),
        *("arith.index_castui", "tensor.extract"),
    }
)


@module_pass("hloom-plan-buffers")
def plan_buffers(module: Module, options: Options) -> None:
    """Place each value in an argument, a result, the stack or the arena."""
    kernels = {graph.symbol(f): f for f in graph.functions(module) if graph.is_fusion(f)}
    arena_bytes = 0
    _mark_readers(graph.programs(module))
    for function in graph.programs(module):
        _require_lowered(function, kernels)
        arena_bytes = max(arena_bytes, EntryBuilder(module, function, kernels).build())
        function.erase()
    module.operation.attributes[abi.ARENA_BYTES] = graph.i64_attribute(arena_bytes)


def _mark_readers(programs: Sequence[Operation]) -> None:
    passed: dict[tuple[str, int], list[Value]] = defaultdict(list)
    for op in (op for program in programs for op in graph.walk(program) if op.name == "func.call"):
        for index, operand in enumerate(op.operands):
            passed[op.attributes["callee"].value, index].append(operand)
    for (callee, index), values in passed.items():
        if all(map(_is_private_constant, values)):
            reader = ir.ArrayAttr.get(
                [ir.FlatSymbolRefAttr.get(callee), graph.i64_attribute(index)]
            )
            for value in values:
                value.owner.attributes[ops.READER] = reader


def _is_private_constant(value: Value) -> bool:
    return graph.producer(value, abi.CONSTANT) is not None and graph.has_one_use(value)


def _require_lowered(function: Operation, kernels: dict[str, Operation]) -> None:
    for op in graph.walk(function):
        if op.name == "func.call":
            is_lowered = op.attributes["callee"].value in kernels
        else:
            is_lowered = op.name in _PROGRAM_OPS
        if not is_lowered:
            raise unsupported(op, "has no buffer plan: run hloom-outline and hloom-to-linalg first")
