"""The `arith`, `tensor` and `shape` ops in which PyTorch exports compute sizes, as StableHLO.

A scalar becomes a tensor of rank 0, and `index` becomes i64. No shape has to be static.
"""

import functools
import itertools
from collections.abc import Callable, Sequence

import numpy as np

from hloom.dialect import constants, dtypes, graph, hlo, views
from hloom.dialect.bindings import Block, Module, Operation, Type, Value, ir
from hloom.dialect.dtypes import BOOL, I32, I64, U8, DType
from hloom.dialect.errors import ShapeError, source_position, unsupported
from hloom.dialect.graph import Shape

_Rule = Callable[[Operation], Value | Sequence[Value]]
LEGALIZED: dict[str, _Rule] = {}

_SAME_OPERANDS: dict[str, Callable[..., Value]] = {
    "arith.addf": hlo.add,
    "arith.addi": hlo.add,
    "arith.andi": hlo.and_,
    "arith.divf": hlo.divide,
    "arith.divsi": hlo.divide,
    "arith.maxsi": hlo.maximum,
    "arith.minsi": hlo.minimum,
    "arith.mulf": hlo.multiply,
    "arith.muli": hlo.multiply,
    "arith.negf": hlo.negate,
    "arith.ori": hlo.or_,
    "arith.remsi": hlo.remainder,
    "arith.select": hlo.select,
    "arith.subf": hlo.subtract,
    "arith.subi": hlo.subtract,
    "arith.xori": hlo.xor,
}
_UNSIGNED = {"arith.divui": hlo.divide, "arith.remui": hlo.remainder}
# In the order of `arith.cmpi`'s predicates. The last four compare as unsigned.
_DIRECTIONS = ("EQ", "NE", "LT", "LE", "GT", "GE", "LT", "LE", "GT", "GE")
_NEAREST_EVEN = 0


def legalize_scalar_ops(module: Module) -> None:
    for function in graph.programs(module):
        _legalize(graph.body(function))


def _legalize(block: Block) -> None:
    for op in graph.operations(block):
        for inner in graph.blocks(op) if len(op.regions) else ():
            _legalize(inner)
        if op.name in LEGALIZED:
            if (
                "roundingmode" in op.attributes
                and graph.integer(op, "roundingmode") != _NEAREST_EVEN
            ):
                raise unsupported(op, "is supported only with the rounding mode to_nearest_even")
            with ir.InsertionPoint(op), op.location:
                built = LEGALIZED[op.name](op)
            graph.replace(op, [built] if isinstance(built, ir.Value) else built)


def _legalizes(*names: str) -> Callable[[_Rule], _Rule]:
    def register(rule: _Rule) -> _Rule:
        LEGALIZED.update(dict.fromkeys(names, rule))
        return rule

    return register


def _dtype(op: Operation) -> DType:
    type_: Type = op.result.type
    name = str(type_.element_type if isinstance(type_, ir.ShapedType) else type_)
    if name in ("index", "!shape.size"):
        return I64
    if name not in dtypes.ALL:
        raise unsupported(op, f"uses {type_}, but the element type {name} is not supported")
    return dtypes.ALL[name]


def _unsigned(x: Value) -> Value:
    dtype = graph.dtype(x)
    return hlo.convert(x, U8 if dtype.is_bool else dtypes.unsigned(dtype.bits))


def _signed(x: Value) -> Value:
    """`x`, or for an i1, which `arith` reads as 0 or -1, that number."""
    return hlo.negate(hlo.convert(x, I64)) if graph.dtype(x).is_bool else x


def _extents(shape: Shape) -> Value:
    return hlo.constant(np.array(shape, np.int64))


def _size(x: Value, d: int) -> Value:
    if (size := graph.shape(x)[d]) >= 0:
        return hlo.full((), size, I64)
    attributes = {"dimension": graph.i64_attribute(d)}
    return hlo.convert(
        hlo.create("get_dimension_size", [x], [I32.tensor(())], attributes).result, I64
    )


def _sizes(x: Value) -> list[Value]:
    return [_size(x, d) for d in range(graph.rank(x))]


def _vector(scalars: Sequence[Value], dtype: DType = I64) -> Value:
    if not scalars:
        return hlo.full([0], 0, dtype)
    return hlo.concatenate([hlo.reshape(x, [1]) for x in scalars], 0)


def _scalars(op: Operation, vector: Value) -> list[Value]:
    if graph.is_dynamic(vector.type):
        raise unsupported(op, "is supported only for a shape of static rank")
    return [hlo.reshape(hlo.slice_(vector, [n], [n + 1]), ()) for n in range(graph.size(vector))]


