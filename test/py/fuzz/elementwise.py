"""Random elementwise ops. Each function takes the builder and the tensor to start from."""

from functools import partial

from fuzz import arithmetic
from fuzz.values import BOOL, COMPLEX, F32, F64, FLOATS, INTEGERS, is_float

DIRECTIONS = ["EQ", "NE", "LT", "LE", "GT", "GE"]
_COMMON = ["add", "add", "subtract", "multiply", "multiply", "maximum", "minimum"]
_SHIFTS = ["shift_left", "shift_right_logical", "shift_right_arithmetic"]
_ROUNDINGS = ["floor", "ceil", "round_nearest_even", "round_nearest_afz", "sign"]


def unary(b, x):
    if x.dtype in COMPLEX:
        names = ["negate", "real", "imag"]
    elif is_float(x.dtype):
        names = ["negate", "abs", "negate", "abs", *_ROUNDINGS * x.is_exact]
    else:
        names = ["not", "not"] + ["negate", "popcnt", "count_leading_zeros"] * (x.dtype != BOOL)
        names += ["abs", "sign"] * (x.dtype.kind == "i")
    return b.apply(b.choose(names), x)


def function(b, x):
    if x.dtype not in FLOATS or b.chance(0.05):
        return reduce_precision(b, x)
    name = b.choose([*arithmetic.SMOOTH, *arithmetic.SINGULAR, "divide", "divide", "power"])
    if name == "tan" and not x.is_exact:
        name = "tanh"
    if name in ("sqrt", "rsqrt", "log", "log_plus_one", "power") and b.chance(0.8):
        x = b.apply("abs", x)
    others = [b.like(x.shape, x.dtype)] if name in ("divide", "power", "atan2") else []
    return b.apply(name, x, *others)


def reduce_precision(b, x):
    if x.dtype not in (F32, F64) or not x.is_exact:
        return unary(b, x)
    exponent, mantissa = b.choose([(8, 7), (5, 10), (5, 2), (4, 3), (8, 1)])
    oracle = partial(arithmetic.reduce_precision, exponent, mantissa)
    bits = {"exponent_bits": f"{exponent} : i32", "mantissa_bits": f"{mantissa} : i32"}
    return b.op("reduce_precision", [x], oracle, **bits)


def binary(b, x):
    if x.dtype in COMPLEX:
        names = ["add", "subtract", "multiply"]
    elif is_float(x.dtype):
        names = _COMMON * 3 + ["remainder"] * x.is_exact
    elif x.dtype == BOOL:
        names = ["and", "or", "xor", "add", "multiply", "maximum", "minimum"]
    else:
        names = [*_COMMON * 2, "and", "or", "xor", "divide", "remainder", "power", *_SHIFTS]
    operands = [x, b.like(x.shape, x.dtype)]
    return b.apply(b.choose(names), *operands[:: b.choose([1, 1, -1])])


def compare(b, x):
    direction = b.choose(DIRECTIONS[:2] if x.dtype in COMPLEX else DIRECTIONS)
    if is_float(x.dtype) and b.chance(0.08):
        return b.apply("is_finite", x)
    return b.compare(direction, x, b.like(x.shape, x.dtype), total=b.chance(0.1))


def select(b, x):
    mask = compare(b, x) if x.is_exact and b.chance(0.6) else b.like(b.choose([(), x.shape]), BOOL)
    return b.apply("select", mask, *b.shuffled([x, b.like(x.shape, x.dtype)]))


def clamp(b, x):
    if x.dtype in COMPLEX:
        return binary(b, x)
    low, high = (b.like(b.choose([(), x.shape]), x.dtype) for _ in range(2))
    return b.apply("clamp", low, x, high)


def convert(b, x):
    if x.dtype in (F32, F64) and b.chance(0.05):
        return b.apply("complex", x, b.like(x.shape, x.dtype))
    plain = [*INTEGERS, *FLOATS]
    if x.dtype in plain and x.is_exact and b.chance(0.12):
        dtype = b.choose([t for t in INTEGERS if t.itemsize == x.dtype.itemsize])
        return b.op("bitcast_convert", [x], lambda value: arithmetic.bitcast(value, dtype))
    options = [*b.dtypes, b.choose(plain)] if x.is_exact else FLOATS
    return b.convert(x, b.choose([t for t in options if t != x.dtype] or [F32]))
