"""Brings the custom calls that the caller supplies into the form of `dialect.imports`."""

from collections.abc import Collection, Sequence

from hloom.dialect import graph, hlo, imports, views
from hloom.dialect.bindings import Module, Operation, Type, Value, ir, stablehlo
from hloom.dialect.errors import unsupported
from hloom.dialect.graph import Shape
from hloom.transforms.normalize.shapes.rules import RULES, rule_key
from hloom.transforms.normalize.structure import ALIASES
from hloom.transforms.normalize.supported import is_supported, type_fault

_TARGET, _EFFECT = "call_target_name", "has_side_effect"
_OPERAND_LAYOUTS, _RESULT_LAYOUTS = "operand_layouts", "result_layouts"


def mark_imports(module: Module, targets: Collection[str]) -> None:
    """A target that hloom knows keeps its own meaning."""
    for op in graph.walk(module.operation) if targets else ():
        is_supplied = op.name == "stablehlo.custom_call" and op.attributes[_TARGET].value in targets
        if is_supplied and not (rule_key(op) in RULES or is_supported(op)):
            op.attributes[imports.IMPORT] = ir.UnitAttr.get()


def lay_out_imports(module: Module) -> None:
    for op in graph.walk(module.operation):
        if imports.is_import(op) and isinstance(op.attributes[imports.IMPORT], ir.UnitAttr):
            with ir.InsertionPoint(op), op.location:
                graph.replace(op, _laid_out(op))


def _laid_out(op: Operation) -> list[Value]:
    operands, results = list(op.operands), list(op.results)
    for value in (*operands, *results):
        if fault := type_fault(value.type):
            raise unsupported(op, f"{rule_key(op)} uses {value.type}, but {fault}")
    if len(op.attributes.get("called_computations", ())):
        raise unsupported(op, f"{rule_key(op)} cannot be given called_computations")
    inner, outer = _layouts(op, _OPERAND_LAYOUTS, operands), _layouts(op, _RESULT_LAYOUTS, results)
    types = [_stored_type(*pair) for pair in zip(results, outer, strict=True)]
    stored = [_stored(*pair) for pair in zip(operands, inner, strict=True)]
    others = graph.attributes(op)
    for name in (imports.IMPORT, _TARGET, _OPERAND_LAYOUTS, _RESULT_LAYOUTS):
        others.pop(name, None)
    described = [
        op.attributes[_TARGET],
        ir.TypeAttr.get(ir.FunctionType.get([x.type for x in operands], op.results.types)),
        ir.ArrayAttr.get(list(map(graph.array_attribute, [*inner, *outer]))),
        ir.DictAttr.get(others),
    ]
    attributes = {
        _TARGET: op.attributes[_TARGET],
        _EFFECT: ir.BoolAttr.get(graph.flag(op, _EFFECT)),
        imports.IMPORT: ir.ArrayAttr.get(described),
        imports.IN_PLACE: graph.array_attribute(_in_place(op, stored, types)),
    }
    call = hlo.create("custom_call", stored, types, attributes)
    return list(map(_restored, call.results, results, outer))


def _layouts(op: Operation, name: str, values: Sequence[Value]) -> list[Shape]:
    """The dimensions of each value from minor to major. A token's layout has none."""
    given = [tuple(x[i] for i in range(len(x))) for x in op.attributes.get(name, ())]
    layouts = [tuple(reversed(range(graph.rank(value)))) for value in values]
    for index, (layout, default) in enumerate(zip(given, layouts, strict=False)):
        layouts[index] = layout if len(layout) == len(default) else default
    return layouts


def _in_place(op: Operation, operands: Sequence[Value], results: Sequence[Type]) -> list[int]:
    pairs = []
    for alias in map(stablehlo.OutputOperandAlias, op.attributes.get(ALIASES, ())):
        operand, (result,) = alias.operand_index, alias.output_tuple_indices or [0]
        if operands[operand].type != results[result]:
            raise unsupported(op, f"{rule_key(op)} may alias only tensors of one type and layout")
        pairs += [operand, result]
    return pairs


def _stored_type(value: Value, layout: Shape) -> Type:
    dtype, shape = graph.dtype(value), graph.shape(value)
    return dtype.part.tensor([*(shape[d] for d in layout[::-1]), *[2] * dtype.is_complex])


def _transposed(x: Value, order: Sequence[int]) -> Value:
    return x if list(order) == sorted(order) else hlo.transpose(x, order)


def _stored(x: Value, layout: Shape) -> Value:
    x = _transposed(x, layout[::-1])
    return hlo.as_pairs(x) if graph.dtype(x).is_complex else x


def _restored(x: Value, like: Value, layout: Shape) -> Value:
    x = hlo.from_pairs(x) if graph.dtype(like).is_complex else x
    return _transposed(x, views.inverse(layout[::-1]))