def _product(scalars: Sequence[Value]) -> Value:
    return functools.reduce(hlo.multiply, scalars, hlo.full((), 1, I64))


def _filled(type_: Type, sizes: Sequence[Value], element: int) -> Value:
    scalar = hlo.full((), element, dtypes.from_mlir(type_.element_type))
    attributes = {"broadcast_dimensions": graph.array_attribute([])}
    return hlo.create(
        "dynamic_broadcast_in_dim", [scalar, _vector(sizes)], [type_], attributes
    ).result


def _wrapped(x: Value, dtype: DType) -> Value:
    """`convert`, except that an i1 is the lowest bit of the whole number."""
    if dtype.is_bool:
        x = hlo.convert(x, I64)
        x = hlo.and_(x, _filled(x.type, _sizes(x), 1))
    return hlo.convert(x, dtype)


def _assert(op: Operation, holds: Value, reason: str, shown: Sequence[Value] = ()) -> Value:
    """`reason` may show the scalars by their numbers, in braces."""
    attributes = {
        "call_target_name": ir.StringAttr.get("shape_assertion"),
        "error_message": ir.StringAttr.get(f"{source_position(op)}: {op.name} {reason}"),
        "has_side_effect": ir.BoolAttr.get(True),
    }
    hlo.create("custom_call", [holds, *shown], [], attributes)
    return holds


def _assert_of_shapes(
    op: Operation, tests: Sequence[Value], shapes: Sequence[Sequence[Value]], reason: str, word: str
) -> Value:
    numbers = itertools.count()
    fields = [[f"{{{next(numbers)}}}" for _ in shape] for shape in shapes]
    texts = (f"({', '.join(each)}{',' * (len(each) == 1)})" for each in fields)
    holds = functools.reduce(hlo.and_, tests) if tests else hlo.full((), True, BOOL)
    return _assert(op, holds, f"{reason} {word.join(texts)}", [x for each in shapes for x in each])


@_legalizes("arith.constant", "shape.const_size")
def constant(op: Operation) -> Value:
    type_, dtype = op.result.type, _dtype(op)
    if not isinstance(type_, ir.RankedTensorType):
        return hlo.full((), op.attributes["value"].value, dtype)
    if isinstance(type_.element_type, ir.IndexType):
        return hlo.reshape(_extents(tuple(op.attributes["value"])), type_.shape)
    if dtype.is_complex:
        # The bindings cannot hand over a complex attribute, so it is built again.
        return hlo.constant(constants.read(op))
    return hlo.create("constant", [], [type_], {"value": op.attributes["value"]}).result


@_legalizes(*_SAME_OPERANDS)
def arithmetic(op: Operation) -> Value:
    operands = list(op.operands)
    if _dtype(op).is_bool and op.name != "arith.select":
        # On i1, `arith` wraps around where StableHLO saturates.
        return _wrapped(_SAME_OPERANDS[op.name](*map(_signed, operands)), BOOL)
    return _SAME_OPERANDS[op.name](*operands)


@_legalizes(*_UNSIGNED)
def unsigned_arithmetic(op: Operation) -> Value:
    return hlo.convert(_UNSIGNED[op.name](*map(_unsigned, op.operands)), _dtype(op))


@_legalizes("arith.cmpi")
def compare(op: Operation) -> Value:
    predicate = graph.integer(op, "predicate")
    lhs, rhs = map(_unsigned if predicate >= 6 else _signed, op.operands)
    return hlo.compare(_DIRECTIONS[predicate], lhs, rhs)


@_legalizes("arith.extf", "arith.extsi", "arith.fptosi", "arith.sitofp", "arith.truncf")
@_legalizes("arith.index_cast", "arith.trunci")
def convert(op: Operation) -> Value:
    return _wrapped(_signed(op.operands[0]), _dtype(op))


@_legalizes("arith.extui", "arith.index_castui", "arith.uitofp")
def convert_unsigned(op: Operation) -> Value:
    return _wrapped(_unsigned(op.operands[0]), _dtype(op))


@_legalizes("tensor.cast", "shape.to_extent_tensor", "shape.index_to_size", "shape.size_to_index")
def cast(op: Operation) -> Value:
    (x,), type_ = op.operands, op.result.type
    is_data = isinstance(type_, ir.RankedTensorType) and str(type_.element_type) != "index"
    return hlo.create("convert", [x], [type_]).result if is_data else x


@_legalizes("tensor.dim", "shape.dim")
def dim(op: Operation) -> Value:
    x, d = op.operands
    if (known := views.constant_value(d)) is None:
        return _extracted(_vector(_sizes(x)), [d])
    if not 0 <= known < graph.rank(x):
        raise ShapeError(f"{source_position(op)}: {op.name} asks for dimension {known} of {x.type}")
    return _size(x, int(known))


