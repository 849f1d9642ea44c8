"""Regions of `map`, and of the ops whose kernels take only scalar formulas."""

from hloom.dialect import graph, hlo, traits
from hloom.dialect.bindings import Module, Operation, Value, ir
from hloom.transforms.normalize.regions import loops
from hloom.transforms.normalize.regions.scalarize import scalarize

_LOOPS = {
    "stablehlo.reduce": loops.reduce,
    "stablehlo.reduce_window": loops.reduce_window,
    "stablehlo.scatter": loops.scatter,
    "stablehlo.sort": loops.sort,
}


def normalize_regions(module: Module) -> None:
    """Leave only regions of rank-0 elementwise ops. An op with any other becomes loops."""
    for op in graph.walk(module.operation):
        if op.name in _LOOPS and not scalarize(op, traits.is_elementwise):
            with ir.InsertionPoint(op), op.location:
                graph.replace(op, _LOOPS[op.name](op))


def expand_maps(module: Module) -> None:
    """Turn each `map` into elementwise ops on whole tensors, or else into a loop."""
    for op in graph.walk(module.operation):
        if op.name == "stablehlo.map":
            expand = _lift if scalarize(op, _takes_any_shape) else loops.map_
            with ir.InsertionPoint(op), op.location:
                graph.replace(op, expand(op))


def _takes_any_shape(op: Operation) -> bool:
    # A composite does not: its decomposition has the types of one shape.
    is_chlo = op.name.startswith("chlo.") and "broadcast_dimensions" not in op.attributes
    return op.name in traits.ELEMENTWISE or (is_chlo and len(op.operands) > 0)


def _lift(op: Operation) -> list[Value]:
    block, shape = graph.body(op), graph.shape(op.result)
    mapping = dict(zip(block.arguments, op.operands, strict=True))
    mapping |= {value: hlo.broadcast_in_dim(value, shape) for value in graph.captures(op)}
    for inner in graph.operations(block)[:-1]:
        result = graph.clone(inner, mapping).result
        if inner.name == "stablehlo.constant":
            mapping[inner.result] = hlo.broadcast_in_dim(result, shape)
        else:
            result.set_type(ir.RankedTensorType.get(list(shape), result.type.element_type))
    return [mapping[value] for value in graph.yielded(block)]
