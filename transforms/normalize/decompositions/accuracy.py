"""`result_accuracy` and a dot's `algorithm`. Each is met, by wider arithmetic, or refused."""

from collections.abc import Callable

import ml_dtypes

from hloom.dialect import dtypes, graph, hlo
from hloom.dialect.bindings import Operation, Type, Value, stablehlo
from hloom.dialect.dtypes import C64, C128, F32, F64, DType
from hloom.dialect.errors import unsupported
from hloom.dialect.views import DotDims
from hloom.transforms.normalize.decompose import decomposition
from hloom.transforms.normalize.expression import Expr, where

ACCURACY = "result_accuracy"

# Bounds on the relative error, in epsilons, of each function of f32 and of f64 (docs/numerics.md).
_ERRORS = {
    "cbrt": (1, 1),
    "cosine": (2, 2),
    "exp2": (3, 2),
    "exponential": (3, 1),
    "exponential_minus_one": (2, 2),
    "log": (3, 3),
    "log2": (3, 3),
    "log_plus_one": (3, 3),
    "logistic": (4, 3),
    "rsqrt": (2, 2),
    "sine": (2, 2),
    "sqrt": (0.5, 0.5),
    "tan": (4, 4),
    "tanh": (3, 3),
}
_COMPLEX_ERROR = 8
# What is left of an error once a result is rounded from a type with over 12 more digits.
_ROUNDED_ERROR = 0.501
_BOUNDED_BY_ONE = ("cosine", "logistic", "sine", "tanh")
_TF32 = 8, 10


def accurately(op: Operation, name: str, function: Callable[[Value], Value]) -> Value:
    """`function`, which is called `name`, of the operand of `op` and as accurate as `op` asks."""
    (x,), dtype = op.operands, graph.dtype(op.result)
    if ACCURACY not in op.attributes:
        return function(x)
    accuracy = stablehlo.ResultAccuracyAttr(op.attributes[ACCURACY])
    if dtype.is_complex:
        error: float = _COMPLEX_ERROR
    else:
        error = _ROUNDED_ERROR if dtype.is_narrow_float else _ERRORS[name][dtype is F64]
    wider = {F32: F64, C64: C128}.get(dtype, dtype)
    if accuracy.mode == "TOLERANCE":
        allowed = _epsilons(accuracy, name, dtype)
        least = error if wider is dtype else min(error, _ROUNDED_ERROR)
        if allowed < least:
            raise unsupported(
                op,
                f"cannot meet its result_accuracy, which allows {name} of {dtype} an error of "
                f"{allowed:.3g} ULP: the least that hloom promises is {least}",
            )
        wider = wider if allowed < error else dtype
    elif accuracy.mode == "DEFAULT":
        return function(x)
    if name == "logistic" and dtype.is_float:
        function, wider = logistic_through_exp, F32 if dtype.is_narrow_float else wider
    return hlo.convert(function(hlo.convert(x, wider)), dtype)


def _epsilons(accuracy: stablehlo.ResultAccuracyAttr, name: str, dtype: DType) -> float:
    """The relative error that is within the tolerance for every operand."""
    info = ml_dtypes.finfo(dtype.numpy)  # type: ignore[no-untyped-call]
    largest = float(info.max)
    if dtype.is_float and name in _BOUNDED_BY_ONE:
        largest = 1
    elif dtype.is_float and name.startswith("log"):
        largest = info.nmant - info.minexp
    return float(max(accuracy.ulps, max(accuracy.rtol, accuracy.atol / largest) / float(info.eps)))


def logistic_through_exp(value: Value) -> Value:
    """`1 / (1 + exp(-x))`, or `exp(x) / (1 + exp(x))` where that exponential could overflow."""
    x = Expr(value)
    small = (-abs(x)).exp()
    return (where(x < 0, small, 1) / (1 + small)).value


@decomposition(*(f"stablehlo.{name}" for name in _ERRORS))
def result_accuracy(op: Operation) -> Value | None:
    if ACCURACY not in op.attributes:
        return None
    name = op.name.removeprefix("stablehlo.")
    return accurately(op, name, lambda x: hlo.create(name, [x]).result)


@decomposition("stablehlo.dot_general")
def dot_algorithm(op: Operation) -> Value | None:
    """A complex product comes back here as real ones."""
    if "algorithm" not in op.attributes or any(
        graph.dtype(x).is_complex for x in (*op.operands, op.result)
    ):
        return None
    algorithm = stablehlo.DotAlgorithm(op.attributes["algorithm"])
    total = dtypes.from_mlir(algorithm.accumulation_type)
    if algorithm.num_primitive_operations > 1:
        # Several products of narrow parts approach the one product in the type of the sum.
        lhs, rhs = (hlo.convert(x, total) for x in op.operands)
    else:
        types = algorithm.lhs_precision_type, algorithm.rhs_precision_type
        lhs, rhs = map(_rounded, op.operands, types)
        if graph.dtype(lhs) is not graph.dtype(rhs):
            lhs, rhs = hlo.convert(lhs, F32), hlo.convert(rhs, F32)
    return hlo.convert(hlo.dot_general(lhs, rhs, DotDims.of(op), total), graph.dtype(op.result))


def _rounded(x: Value, precision: Type) -> Value:
    if str(precision) == "tf32":
        return Expr(x).convert(F32).reduce_precision(*_TF32).value
    return hlo.convert(x, dtypes.from_mlir(precision))
