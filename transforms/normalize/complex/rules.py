"""How each op without regions computes on the parts of its complex operands."""

from collections.abc import Callable

from hloom.dialect import constants, extents, graph, hlo, traits, views
from hloom.dialect.bindings import Operation, Value
from hloom.dialect.dtypes import F32, F64
from hloom.dialect.errors import unsupported
from hloom.transforms.normalize.complex import arithmetic, exponential
from hloom.transforms.normalize.complex.arithmetic import Complex
from hloom.transforms.normalize.complex.parts import (
    as_complex,
    as_value,
    is_complex,
    part_types,
    parts,
    rebuild,
)
from hloom.transforms.normalize.expression import Expr

Rule = Callable[[Operation], Value]


def _formula(function: Callable[..., Complex | Expr]) -> Rule:
    return lambda op: as_value(function(*map(as_complex, op.operands)))


def _each_part(op: Operation) -> Value:
    """Ops that only move elements. Indices and predicates serve both parts."""
    operands, types = [parts(x) for x in op.operands], part_types(op.result)[:1]
    return hlo.complex_(*(rebuild(op, [x[i] for x in operands], types).result for i in (0, -1)))


def _constant(op: Operation) -> Value:
    if not constants.is_dense(op):
        raise unsupported(op, "is supported only with a dense<...> value")
    shape, part = graph.shape(op.result), graph.dtype(op.result).part
    if (splat := constants.read_splat(op)) is not None:
        return hlo.complex_(hlo.full(shape, splat.real, part), hlo.full(shape, splat.imag, part))
    array = constants.read(op)
    return hlo.complex_(hlo.constant(array.real), hlo.constant(array.imag))


def _with_zero_imaginary(real: Value) -> Value:
    return hlo.complex_(real, hlo.full_like(real, 0))


def _iota(op: Operation) -> Value:
    return _with_zero_imaginary(rebuild(op, [], part_types(op.result)[:1]).result)


def _convert(op: Operation) -> Value:
    source, dtype = parts(op.operands[0]), graph.dtype(op.result)
    real = hlo.convert(source[0], dtype.part)
    if not dtype.is_complex:
        return real
    if len(source) == 1:
        return _with_zero_imaginary(real)
    return hlo.complex_(real, hlo.convert(source[1], dtype.part))


def _bitcast_convert(op: Operation) -> Value:
    """Both types are complex (bitcast_convert_c2), and each is a pair of floats in memory."""
    shape, result = graph.shape(op.operands[0]), graph.shape(op.result)
    if shape == result:
        return op.operands[0]
    pairs = hlo.concatenate(
        [hlo.reshape(x, (*shape, 1)) for x in parts(op.operands[0])], len(shape)
    )
    pairs = hlo.bitcast_convert(pairs, graph.dtype(op.result).part)
    halves = (hlo.slice_in_dim(pairs, len(result), i, i + 1) for i in range(2))
    return hlo.complex_(*(hlo.reshape(half, result) for half in halves))


def _compare(op: Operation) -> Value:
    def order(direction: str, x: Expr, y: Expr) -> Expr:
        return Expr(hlo.compare(direction, x.value, y.value, views.is_total_order(op)))

    z, w = map(as_complex, op.operands)
    return arithmetic.compare(views.comparison_direction(op), z, w, order).value


def _clamp(op: Operation) -> Value:
    shape = graph.shape(op.result)

    def spread(part: Value) -> Expr:
        return Expr(hlo.broadcast_in_dim(part, shape, range(graph.rank(part))))

    low, z, high = (Complex(*map(spread, parts(x))) for x in op.operands)
    return as_value(arithmetic.minimum(arithmetic.maximum(z, low), high))


def _contraction(op: Operation) -> Value:
    """Four real contractions, or two if an operand is real. Three would lose accuracy."""
    dtype = wide = graph.dtype(op.result).part
    if dtype.is_float:
        wide = F64 if any(graph.dtype(x).part is F64 for x in (*op.operands, op.result)) else F32
    lhs, rhs = ([hlo.convert(part, wide) for part in parts(x)] for x in op.operands)

    def product(i: int, j: int) -> Value:
        return rebuild(op, [lhs[i], rhs[j]], [wide.tensor(graph.shape(op.result))]).result

    if len(lhs) == len(rhs) == 1:
        return _with_zero_imaginary(hlo.convert(product(0, 0), dtype))
    both = len(lhs) == len(rhs)
    real = hlo.convert(hlo.subtract(product(0, 0), product(1, 1)) if both else product(0, 0), dtype)
    if not is_complex(op.result):
        return real
    imaginary = hlo.add(product(0, 1), product(1, 0)) if both else product(-1, -1)
    return hlo.complex_(real, hlo.convert(imaginary, dtype))


_RULES: dict[str, Rule] = {
    "abs": _formula(arithmetic.magnitude),
    "add": _formula(arithmetic.add),
    "atan2": _formula(exponential.atan2),
    "bitcast_convert": _bitcast_convert,
    "cbrt": _formula(exponential.cbrt),
    "clamp": _clamp,
    "compare": _compare,
    "constant": _constant,
    "convert": _convert,
    "convolution": _contraction,
    "cosine": _formula(exponential.cos),
    "divide": _formula(arithmetic.divide),
    "dot_general": _contraction,
    "exponential": _formula(exponential.exp),
    "exponential_minus_one": _formula(exponential.expm1),
    "iota": _iota,
    "log": _formula(exponential.log),
    "log_plus_one": _formula(exponential.log1p),
    "logistic": _formula(exponential.logistic),
    "maximum": _formula(arithmetic.maximum),
    "minimum": _formula(arithmetic.minimum),
    "multiply": _formula(arithmetic.multiply),
    "negate": _formula(arithmetic.negate),
    "power": _formula(exponential.power),
    "remainder": _formula(arithmetic.remainder),
    "rsqrt": _formula(arithmetic.rsqrt),
    "select": _each_part,
    "sign": _formula(arithmetic.sign),
    "sine": _formula(exponential.sin),
    "sqrt": _formula(arithmetic.sqrt),
    "subtract": _formula(arithmetic.subtract),
    "tan": _formula(exponential.tan),
    "tanh": _formula(exponential.tanh),
}

RULES = {f"stablehlo.{name}": rule for name, rule in _RULES.items()}
RULES |= dict.fromkeys(traits.DATA_MOVEMENT | extents.OPS, _each_part)
