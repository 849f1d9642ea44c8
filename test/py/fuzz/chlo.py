"""Random CHLO ops that broadcast, that have one exact answer, or that multiply by groups."""

import numpy as np

from fuzz import arithmetic, elementwise, views
from fuzz.values import (
    BOOL,
    COMPLEX,
    F32,
    F64,
    FLOATS,
    I32,
    INTEGERS,
    UNKNOWN,
    Value,
    moved,
    rounded,
    summed,
)

_ARITHMETIC = ["add", "subtract", "multiply", "maximum", "minimum", "divide", "remainder", "power"]
_BITWISE = ["and", "or", "xor", "shift_left", "shift_right_logical", "shift_right_arithmetic"]
_TESTS = {"is_inf": np.isinf, "is_pos_inf": np.isposinf, "is_neg_inf": np.isneginf}


def broadcasting(b, x):
    """The other operand lacks leading dimensions, and has one element along some of the rest."""
    if x.dtype not in (*INTEGERS, *FLOATS):
        return elementwise.binary(b, x)
    names = [*_ARITHMETIC, *(_BITWISE if x.dtype in INTEGERS else ["atan2"])]
    name, attributes = b.choose([*names, "compare", "compare", "select", "select"]), {}

    def smaller(dtype):
        return b.like([b.choose([n, n, 1]) for n in x.shape[b.between(0, x.rank) :]], dtype)

    operands, function = b.shuffled([x, smaller(x.dtype)]), arithmetic.oracle(name)
    if name == "select":
        operands.insert(0, smaller(BOOL))
    if name == "compare":
        direction = b.choose(elementwise.DIRECTIONS)
        attributes["comparison_direction"] = f"#chlo<comparison_direction {direction}>"
        function = arithmetic.comparison(direction, total=False)

    def oracle(*values):
        return function(*map(moved(lambda a: np.broadcast_to(a, x.shape)), values))

    return b.op(f"chlo.broadcast_{name}", operands, oracle, **attributes)


def _high_product(x, y):
    dtype = x.array.dtype
    product = np.asarray(x.array.astype(object) * y.array.astype(object) >> 8 * dtype.itemsize)
    return Value(product.astype(dtype)).unknown_where(x.errors + y.errors > 0)


def _next_after(x, y):
    # Between two zeros the result is the second, whose sign may not be promised.
    result = Value(np.nextafter(x.array, y.array), None, x.signed and y.signed)
    return result.unknown_where(x.errors + y.errors > 0)


def exact(b, x):
    if x.dtype in INTEGERS:
        return b.op("chlo.mulhi", [x, b.like(x.shape, x.dtype)], _high_product)
    if x.dtype not in FLOATS:
        return elementwise.unary(b, x)
    name = b.choose([*_TESTS, "square", "square", *["next_after"] * 3 * (x.dtype in (F32, F64))])
    if name == "next_after":
        return b.op("chlo.next_after", [x, b.like(x.shape, x.dtype)], _next_after)
    if name == "square":
        return b.op("chlo.square", [x], lambda value: arithmetic.oracle("multiply")(value, value))

    def oracle(value):
        return Value(_TESTS[name](value.wide)).unknown_where(value.errors == UNKNOWN)

    return b.op(f"chlo.{name}", [x], oracle)


def ragged_dot(b, x):
    """Each group of rows has weights of its own. Rows past the last group give zeros."""
    dtype = x.dtype if x.dtype in (F32, F64, I32, *COMPLEX) else F32
    if x.rank != 2 or not x.size or x.shape[1] > 600 or x.dtype != dtype:
        x = views.operand(b, [b.extent(70), b.extent(70)], dtype)
    (rows, depth), groups = x.shape, b.between(1, 4)
    weights = views.operand(b, [groups, depth, b.extent(min(70, 4 * b.elements // rows))], dtype)
    limits = np.sort(b.rng.integers(0, rows + 1, groups))
    sizes = np.diff(limits, prepend=0)

    def product(lhs, rhs):
        parts = np.split(lhs, limits)
        products = [np.einsum("ik,kj->ij", *pair) for pair in zip(parts[:-1], rhs, strict=True)]
        return np.concatenate([*products, np.zeros((len(parts[-1]), rhs.shape[2]), lhs.dtype)])

    def oracle(lhs, rhs, _):
        return summed(product, [lhs, rhs], dtype, depth, is_product=True)

    numbers = (
        "#chlo.ragged_dot<lhs_contracting_dimensions = [1], rhs_contracting_dimensions = [1], "
        "lhs_ragged_dimensions = [0], rhs_group_dimensions = [0]>"
    )
    operands = [x, weights, b.source(rounded(sizes, I32))]
    return b.op("chlo.ragged_dot", operands, oracle, ragged_dot_dimension_numbers=numbers)
