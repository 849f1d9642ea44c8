"""`sort` and top-k, which have no linalg form."""

from collections.abc import Callable, Sequence

from hloom.dialect import graph, views
from hloom.dialect.bindings import Operation, Type, Value, ir
from hloom.dialect.native import Var
from hloom.lowering import ops
from hloom.lowering.formulas.sort_keys import Order
from hloom.lowering.to_linalg import builder, comparator
from hloom.lowering.to_linalg.builder import Tensors, held_type, rule
from hloom.lowering.to_linalg.elementwise import scalar_region


@rule("sort")
def _sort(op: Operation, tensors: Tensors) -> list[Value]:
    block, operands = graph.body(op), [tensors[x] for x in op.operands]
    keys = comparator.keys(block)
    if keys is None:
        sort = _create(ops.SORT, op, operands, regions=1)
        types = [x.type.element_type for x in operands for _ in range(2)]
        _fill(sort, 0, types, lambda *xs: scalar_region(block, xs, tensors))
        return list(sort.results)

    def encode(*elements: Var) -> list[Var]:
        both_sides = [x for x in elements for _ in range(2)]
        values = scalar_region(block, both_sides, tensors, [key.value for key in keys])
        return [key.order.key(x) for key, x in zip(keys, values, strict=True)]

    sort = _sort_by_keys(op, operands, encode)
    (value, order), *others = keys
    if len(operands) == 1 and not others and value == block.arguments[0] and order.has_inverse:
        (key,) = graph.yielded(graph.body(sort))
        _fill(sort, 1, [key.type], lambda x: [order.element(x)])
        sort.attributes["shared_keys"] = graph.array_attribute(order.shared_keys)
    return list(sort.results)


@rule("hloom.top_k")
def _top_k(op: Operation, tensors: Tensors) -> list[Value]:
    (x,), counter = op.operands, op.results[1].type.element_type
    type_ = ir.RankedTensorType.get(list(graph.shape(x)), counter)
    positions = builder.tabulate(type_, lambda index: index[-1].cast("arith.index_cast", counter))
    order = Order(graph.dtype(x), is_descending=True, is_total=True)
    return list(_sort_by_keys(op, [tensors[x], positions], lambda e, _: [order.key(e)]).results)


def _sort_by_keys(
    op: Operation, operands: Sequence[Value], encode: Callable[..., Sequence[Var]]
) -> Operation:
    sort = _create(ops.SORT_BY_KEYS, op, operands, regions=2)
    _fill(sort, 0, [x.type.element_type for x in operands], encode)
    return sort


def _create(name: str, op: Operation, operands: Sequence[Value], regions: int) -> Operation:
    attributes = {"dimension": graph.i64_attribute(views.sort_dimension(op))}
    types = [held_type(result) for result in op.results]
    return builder.anchor(
        ir.Operation.create(name, types, list(operands), attributes, regions=regions)
    )


def _fill(
    op: Operation, region: int, types: Sequence[Type], body: Callable[..., Sequence[Var]]
) -> None:
    block = op.regions[region].blocks.append(*types)
    with ir.InsertionPoint(block):
        ops.yield_(body(*map(Var, block.arguments)))
