"""The buffer plan: every value gets a place, and programs come to work on pointers."""

from hloom.dialect import abi, graph, imports
from hloom.dialect.bindings import Module, Operation
from hloom.dialect.bindings import Value as Value
from hloom.dialect.bindings import ir as ir
from hloom.dialect.errors import unsupported
from hloom.dialect.passes import Options, module_pass
from hloom.lowering import ops as ops
from hloom.lowering.buffers.calls import Calls
from hloom.lowering.buffers.constants import Constants
from hloom.lowering.buffers.entry import EntryBuilder
from hloom.lowering.buffers.liveness import VIEWS

_PROGRAM_OPS = frozenset(
    {
        *("func.func", "func.return", "stablehlo.constant", *VIEWS),
        *("scf.condition", "scf.index_switch", "scf.while", "scf.yield"),
        *("arith.index_castui", "tensor.extract"),
    }
)


@module_pass("hloom-plan-buffers", flags={"donate": "donate"})
def plan_buffers(module: Module, options: Options) -> None:
    """Place each value in an argument, a result, the stack or the arena."""
    kernels = {graph.symbol(f): f for f in graph.functions(module) if graph.is_fusion(f)}
    arena_bytes = 0
    for name in {abi.ALIASES, abi.CALLS, abi.PREPARED_BYTES} & set(module.operation.attributes):
        del module.operation.attributes[name]
    table, calls = Constants(module), Calls(module)
    for function in graph.programs(module):
        _require_lowered(function, kernels)
        arena_bytes = max(
            arena_bytes, EntryBuilder(module, function, kernels, table, calls, options).build()
        )
        function.erase()
    calls.list_on_module()
    module.operation.attributes[abi.ARENA_BYTES] = graph.i64_attribute(arena_bytes)


def _require_lowered(function: Operation, kernels: dict[str, Operation]) -> None:
    for op in graph.walk(function):
        if op.name == "func.call":
            is_lowered = op.attributes["callee"].value in kernels
        else:
            is_lowered = op.name in _PROGRAM_OPS or imports.is_import(op)
        if not is_lowered:
            raise unsupported(op, "has no buffer plan: run hloom-outline and hloom-to-linalg first")
