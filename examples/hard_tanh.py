"""A plugin with one pass, which trades accuracy for speed."""

from hloom.rules import Module, Options, graph, hlo, ir, module_pass


@module_pass("hard-tanh")
def hard_tanh(module: Module, options: Options) -> None:
    """Replace tanh by a clamp to [-1, 1]."""
    for op in graph.walk(module.operation):
        if op.name == "stablehlo.tanh":
            (x,) = op.operands
            with ir.InsertionPoint(op), op.location:
                graph.replace(op, [hlo.clamp(hlo.full_like(x, -1), x, hlo.full_like(x, 1))])
