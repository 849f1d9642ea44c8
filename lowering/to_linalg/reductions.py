"""`reduce` and `reduce_window` as generics with reduction loops, or as a scan."""

from collections.abc import Callable, Sequence

from hloom.dialect import dtypes, graph
from hloom.dialect.bindings import Block, Operation, Value, ir
from hloom.dialect.dtypes import DType
from hloom.dialect.indexing import reductions as maps
from hloom.dialect.native import Var
from hloom.lowering import ops
from hloom.lowering.to_linalg import builder, elementwise, movement
from hloom.lowering.to_linalg.builder import AffineExpr, Tensors, rule
from hloom.transforms import reducers, scans
from hloom.transforms.fusion import kinds

# On a reduction that may be reordered: "<op>:<dtype>" for each result, or just SELECTION.
REDUCER = "hloom.reducer"
SELECTION = "selection"


def mark_reducer(anchor: Operation, region: Block, held: Sequence[DType]) -> None:
    names = [f"{x}:{t}" for x, t in zip(reducers.monoids(region) or (), held, strict=False)]
    if names or reducers.is_selection(region):
        attributes = [ir.StringAttr.get(name) for name in names or [SELECTION]]
        anchor.attributes[REDUCER] = ir.ArrayAttr.get(attributes)


@rule("reduce")
def _reduce(op: Operation, tensors: Tensors) -> list[Value]:
    shape, dimensions = graph.shape(op.operands[0]), graph.integers(op, "dimensions")
    reduced = [d in dimensions for d in range(len(shape))]
    return _reduction(op, tensors, shape, reduced, builder.dims(len(shape)), lambda x, _: x)


@rule("reduce_window")
def _reduce_window(op: Operation, tensors: Tensors) -> list[Value]:
    if kinds.of_fusion(op.parent) is kinds.Kind.SCAN:
        return _scan(op, tensors)
    loops, rank = builder.Loops(), graph.rank(op.results[0])
    read = maps.window_index(op, [loops.loop(size) for size in graph.shape(op.results[0])], loops)

    def padded(x: Value, init: Value) -> Value:
        return movement.pad(x, init, read.edges, read.dilations)

    reduced = [False] * rank + [True] * rank
    return _reduction(op, tensors, loops.extents, reduced, loops.affine(read.at), padded)


class _Accumulation:
    """The operands and the reducer of an op, in the types that its totals are held in."""

    def __init__(self, op: Operation, tensors: Tensors) -> None:
        self._region, self._tensors = graph.body(op), tensors
        monoids = reducers.monoids(self._region)
        self._stored = stored = [graph.dtype(result) for result in op.results]
        # A long sum of f16 or bf16 would soon stop growing.
        self._is_sum = set(monoids or ()) == {"add"} and all(t.is_float for t in stored)
        self.held = [dtypes.F32 if self._is_sum and t.is_narrow_float else t for t in stored]
        self.operands = [
            builder.convert(tensors[x], graph.dtype(x), dtype)
            for x, dtype in zip(op.operands, self.held * 2, strict=True)
        ]

    def step(self, totals: Sequence[Var], elements: Sequence[Var]) -> list[Var]:
        if self._is_sum:
            return [a + b for a, b in zip(totals, elements, strict=True)]
        return elementwise.scalar_region(self._region, [*totals, *elements], self._tensors)

    def finish(self, totals: Sequence[Value]) -> list[Value]:
        return [builder.convert(*x) for x in zip(totals, self.held, self._stored, strict=True)]


def _scan(op: Operation, tensors: Tensors) -> list[Value]:
    count, accumulation, geometry = len(op.results), _Accumulation(op, tensors), scans.geometry(op)
    assert geometry is not None
    attributes = {
        "dimension": graph.i64_attribute(geometry.dimension),
        "reverse": ir.BoolAttr.get(geometry.is_reversed),
    }
    types = [x.type for x in accumulation.operands[:count]]
    scan = ir.Operation.create(ops.SCAN, types, accumulation.operands, attributes, regions=1)
    block = scan.regions[0].blocks.append(*[type_.element_type for type_ in types] * 2)
    with ir.InsertionPoint(block):
        scalars = [Var(x) for x in block.arguments]
        ops.yield_(accumulation.step(scalars[:count], scalars[count:]))
    return accumulation.finish(builder.anchor(scan).results)


def _reduction(
    op: Operation,
    tensors: Tensors,
    extents: Sequence[int],
    reduced: Sequence[bool],
    index: Sequence[AffineExpr],
    prepare: Callable[[Value, Value], Value],
) -> list[Value]:
    count, shape, region = len(op.results), graph.shape(op.results[0]), graph.body(op)
    accumulation = _Accumulation(op, tensors)
    operands, held = accumulation.operands, accumulation.held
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
            return accumulation.step(scalars[-count:], scalars[:count])

        generic = builder.generic(inputs, [(x, kept) for x in results], reduced, body)
        mark_reducer(generic, region, held)
        results = list(builder.anchor(generic).results)
    return accumulation.finish(results)
