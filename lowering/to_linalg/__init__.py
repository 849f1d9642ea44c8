"""StableHLO to linalg on tensors. Each op of a fusion becomes one `linalg.generic`."""

from hloom.dialect import graph, views
from hloom.dialect.bindings import Module, Operation, Value, ir
from hloom.dialect.errors import unsupported
from hloom.dialect.passes import Options, module_pass
from hloom.lowering.to_linalg import (
    attention,
    contractions,
    control_flow,
    elementwise,
    fft,
    lapack,
    movement,
    reductions,
    scatter,
    sort,
)
from hloom.lowering.to_linalg.builder import RULES, Tensors, cast, held_type
from hloom.transforms.fusion import blocks, kinds

__all__ = [
    "attention",
    "contractions",
    "elementwise",
    "fft",
    "lapack",
    "movement",
    "reductions",
    "scatter",
    "sort",
    "to_linalg",
]


@module_pass("hloom-to-linalg")
def to_linalg(module: Module, options: Options) -> None:
    """Lower fusions to linalg, and control flow to scf."""
    references = blocks.decompositions(module)
    # Decompositions go last, since attention takes its elementwise functions from one.
    for function in sorted(graph.functions(module), key=lambda f: graph.symbol(f) in references):
        if graph.symbol(function) in references:
            function.erase()
        elif not graph.is_fusion(function):
            control_flow.lower(function)
        elif kinds.of_fusion(function) is not kinds.Kind.ROWS:
            _lower_fusion(function, options)


def _lower_fusion(function: Operation, options: Options) -> None:
    block = graph.body(function)
    *ops, terminator = graph.operations(block)
    if any(op.name.startswith(("linalg.", "tensor.")) for op in ops):
        raise unsupported(function, "is in linalg form already")
    tensors = Tensors(options.target)
    with ir.InsertionPoint(terminator), function.location:
        for argument in block.arguments:
            tensors[argument] = cast(argument, held_type(argument))
        for op in ops:
            lower = RULES.get(views.callee_name(op) or op.name, elementwise.lower)
            with op.location:
                results: list[Value] = lower(op, tensors)
            tensors.update(zip(op.results, results, strict=True))
        for position, root in enumerate(terminator.operands):
            terminator.operands[position] = cast(tensors[root], root.type)
    for op in reversed(ops):
        op.erase()
