"""The `arith`, `tensor` and `shape` ops in which PyTorch exports compute sizes.

A scalar becomes a tensor of rank 0, and `index` becomes i64.
"""

import math
from collections.abc import Callable

import numpy as np

from hloom.dialect import constants, dtypes, graph, hlo
from hloom.dialect.bindings import Operation, Type, Value, ir
from hloom.dialect.dtypes import BOOL, I64, DType
from hloom.dialect.errors import unsupported
from hloom.dialect.graph import Shape
from hloom.transforms.normalize.shapes.evaluation import Evaluator
from hloom.transforms.normalize.shapes.rules import rule, shape_error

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
    return x if dtype.is_bool else hlo.convert(x, dtypes.unsigned(dtype.bits))


def _signed(x: Value) -> Value:
    """`x`, or for an i1, which `arith` reads as 0 or -1, that number."""
    return hlo.negate(hlo.convert(x, I64)) if graph.dtype(x).is_bool else x


def _extents(shape: Shape) -> Value:
    return hlo.constant(np.array(shape, np.int64))


@rule("arith.constant", "shape.const_size")
def constant(op: Operation, known: Evaluator) -> Value:
    type_, dtype = op.result.type, _dtype(op)
    if not isinstance(type_, ir.RankedTensorType):
        return hlo.full((), op.attributes["value"].value, dtype)
    if isinstance(type_.element_type, ir.IndexType):
        return hlo.reshape(_extents(tuple(op.attributes["value"])), type_.shape)
    if dtype.is_complex:
        # The bindings cannot hand over a complex attribute, so it is built again.
        return hlo.constant(constants.read(op))
    return hlo.create("constant", [], [type_], {"value": op.attributes["value"]}).result


@rule(*_SAME_OPERANDS)
def arithmetic(op: Operation, known: Evaluator) -> Value:
    operands = list(op.operands)
    if _dtype(op).is_bool and op.name != "arith.select":
        # On i1, `arith` wraps around where StableHLO saturates.
        wide = _SAME_OPERANDS[op.name](*map(_signed, operands))
        return hlo.convert(hlo.and_(wide, hlo.full_like(wide, 1)), BOOL)
    return _SAME_OPERANDS[op.name](*operands)


@rule(*_UNSIGNED)
def unsigned_arithmetic(op: Operation, known: Evaluator) -> Value:
    return hlo.convert(_UNSIGNED[op.name](*map(_unsigned, op.operands)), _dtype(op))


@rule("arith.cmpi")
def compare(op: Operation, known: Evaluator) -> Value:
    predicate = graph.integer(op, "predicate")
    lhs, rhs = map(_unsigned if predicate >= 6 else _signed, op.operands)
    return hlo.compare(_DIRECTIONS[predicate], lhs, rhs)


@rule("arith.extf", "arith.extsi", "arith.fptosi", "arith.sitofp", "arith.truncf")
@rule("arith.index_cast", "arith.trunci")
def convert(op: Operation, known: Evaluator) -> Value:
    x, dtype = _signed(op.operands[0]), _dtype(op)
    if dtype.is_bool and graph.dtype(x).is_integer:
        x = hlo.and_(x, hlo.full_like(x, 1))
    return hlo.convert(x, dtype)


@rule("arith.extui", "arith.index_castui", "arith.uitofp")
def convert_unsigned(op: Operation, known: Evaluator) -> Value:
    return hlo.convert(_unsigned(op.operands[0]), _dtype(op))


@rule("tensor.cast", "shape.to_extent_tensor", "shape.index_to_size", "shape.size_to_index")
def cast(op: Operation, known: Evaluator) -> Value:
    return op.operands[0]


@rule("tensor.dim", "shape.dim")
def dim(op: Operation, known: Evaluator) -> Value:
    shape, (d,) = graph.shape(op.operands[0]), known.required(op, op.operands[1])
    if not 0 <= d < len(shape):
        raise shape_error(op, f"asks for dimension {d} of {op.operands[0].type}")
    return hlo.full((), shape[d], I64)


@rule("tensor.extract", "shape.get_extent")
def extract(op: Operation, known: Evaluator) -> Value:
    x, *index = op.operands
    return hlo.reshape(hlo.dynamic_slice(x, index, [1] * len(index)), ())


@rule("tensor.from_elements", "shape.from_extents")
def from_elements(op: Operation, known: Evaluator) -> Value:
    elements = [hlo.reshape(element, [1]) for element in op.operands]
    shape = graph.shape(op.result) if op.name == "tensor.from_elements" else (len(elements),)
    if not elements:
        return hlo.full(shape, 0, _dtype(op) if op.name == "tensor.from_elements" else I64)
    return hlo.reshape(hlo.concatenate(elements, 0), shape)


@rule("tensor.collapse_shape")
def collapse_shape(op: Operation, known: Evaluator) -> Value:
    x, groups = op.operands[0], op.attributes["reassociation"]
    return hlo.reshape(x, [math.prod(graph.shape(x)[d.value] for d in group) for group in groups])


@rule("tensor.expand_shape")
def expand_shape(op: Operation, known: Evaluator) -> Value:
    x, *sizes = op.operands
    given = (known.required(op, size)[0] for size in sizes)
    shape = [
        next(given) if size < 0 else size for size in graph.integers(op, "static_output_shape")
    ]
    return hlo.reshape(x, shape)


@rule("tensor.empty")
def empty(op: Operation, known: Evaluator) -> Value:
    given = (known.required(op, size)[0] for size in op.operands)
    shape = [next(given) if size < 0 else size for size in graph.shape(op.result)]
    return hlo.full(shape, 0, _dtype(op))


@rule("shape.shape_of")
def shape_of(op: Operation, known: Evaluator) -> Value:
    return _extents(graph.shape(op.operands[0]))


@rule("shape.const_shape")
def const_shape(op: Operation, known: Evaluator) -> Value:
    return _extents(graph.integers(op, "shape"))


@rule("shape.num_elements")
def num_elements(op: Operation, known: Evaluator) -> Value:
    return hlo.full((), math.prod(known.required(op, op.operands[0])), I64)


@rule("shape.broadcast", "shape.cstr_broadcastable")
def broadcast(op: Operation, known: Evaluator) -> Value:
    """The common shape. It serves as a witness too, which nothing reads."""
    shapes = [known.required(op, operand) for operand in op.operands]
    try:
        return _extents(np.broadcast_shapes(*shapes))
    except ValueError:
        raise shape_error(op, f"cannot broadcast {' with '.join(map(str, shapes))}") from None


@rule("shape.cstr_eq")
def require_equal(op: Operation, known: Evaluator) -> Value:
    shapes = [known.required(op, operand) for operand in op.operands]
    if len(set(shapes)) > 1:
        raise shape_error(op, f"needs equal shapes, but has {' and '.join(map(str, shapes))}")
    return hlo.full((), True, BOOL)


@rule("shape.assuming_all", "shape.const_witness")
def witness(op: Operation, known: Evaluator) -> Value:
    if op.name == "shape.const_witness" and not graph.flag(op, "passing"):
        raise shape_error(op, "does not pass")
    return hlo.full((), True, BOOL)


@rule("cf.assert", "shape.cstr_require")
def require(op: Operation, known: Evaluator) -> list[Value]:
    if not known.required(op, op.operands[0])[0]:
        raise shape_error(op, f"fails: {op.attributes['msg'].value}")
    return [op.operands[0]] * len(op.results)
