"""The buffer plan: every value gets a place, and programs come to work on pointers."""

from hloom.dialect import abi, graph
from hloom.dialect.bindings import Module
from hloom.dialect.passes import Options, module_pass
from hloom.lowering.buffers.entry import EntryBuilder


@module_pass("hloom-plan-buffers")
def plan_buffers(module: Module, options: Options) -> None:
    """Place each value in an argument, a result, the stack or the arena."""
    kernels = {graph.symbol(f): f for f in graph.functions(module) if graph.is_fusion(f)}
    arena_bytes = 0
    for function in graph.programs(module):
        arena_bytes = max(arena_bytes, EntryBuilder(module, function, kernels).build())
        function.erase()
    module.operation.attributes[abi.ARENA_BYTES] = graph.i64_attribute(arena_bytes)
