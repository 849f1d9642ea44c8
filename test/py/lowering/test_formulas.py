"""Every elementwise op against NumPy, ml_dtypes and Python's own integers."""

import itertools
import operator
from bisect import bisect_left

import ml_dtypes
import numpy as np
import pytest

import hloom
from hloom.dialect import dtypes
from hloom.dialect.bindings import ir
from hloom.dialect.context import new_context
from hloom.dialect.dtypes import BF16, BOOL, F16, F32, F64, FLOAT8, I8, I32, I64, U8, U32, U64
from hloom.dialect.passes import Options
from hloom.transforms.normalize import normalize

INTEGERS = [dtype for dtype in dtypes.DTYPES.values() if dtype.is_integer]
NARROW = [F16, BF16, *FLOAT8]
E4M3FN, E8M0 = dtypes.DTYPES["f8E4M3FN"], dtypes.DTYPES["f8E8M0FNU"]
DIRECTIONS = ["EQ", "NE", "LT", "LE", "GT", "GE"]

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")


def each(dtypes_):
    return pytest.mark.parametrize("dtype", dtypes_, ids=str)


def check(operands, cases, **options):
    """Run `(op, expected)` cases in one module. An op is its name and then any attributes."""

    def tensor(x):
        return f"tensor<{x.size}x{dtypes.from_numpy(x.dtype)}>"

    names, types = [f"%x{i}" for i in range(len(operands))], [tensor(x) for x in operands]
    results = ", ".join(tensor(expected) for _, expected in cases)
    lines = [
        f"func.func @main({', '.join(map('{}: {}'.format, names, types))}) -> ({results}) {{",
        *(
            f'%r{i} = "stablehlo.{op.partition(" ")[0]}"({", ".join(names)}) '
            f"{{{op.partition(' ')[2]}}} : ({', '.join(types)}) -> {tensor(expected)}"
            for i, (op, expected) in enumerate(cases)
        ),
        f"return {', '.join(f'%r{i}' for i in range(len(cases)))} : {results} }}",
    ]
    outputs = hloom.compile("\n".join(lines), **options)(*operands)
    for (op, expected), actual in zip(cases, outputs if len(cases) > 1 else [outputs], strict=True):
        wrong = np.flatnonzero(differs(actual, expected))[:5]
        inputs = [x[wrong] for x in operands]
        assert not wrong.size, f"{op} of {inputs}: {actual[wrong]!r}, not {expected[wrong]!r}"


def bits(x):
    return x.view(f"u{x.itemsize}")


def differs(actual, expected):
    return (bits(actual) != bits(expected)) & ~(np.isnan(actual) & np.isnan(expected))


def values(dtype):
    """Every value of a type of up to 16 bits. Of a wider one, edge cases and random bits."""
    if dtype.bits <= 16:
        return np.arange(1 << dtype.bits).astype(f"u{dtype.bytes}").view(dtype.numpy)
    random = np.frombuffer(np.random.default_rng(0).bytes(1001 * dtype.bytes), dtype.numpy)
    return np.concatenate([edge_cases(dtype), random])