@_legalizes("tensor.extract", "shape.get_extent")
def extract(op: Operation) -> Value:
    x, *index = op.operands
    return _extracted(x, index)


def _extracted(x: Value, index: Sequence[Value]) -> Value:
    known = [views.constant_value(i) for i in index]
    if all(i is not None and 0 <= i < size for i, size in zip(known, graph.shape(x), strict=True)):
        starts = [int(i) for i in known if i is not None]
        return hlo.reshape(hlo.slice_(x, starts, [i + 1 for i in starts]), ())
    return hlo.reshape(hlo.dynamic_slice(x, index, [1] * len(index)), ())


@_legalizes("tensor.from_elements", "shape.from_extents")
def from_elements(op: Operation) -> Value:
    if op.name == "shape.from_extents":
        return _vector(list(op.operands))
    return hlo.reshape(_vector(list(op.operands), _dtype(op)), graph.shape(op.result))


def _reshaped(op: Operation, shape: Value) -> Value:
    type_ = _dtype(op).tensor(graph.shape(op.result))
    return hlo.create("dynamic_reshape", [op.operands[0], shape], [type_]).result


def _given(static: Shape, sizes: Sequence[Value]) -> list[Value]:
    given = iter(sizes)
    return [next(given) if size < 0 else hlo.full((), size, I64) for size in static]


@_legalizes("tensor.reshape")
def reshape(op: Operation) -> Value:
    return _reshaped(op, op.operands[1])


@_legalizes("tensor.collapse_shape")
def collapse_shape(op: Operation) -> Value:
    x, groups = op.operands[0], op.attributes["reassociation"]
    return _reshaped(op, _vector([_product([_size(x, d.value) for d in each]) for each in groups]))


@_legalizes("tensor.expand_shape")
def expand_shape(op: Operation) -> Value:
    static = graph.integers(op, "static_output_shape")
    return _reshaped(op, _vector(_given(static, list(op.operands)[1:])))


@_legalizes("tensor.empty")
def empty(op: Operation) -> Value:
    shape = graph.shape(op.result)
    return _filled(_dtype(op).tensor(shape), _given(shape, list(op.operands)), 0)


@_legalizes("shape.shape_of")
def shape_of(op: Operation) -> Value:
    return _vector(_sizes(op.operands[0]))


@_legalizes("shape.const_shape")
def const_shape(op: Operation) -> Value:
    return _extents(graph.integers(op, "shape"))


@_legalizes("shape.num_elements")
def num_elements(op: Operation) -> Value:
    return _product(_scalars(op, op.operands[0]))


@_legalizes("shape.broadcast", "shape.cstr_broadcastable")
def broadcast(op: Operation) -> Value:
    """The common shape. It serves as a witness too, which nothing reads."""
    shapes, one = [_scalars(op, operand) for operand in op.operands], hlo.full((), 1, I64)
    common, tests = [], []
    for sizes in itertools.zip_longest(*map(reversed, shapes)):
        size, *others = (x for x in sizes if x is not None)
        for other in others:
            is_one = hlo.compare("EQ", size, one)
            either = hlo.or_(is_one, hlo.compare("EQ", other, one))
            tests.append(hlo.or_(hlo.compare("EQ", size, other), either))
            size = hlo.select(is_one, other, size)
        common.append(size)
    _assert_of_shapes(op, tests, shapes, "cannot broadcast", " with ")
    return _vector(common[::-1])


@_legalizes("shape.cstr_eq")
def require_equal(op: Operation) -> Value:
    first, *others = shapes = [_scalars(op, operand) for operand in op.operands]
    tests = [hlo.compare("EQ", *pair) for each in others for pair in zip(first, each, strict=False)]
    if any(len(each) != len(first) for each in others):
        tests = [hlo.full((), False, BOOL)]
    return _assert_of_shapes(op, tests, shapes, "needs equal shapes, but has", " and ")


@_legalizes("shape.assuming_all", "shape.const_witness")
def witness(op: Operation) -> Value:
    passes = op.name == "shape.assuming_all" or graph.flag(op, "passing")
    return _assert(op, hlo.full((), passes, BOOL), "does not pass")


@_legalizes("shape.assuming")
def assuming(op: Operation) -> list[Value]:
    for inner in graph.operations(graph.body(op))[:-1]:
        inner.move_before(op)
    return graph.yielded(graph.body(op))


@_legalizes("cf.assert", "shape.cstr_require")
def require(op: Operation) -> list[Value]:
    return [_assert(op, op.operands[0], f"fails: {op.attributes['msg'].value}")] * len(op.results)
