"""Attention, which has no linalg form. Its two elementwise functions become maps."""

from hloom.dialect import dtypes, graph, traits, views
from hloom.dialect.bindings import Operation, Value, ir
from hloom.lowering import ops
from hloom.lowering.to_linalg import builder, elementwise
from hloom.lowering.to_linalg.builder import RULES, Tensors, rule
from hloom.transforms.attention import composite
from hloom.transforms.attention.composite import Role


@rule(traits.ATTENTION)
def _attention(op: Operation, tensors: Tensors) -> list[Value]:
    function = graph.decomposition(op)
    roles, arguments = composite.roles(function), graph.body(function).arguments
    types = [graph.dtype(x) for x in (*list(op.operands)[:3], *roles.values(), *op.results)]
    dtype = dtypes.F64 if dtypes.F64 in types else dtypes.F32
    inner = Tensors(tensors.target)
    inner.update(zip(arguments, (tensors[x] for x in op.operands), strict=True))

    def lowered(value: Value) -> Value:
        if value not in inner:
            source = value.owner.operation
            for operand in source.operands:
                lowered(operand)
            lower = RULES.get(views.composite_name(source) or source.name, elementwise.lower)
            (inner[value],) = lower(source, inner)
        return inner[value]

    def widened(value: Value) -> Value:
        return builder.convert(lowered(value), graph.dtype(value), dtype)

    operands = [widened(x) for x in list(arguments)[:3]]
    for start, end in ((Role.PRODUCTS, Role.SCORES), (Role.PROBABILITIES, Role.WEIGHTS)):
        placeholder = builder.empty(graph.shape(roles[start]), dtype.mlir)
        inner[roles[start]] = builder.convert(placeholder, dtype, graph.dtype(roles[start]))
        operands += [placeholder, widened(roles[end])]
    attributes = {"composite_attributes": op.attributes["composite_attributes"]}
    held = [dtype.tensor(graph.shape(result)) for result in op.results]
    anchor = builder.anchor(ir.Operation.create(ops.ATTENTION, held, operands, attributes))
    pairs = zip(anchor.results, op.results, strict=True)
    return [builder.convert(x, dtype, graph.dtype(result)) for x, result in pairs]