def edge_cases(dtype):
    if dtype.is_integer:
        powers = [1 << k for k in (0, 2, 3, 4, 5, 6, dtype.bits // 2, dtype.bits - 1)]
        numbers = [sign * p + step for p in powers for sign in (1, -1) for step in (-1, 0, 1)]
        return wrap(numbers, dtype)
    info = ml_dtypes.finfo(dtype.numpy)
    limits = [info.smallest_subnormal, info.tiny, info.max, 0.5 - float(info.eps) / 4]
    powers = [2.0**k + step for k in (7, 8, 15, 16, 23, 31, 32, 52, 63, 64) for step in (-1, 0)]
    positive = np.array([0, 0.5, 1, 1.5, 2.5, np.inf, np.nan, *map(float, limits), *powers])
    return np.concatenate([positive, -positive]).astype(dtype.numpy)


def pairs(dtype):
    """Every pair of a type of up to 8 bits. Of a wider one, edge cases and random pairs."""
    x = values(dtype) if dtype.bits <= 8 else edge_cases(dtype)
    random = np.random.default_rng(1).choice(values(dtype), (2, 2001))
    return np.append(x.repeat(x.size), random[0]), np.append(np.tile(x, x.size), random[1])


def wrap(numbers, dtype):
    return np.array([n % (1 << dtype.bits) for n in numbers], f"u{dtype.bytes}").view(dtype.numpy)


def wide(x):
    return x if x.dtype == np.float64 else x.astype(np.float32)


def comparisons(x, y, attributes=""):
    direction = "comparison_direction = #stablehlo<comparison_direction {}>"
    return [
        (f"compare {direction.format(name)}{attributes}", getattr(operator, name.lower())(x, y))
        for name in DIRECTIONS
    ]


def maximum(x, y):
    return np.where((x == 0) & (y == 0), x + y, np.maximum(x, y))


def minimum(x, y):
    return -maximum(-x, -y)


def test_booleans():
    x, y = pairs(BOOL)
    either, both = ["add", "or", "maximum"], ["multiply", "and", "minimum"]
    cases = [(op, x | y) for op in either] + [(op, x & y) for op in both]
    check([x, y], [*cases, ("xor", x ^ y), *comparisons(x, y)])
    check([x], [("not", ~x)])


@each(INTEGERS)
def test_unary_integer_ops(dtype):
    x = values(dtype)
    cases = [
        ("negate", -x),
        ("not", ~x),
        ("popcnt", wrap([n.bit_count() for n in bits(x).tolist()], dtype)),
        (
            "count_leading_zeros",
            wrap([dtype.bits - n.bit_length() for n in bits(x).tolist()], dtype),
        ),
    ]
    check([x], cases + [("abs", abs(x)), ("sign", np.sign(x))] * dtype.is_signed)


@each(INTEGERS)
def test_binary_integer_ops(dtype):
    x, y = pairs(dtype)
    width = dtype.bits

    def by_python(function, lhs=x, rhs=y):
        return wrap(map(function, lhs.tolist(), rhs.tolist()), dtype)

    def divide(a, b):
        return abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1) if b else -1

    def power(a, b):
        return 0 if b < 0 and abs(a) != 1 else pow(a, abs(b), 1 << width)

    def shift_right(a, b):
        return a >> min(b, width)

    cases = [
        ("add", x + y),
        ("subtract", x - y),
        ("multiply", x * y),
        ("and", x & y),
        ("or", x | y),
        ("xor", x ^ y),
        ("maximum", np.maximum(x, y)),
        ("minimum", np.minimum(x, y)),
        ("divide", by_python(divide)),
        ("remainder", by_python(lambda a, b: a - divide(a, b) * b)),
        ("power", by_python(power)),
        ("shift_left", by_python(lambda a, b: a << min(b, width), x, bits(y))),
        ("shift_right_logical", by_python(shift_right, bits(x), bits(y))),
        ("shift_right_arithmetic", by_python(shift_right, x.view(f"i{dtype.bytes}"), bits(y))),
    ]
    check([x, y], cases + comparisons(x, y))


@each([F16, BF16, F32, F64, E4M3FN])
def test_unary_float_ops(dtype):
    x = values(dtype)
    w = wide(x)
    cases = [
        ("abs", abs(w)),
        ("negate", -w),
        ("sign", np.where(w == 0, w, np.sign(w))),
        ("floor", np.floor(w)),
        ("ceil", np.ceil(w)),
        ("round_nearest_even", np.rint(w)),
        ("round_nearest_afz", np.trunc(w) + np.copysign(abs(w - np.trunc(w)) >= 0.5, w)),
        ("sqrt", np.sqrt(w)),
    ]
    cases = [(op, expected.astype(x.dtype)) for op, expected in cases]
    check([x], [*cases, ("is_finite", np.isfinite(w))])


@each([F16, BF16, F32, F64, E4M3FN])
def test_binary_float_ops(dtype):
    x, y = pairs(dtype)
    ops = {
        "add": np.add,
        "subtract": np.subtract,
        "multiply": np.multiply,
        "divide": np.divide,
        "remainder": np.fmod,
        "maximum": maximum,
        "minimum": minimum,
    }
    cases = [(op, function(wide(x), wide(y)).astype(x.dtype)) for op, function in ops.items()]
    check([x, y], cases + comparisons(wide(x), wide(y)))


@each([F16, BF16])
def test_narrow_transcendentals_round_the_f32_result(dtype):
    x = values(dtype)
    narrow, single = f"tensor<{x.size}x{dtype}>", f"tensor<{x.size}xf32>"
    executable = hloom.compile(f"""
        func.func @main(%x: {narrow}, %y: {single}) -> ({narrow}, {single}) {{
          %a = stablehlo.tanh %x : {narrow}
          %b = stablehlo.tanh %y : {single}
          return %a, %b : {narrow}, {single}
        }}""")
    actual, expected = executable(x, wide(x))
    assert not differs(actual, expected.astype(x.dtype)).any()


@each([F16, BF16])
def test_narrow_floats_round_after_each_op(dtype):
    x, y = pairs(dtype)
    tensor = f"tensor<{x.size}x{dtype}>"
    executable = hloom.compile(f"""
        func.func @main(%x: {tensor}, %y: {tensor}) -> {tensor} {{
          %product = stablehlo.multiply %x, %y : {tensor}
          %sum = stablehlo.add %product, %y : {tensor}
          %difference = stablehlo.subtract %sum, %y : {tensor}
          return %difference : {tensor}
        }}""")
    assert not differs(executable(x, y), x * y + y - y).any()


@pytest.mark.parametrize("bound", [0.0, -0.0, 1.5, -np.inf, np.nan])
def test_maximum_and_minimum_with_a_constant(bound):
    x = values(F32)
    tensor, bound = f"tensor<{x.size}xf32>", np.float32(bound)
    executable = hloom.compile(f"""
        func.func @main(%x: {tensor}) -> ({tensor}, {tensor}) {{
          %c = stablehlo.constant dense<0x{int(bits(bound)):08X}> : {tensor}
          %max = stablehlo.maximum %x, %c : {tensor}
          %min = stablehlo.minimum %c, %x : {tensor}
          return %max, %min : {tensor}, {tensor}
        }}""")
    greater, lesser = executable(x)
    assert not differs(greater, maximum(x, bound)).any()
    assert not differs(lesser, minimum(x, bound)).any()


@each([I8, U32, BF16, F64])
def test_clamp_and_select(dtype):
    low, x, high = np.random.default_rng(2).choice(edge_cases(dtype), (3, 3001))
    if dtype.is_float:
        expected = minimum(maximum(wide(x), wide(low)), wide(high)).astype(x.dtype)
    else:
        expected = np.minimum(np.maximum(x, low), high)
    check([low, x, high], [("clamp", expected)])
    check([low < x, x, high], [("select", np.where(low < x, x, high))])


@each([F16, F32, F64, E4M3FN, dtypes.DTYPES["f8E5M2FNUZ"], E8M0])
def test_total_order(dtype):
    ascending = np.unique(wide(edge_cases(dtype)))
    ascending = np.append(ascending[:-1][ascending[:-1] != 0], [0.0, -0.0, np.nan, -np.nan])
    x = np.unique(bits(ascending.astype(dtype.numpy))).view(dtype.numpy)
    w = wide(x)
    rank = np.lexsort([~np.signbit(w), np.where(np.isnan(w), 0, w), np.copysign(np.isnan(w), w)])
    i, j = np.indices((x.size, x.size)).reshape(2, -1)
    total = ", compare_type = #stablehlo<comparison_type TOTALORDER>"
    check([x[rank[i]], x[rank[j]]], comparisons(i, j, total))


@each([F16, BF16, F32, F64, E4M3FN])
def test_bitcast_keeps_every_bit(dtype):
    x = values(dtype)
    check([x], [("bitcast_convert", bits(x))])
    check([bits(x)], [("bitcast_convert", x)])


@each([F16, BF16, F32, F64])
def test_reduce_precision(dtype):
    x, info = values(dtype), ml_dtypes.finfo(dtype.numpy)

    def expected(exponent_bits, mantissa_bits):
        w = x.astype(np.float64)
        exponent = np.maximum(np.frexp(w)[1] - 1, info.minexp) - min(mantissa_bits, info.nmant)
        w = np.ldexp(np.rint(np.ldexp(w, -exponent)), exponent)
        if exponent_bits < info.nexp:
            bias = 2 ** (exponent_bits - 1) - 1
            w = np.where(abs(w) >= 2.0 ** (bias + 1), w * np.inf, w)
            w = np.where(abs(w) < 2.0 ** (1 - bias), w * 0, w)
        return (w if mantissa_bits else np.where(np.isnan(x), np.inf, w)).astype(x.dtype)

    attributes = "reduce_precision exponent_bits = {} : i32, mantissa_bits = {} : i32"
    formats = [(5, 10), (8, 7), (2, 1), (11, 52), (4, 60), (20, 3)]
    check([x], [(attributes.format(*format_), expected(*format_)) for format_ in formats])
    x = np.array([np.nan, -np.nan, -np.inf, 1.25, -7], dtype.numpy)
    check([x], [(attributes.format(5, 0), expected(5, 0))])


def converted(x, target):
    """`x` as `target`, for a conversion that NumPy does with at most one rounding."""
    is_float = dtypes.from_numpy(x.dtype).is_float
    if is_float and target.name == "f8E8M0FNU":
        # ml_dtypes rounds up all that lies between the two least values.
        least = (wide(x) > 0) & (wide(x) < 1.5 * 2.0**-127)
        return np.where(least, 2.0**-127, wide(x)).astype(target.numpy)
    if not (is_float and target.is_integer):
        return (wide(x) if is_float else x).astype(target.numpy)
    limits = np.iinfo(target.numpy)
    numbers = np.nan_to_num(x.astype(np.float64)).tolist()
    return wrap([int(max(limits.min, min(n, limits.max))) for n in numbers], target)


@each([BOOL, *INTEGERS, F32, F64, *NARROW])
def test_convert(dtype):
    x = values(dtype)
    targets = [BOOL, F32, F64, *(INTEGERS if dtype in (F32, F64) else [I8, U32, I64])]
    if dtype in (BOOL, I8, U8, F16, BF16, F32):
        targets += NARROW if dtype.is_float else [F16, BF16, E4M3FN]
    check([x], [("convert", converted(x, target)) for target in targets])


@pytest.mark.parametrize("target", ["sse", "avx2"])
def test_f16_converts_without_f16c(target):
    """With the tiles of AVX2 it is the host that lacks it, under `make test-sse`."""
    half = values(F16)
    check([half], [("convert", half.astype(t)) for t in (np.float32, np.float64)], target=target)
    midpoints = np.array(positive_codes_and_midpoints(F16)[1], np.float32)
    x = np.concatenate([values(F32), wide(half), midpoints, -midpoints])
    check([x], [("convert", x.astype(np.float16))], target=target)


def nearest(numbers, target):
    """Positive Python numbers rounded once to `target`, by exact comparison with midpoints."""
    codes, midpoints = positive_codes_and_midpoints(target)
    below = [bisect_left(midpoints, n) for n in numbers]
    odd_tie = [midpoints[i] == n and i % 2 for i, n in zip(below, numbers, strict=True)]
    return codes[np.add(below, odd_tie)]


def positive_codes_and_midpoints(target):
    codes = values(target)[: 1 << (target.bits - 1)]
    finite = codes[np.isfinite(codes)].astype(np.float64).tolist()
    finite.append(2 * finite[-1] - finite[-2])
    midpoints = [(a + b) / 2 for a, b in itertools.pairwise(finite)]
    overflow = np.array([np.inf], np.float32).astype(target.numpy)
    return np.append(codes[: len(midpoints)], overflow), [*midpoints, np.inf]


@each([pytest.param(F32, marks=pytest.mark.slow), F64, I32, U32, I64, U64])
def test_narrowing_rounds_once_next_to_every_midpoint(dtype):
    targets = [F16, BF16, *(t for t in FLOAT8 if t is not E8M0 and dtype.is_float)]
    midpoints = np.concatenate([positive_codes_and_midpoints(t)[1][:-1] for t in targets])
    if dtype.is_float:
        x = midpoints.astype(dtype.numpy)
        x = np.concatenate([np.nextafter(x, x * 0), x, np.nextafter(x, x * 2)])
    else:
        whole = [int(m) for m in midpoints if 1 <= m < np.iinfo(dtype.numpy).max]
        x = wrap([m + step for m in whole for step in (-1, 0, 1) if m + step], dtype)
    expected = [nearest(x.tolist(), target) for target in targets]
    if not dtype.is_unsigned:
        x = np.append(x, -x)
        expected = [np.append(y, (-wide(y)).astype(y.dtype)) for y in expected]
    check([x], [("convert", y) for y in expected])


@each([F16, BF16, F32, F64])
@pytest.mark.parametrize("form", ["computed", "folded", "reference"])
def test_next_after(dtype, form):
    info = ml_dtypes.finfo(dtype.numpy)
    edges = [0, info.smallest_subnormal, info.smallest_normal, 1, 1.5, info.max, np.inf, np.nan]
    edges = np.array([*edges, *(-float(x) for x in edges)], dtype.numpy)
    x, y = (grid.ravel() for grid in np.meshgrid(edges, edges))
    type_ = f"tensor<{x.size}x{dtype}>"
    constants = [
        f'%c{i} = stablehlo.constant dense<"0x{array.tobytes().hex()}"> : {type_}'
        for i, array in enumerate((x, y))
    ]
    operands = "%c0, %c1" if form == "folded" else "%x, %y"
    text = f"""func.func @main(%x: {type_}, %y: {type_}) -> {type_} {{
      {" ".join(constants)}
      %r = chlo.next_after {operands} : {type_}, {type_} -> {type_}
      return %r : {type_} }}"""
    if form == "reference":
        with new_context():
            module = ir.Module.parse(text)
            normalize.run(module, Options())
            text = str(module).replace('"hloom.next_after"', '"test.next_after"')
    expected = np.where(x == y, y, np.nextafter(x, y))
    assert not differs(hloom.compile(text)(x, y), expected).any()
