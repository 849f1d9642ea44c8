"""`reduce` and `reduce_window` as generics with reduction loops."""

from collections.abc import Callable, Sequence

from hloom.dialect import dtypes, graph, views
from hloom.dialect.bindings import Operation, Value, ir
from hloom.dialect.native import Var
from hloom.lowering.to_linalg import builder, elementwise, movement
from hloom.lowering.to_linalg.builder import AffineExpr, Tensors, rule
from hloom.transforms import reducers

# On a reduction that may be reordered: "<op>:<dtype>" for each result, or just SELECTION.
REDUCER = "hloom.reducer"
SELECTION = "selection"


@rule("reduce")
def _reduce(op: Operation, tensors: Tensors) -> list[Value]:
    shape, dimensions = graph.shape(op.operands[0]), graph.integers(op, "dimensions")
    reduced = [d in dimensions for d in range(len(shape))]
    return _reduction(op, tensors, shape, reduced, builder.dims(len(shape)), lambda x, _: x)


@rule("reduce_window")
def _reduce_window(op: Operation, tensors: Tensors) -> list[Value]:
    window, shape = views.Window.of(op), graph.shape(op.results[0])
    rank, loops = len(shape), builder.dims(2 * len(shape))
    index = [
        loops[d] * window.strides[d] + loops[rank + d] * window.window_dilations[d]
        for d in range(rank)
    ]

    def padded(x: Value, init: Value) -> Value:
        return movement.pad(x, init, window.padding, window.base_dilations)

    extents, reduced = (*shape, *window.dimensions), [False] * rank + [True] * rank
    return _reduction(op, tensors, extents, reduced, index, padded)


def _reduction(
    op: Operation,
    tensors: Tensors,
    extents: Sequence[int],
    reduced: Sequence[bool],
    index: Sequence[AffineExpr],
    prepare: Callable[[Value, Value], Value],
) -> list[Value]:
    count, shape, region = len(op.results), graph.shape(op.results[0]), graph.body(op)
    monoids = reducers.monoids(region)
    stored = [graph.dtype(result) for result in op.results]
    # A long sum of f16 or bf16 would soon stop growing.
    is_sum = monoids is not None and set(monoids) == {"add"} and all(t.is_float for t in stored)
    held = [dtypes.F32 if is_sum and t.is_narrow_float else t for t in stored]
    operands = [
        builder.convert(tensors[x], stored[n % count], held[n % count])
        for n, x in enumerate(op.operands)
    ]
    results = [
        builder.map_(shape, init.type.element_type, [(init, [])], lambda element: element)
        for init in operands[count:]
    ]
    if 0 not in extents:
        loops = builder.dims(len(extents))
        kept = [loop for loop, is_reduced in zip(loops, reduced, strict=True) if not is_reduced]
        inputs = [(prepare(operands[n], operands[count + n]), index) for n in range(count)]
        if list(index) != loops:
            # As in linalg's pooling ops, an operand with no contents gives the loops their extents.
            inputs.append((builder.empty(extents, dtypes.BOOL.mlir), loops))

        def body(*scalars: Var) -> list[Var]:
            elements, totals = scalars[:count], scalars[-count:]
            if is_sum:
                return [a + b for a, b in zip(totals, elements, strict=True)]
            return elementwise.scalar_region(region, [*totals, *elements], tensors)

        generic = builder.generic(inputs, [(x, kept) for x in results], reduced, body)
        names = [f"{monoid}:{t}" for monoid, t in zip(monoids or (), held, strict=False)]
        if names or reducers.is_selection(region):
            names = [ir.StringAttr.get(name) for name in names or [SELECTION]]
            generic.attributes[REDUCER] = ir.ArrayAttr.get(names)
        results = list(builder.anchor(generic).results)
    return [builder.convert(*each) for each in zip(results, held, stored, strict=True)]
