"""Data movement: builds the index map that `dialect/indexing/` has for each op."""

from collections.abc import Callable, Sequence
from functools import partial

from hloom.dialect import graph, native, views
from hloom.dialect.bindings import Operation, Type, Value, ir, tensor
from hloom.dialect.dtypes import DType
from hloom.dialect.indexing import index as indices
from hloom.dialect.indexing import movement
from hloom.dialect.indexing.elements import Branch, Element, Load
from hloom.dialect.indexing.index import Atom, Index, Quotient
from hloom.dialect.native import Var
from hloom.lowering.to_linalg import builder
from hloom.lowering.to_linalg.builder import Loops, Tensors, held_type, rule
from hloom.transforms.fusion import kinds


class _Indices(Loops):
    """Builds indices in the body of a generic. The starts are read where the body begins."""

    def __init__(self, operands: Sequence[Value], dtypes: Sequence[DType] = ()) -> None:
        super().__init__()
        self._operands, self._dtypes = operands, dtypes
        self.starts: dict[Atom, Load] = {}
        self._built: dict[object, Var] = {}

    def start(self, load: Load, limit: int) -> Index:
        start = Index.unknown(0, limit)
        self.starts.update({atom: load for atom, _ in start.terms})
        return start

    def begin(self, counters: Sequence[Var]) -> None:
        self._built = {atom.key: counters[d] for atom, d in self.positions.items()}
        for atom, load in self.starts.items():
            start, dtype = self._extract(load), self._dtypes[load.operand]
            self._built[atom.key] = builder.clamped_index(start, dtype, atom.bounds[1])

    def build(self, index: Index) -> Var:
        total = None
        for atom, n in index.terms:
            if isinstance(atom, Quotient) and atom.key not in self._built:
                self._built[atom.key] = self.build(atom.numerator) // atom.divisor
            term = self._built[atom.key] if n == 1 else self._built[atom.key] * n
            total = term if total is None else total + term
        if total is None:
            return builder.index_constant(index.constant)
        return total + index.constant if index.constant else total

    def _extract(self, load: Load) -> Var:
        return builder.extract(self._operands[load.operand], [self.build(i) for i in load.at])

    def element(self, element: Element, type_: Type) -> Var:
        if not isinstance(element, Branch):
            return native.const(0, type_) if element is None else self._extract(element)
        condition, *others = (self.build(x - x.constant) < -x.constant for x in element.negatives)
        for other in others:
            condition &= other

        def side(taken: Element) -> list[Var]:
            outside, self._built = self._built, dict(self._built)
            value = self.element(taken, type_)
            self._built = outside
            return [value]

        sides = partial(side, element.then), partial(side, element.otherwise)
        return native.if_(condition, *sides, [type_])[0]


def _moved(
    shape: Sequence[int],
    operands: Sequence[Value],
    element_at: Callable[[list[Index], _Indices], Element],
    dtypes: Sequence[DType] = (),
) -> Value:
    """The tensor of `shape` that an index map makes of `operands`."""
    type_ = operands[0].type.element_type
    if 0 in shape:
        return builder.empty(shape, type_)
    scope = _Indices(operands, dtypes)
    element = element_at([scope.counter(size) for size in shape], scope)
    if isinstance(element, Load) and all(map(scope.is_affine, element.at)):
        operand = operands[element.operand], scope.affine(element.at)
        return builder.map_(shape, type_, [operand], lambda x: x)

    def body(counters: list[Var]) -> Var:
        scope.begin(counters)
        return scope.element(element, type_)

    return builder.tabulate(ir.RankedTensorType.get(list(shape), type_), body)


@rule(*movement.MOVES)
def _move(op: Operation, tensors: Tensors) -> list[Value]:
    operands, dtypes = [tensors[x] for x in op.operands], [graph.dtype(x) for x in op.operands]
    if _is_in_place(op):
        return [_insert_slice(op, operands, _Indices(operands, dtypes))]
    element_at = partial(movement.MOVES[op.name].element, op)
    return [_moved(held_type(op.result).shape, operands, element_at, dtypes)]


def _is_in_place(op: Operation) -> bool:
    return (
        op.name == "stablehlo.dynamic_update_slice"
        and kinds.of_fusion(op.parent) is kinds.Kind.UPDATE
        and graph.users(op.result)[0].name == "func.return"
    )


def _insert_slice(op: Operation, operands: Sequence[Value], scope: _Indices) -> Value:
    x, update, *_ = operands
    sizes = graph.shape(update)
    starts = movement.starts(op, sizes, scope)
    scope.begin([])
    inserted = tensor.InsertSliceOp(
        update,
        x,
        [scope.build(start).value for start in starts],
        [],
        [],
        [ir.ShapedType.get_dynamic_size()] * len(sizes),
        list(sizes),
        [1] * len(sizes),
    )
    return builder.anchor(inserted).result


def reshape(x: Value, shape: Sequence[int]) -> Value:
    source = graph.shape(x)
    if source == tuple(shape):
        return x
    return _moved(shape, [x], lambda index, _: Load(0, indices.reshape(index, shape, source)))


def reverse(x: Value, dimensions: Sequence[int]) -> Value:
    if not dimensions:
        return x
    shape = graph.shape(x)
    return _moved(
        shape, [x], lambda index, _: Load(0, movement.reversed_(index, shape, dimensions))
    )


def pad(
    x: Value, padding_value: Value, edges: Sequence[tuple[int, int]], dilations: Sequence[int]
) -> Value:
    if all(edge == (0, 0) for edge in edges) and set(dilations) <= {1}:
        return x
    source = graph.shape(x)
    spans = map(views.dilated, source, dilations)
    return _moved(
        [max(0, span + sum(edge)) for span, edge in zip(spans, edges, strict=True)],
        [x, padding_value],
        lambda index, _: movement.padded(index, source, edges, dilations, 0, Load(1, ())),
    )
