"""Takes out of a program what depends only on arguments that will not change.

Their elements stay unknown, so one compilation serves any weights. Each value becomes a module of
its own, whose text names it: programs for other shapes that need the same value can share it.
"""

from hloom.dialect import abi, constants, graph
from hloom.dialect.bindings import Attribute, Module, Operation, Value, func, ir
from hloom.dialect.passes import Options, module_pass
from hloom.transforms.prepare import Constants, preparable

# The modules are kept as text, also in the disk cache, which holds no larger constant.
_MAX_CONSTANT_BYTES = 16 << 10


@module_pass("hloom-split-fixed", flags={"fixed": "fixed"}, optional=True)
def split_fixed(module: Module, options: Options) -> None:
    """Make an argument of each value that the caller can derive from the fixed ones."""
    main = preparable(module)
    if main is None or not options.fixed:
        return
    known, block = _Portable(main, options.fixed), graph.body(main)
    positions = {x: i for i, x in enumerate(block.arguments) if i in options.fixed}
    derived: dict[Value, Attribute] = {}
    for value in known.frontier():
        ops = known.needed_for([value])
        read = dict.fromkeys(x for op in ops for x in (*op.operands, *graph.captures(op)))
        if sources := [x for x in read if x in positions]:
            derived[value] = ir.ArrayAttr.get(
                [
                    ir.TypeAttr.get(value.type),
                    graph.array_attribute([positions[x] for x in sources]),
                    ir.StringAttr.get(_module(sources, ops, value)),
                ]
            )
    if derived:
        module.operation.attributes[abi.DERIVED] = ir.ArrayAttr.get(list(derived.values()))
        known.pass_in(list(derived))


class _Portable(Constants):
    """Only the ops that can stand in a small module of their own."""

    def admits(self, op: Operation) -> bool:
        is_large = op.name == abi.CONSTANT and graph.size_in_bytes(op.result) > _MAX_CONSTANT_BYTES
        if is_large and not constants.is_splat(op):
            return False
        return op.name not in ("func.call", "stablehlo.composite") and super().admits(op)


def _module(sources: list[Value], ops: list[Operation], result: Value) -> str:
    with ir.Location.unknown():
        module = ir.Module.create()
        with ir.InsertionPoint(module.body):
            function = graph.new_function("main", [x.type for x in sources], [result.type], {})
        copies = dict(zip(sources, graph.body(function).arguments, strict=True))
        with ir.InsertionPoint(graph.body(function)):
            for op in ops:
                graph.clone(op, copies)
            func.ReturnOp([copies[result]])
    return str(module.operation.get_asm(assume_verified=True))
