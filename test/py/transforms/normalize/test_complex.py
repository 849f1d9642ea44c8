import numpy as np
import pytest
import single_op

import hloom

TYPES = {np.complex64: "complex<f32>", np.complex128: "complex<f64>"}
UNARY = {
    "stablehlo.sqrt": np.sqrt,
    "stablehlo.rsqrt": lambda z: 1 / np.sqrt(z),
    "stablehlo.cbrt": lambda z: np.cbrt(abs(z)) * np.exp(1j * np.angle(z) / 3),
    "stablehlo.sign": lambda z: z / abs(z),
    "stablehlo.exponential": np.exp,
    "stablehlo.exponential_minus_one": np.expm1,
    "stablehlo.log": np.log,
    "stablehlo.log_plus_one": lambda z: 2 * np.arctanh(z / (2 + z)),
    "stablehlo.logistic": lambda z: 1 / (1 + np.exp(-z)),
    "stablehlo.sine": np.sin,
    "stablehlo.cosine": np.cos,
    "stablehlo.tan": np.tan,
    "stablehlo.tanh": np.tanh,
    "chlo.asin": np.arcsin,
    "chlo.acos": np.arccos,
    "chlo.atan": np.arctan,
    "chlo.asinh": np.arcsinh,
    "chlo.acosh": np.arccosh,
    "chlo.atanh": np.arctanh,
    "chlo.sinh": np.sinh,
    "chlo.cosh": np.cosh,
    "chlo.square": np.square,
}
BINARY = {
    "stablehlo.multiply": np.multiply,
    "stablehlo.divide": np.divide,
    "stablehlo.power": np.power,
    "stablehlo.maximum": np.maximum,
    "stablehlo.minimum": np.minimum,
    "stablehlo.atan2": lambda y, x: -1j * np.log((x + 1j * y) / np.sqrt(x * x + y * y)),
}
C99 = ["stablehlo.sqrt", "stablehlo.log", "stablehlo.exponential", "chlo.asin", "chlo.atanh"]


def apply(name, *arrays):
    type_ = f"tensor<{arrays[0].size}x{TYPES[arrays[0].dtype.type]}>"
    names = [f"%x{i}" for i in range(len(arrays))]
    return hloom.compile(f"""
        func.func @main({", ".join(f"{x}: {type_}" for x in names)}) -> {type_} {{
          %0 = "{name}"({", ".join(names)}) : ({", ".join([type_] * len(names))}) -> {type_}
          return %0 : {type_}
        }}""")(*arrays)


def sample(seed, shape, dtype=np.complex64):
    rng = np.random.default_rng(seed)
    return (rng.normal(size=shape) + 1j * rng.normal(size=shape)).astype(dtype)


@pytest.mark.parametrize(
    "dtype", [np.complex64, pytest.param(np.complex128, marks=pytest.mark.slow)]
)
@pytest.mark.parametrize("name", UNARY | BINARY)
def test_function(name, dtype):
    arrays = [sample(seed, 203, dtype) for seed in range(1 + (name in BINARY))]
    expected = (UNARY | BINARY)[name](*(x.astype(np.clongdouble) for x in arrays))
    np.testing.assert_allclose(apply(name, *arrays), expected, rtol=8 * np.finfo(dtype).eps)


@pytest.mark.parametrize("name", C99)
def test_special_values_and_branch_cuts(name):
    edges = [0.0, -0.0, 1, -1, 2, -2, 1e-310, 1.7e308, -1.7e308, np.inf, -np.inf, np.nan]
    z = np.array([complex(x, y) for x in edges for y in edges])
    if name == "stablehlo.exponential":
        z = z[z.real != 1.7e308]
    with np.errstate(all="ignore"):
        expected = UNARY[name](z)
    actual = apply(name, z)
    np.testing.assert_allclose(actual.real, expected.real, rtol=1e-14, atol=1e-320)
    # The sign of an infinite part beside a NaN is not specified.
    signless = np.isnan(z) & np.isinf(expected.imag)
    actual, expected = (np.where(signless, abs(w.imag), w.imag) for w in (actual, expected))
    np.testing.assert_allclose(actual, expected, rtol=1e-14, atol=1e-320)


@pytest.mark.parametrize("dtype", TYPES)
def test_divide_does_not_overflow_inside(dtype):
    big, tiny = np.finfo(dtype).max, np.finfo(dtype).smallest_subnormal
    z = np.array([complex(big, big), complex(tiny, tiny), 1 + 1j, 1 + 1j], dtype)
    w = np.array([complex(big, -big), complex(tiny, -tiny), 0, complex(np.inf, np.inf)], dtype)
    expected = [1j, 1j, complex(np.inf, np.inf), 0]
    np.testing.assert_array_equal(apply("stablehlo.divide", z, w), expected)


@pytest.mark.filterwarnings("ignore:overflow")
@pytest.mark.parametrize("dtype", [np.complex64, np.complex128])
def test_abs_over_the_whole_range(dtype):
    info, rng = np.finfo(dtype), np.random.default_rng(0)
    exponents = np.arange(info.minexp - info.nmant, info.maxexp).repeat(8)
    re, im = (np.ldexp(rng.uniform(-1, 1, exponents.size), exponents + 1) for _ in range(2))
    z = (re + 1j * im * rng.choice([0, 1e-4, 1, 1], exponents.size)).astype(dtype)
    z[:2] = complex(np.nan, -np.inf), complex(np.nan, 1)
    result = single_op.run("abs", [z], [z.real], "")
    np.testing.assert_array_equal(result[:2], [np.inf, np.nan])
    np.testing.assert_array_max_ulp(result[2:], np.hypot(z.real, z.imag)[2:], 1)


@pytest.mark.parametrize("size", [0, 1, 37])
def test_product_with_conjugate_is_real(size):
    z = sample(0, size)
    np.testing.assert_array_equal(apply("stablehlo.multiply", z, z.conj()).imag, np.zeros(size))


def test_regions_and_contraction():
    c, v, m = (f"tensor<{shape}complex<f32>>" for shape in ("", "5x", "5x5x"))
    executable = hloom.compile(f"""
        func.func @main(%m: {m}, %v: {v}) -> ({c}, {c}, {v}, {v}) {{
          %one = stablehlo.constant dense<(1.0, 0.0)> : {c}
          %zero = stablehlo.constant dense<(0.0, 0.0)> : {c}
          %sum = stablehlo.reduce(%v init: %zero) applies stablehlo.add
            across dimensions = [0] : ({v}, {c}) -> {c}
          %product = stablehlo.reduce(%v init: %one) applies stablehlo.multiply
            across dimensions = [0] : ({v}, {c}) -> {c}
          %sorted = "stablehlo.sort"(%v) ({{
          ^bb0(%a: {c}, %b: {c}):
            %less = stablehlo.compare LT, %a, %b : ({c}, {c}) -> tensor<i1>
            stablehlo.return %less : tensor<i1>
          }}) {{dimension = 0 : i64}} : ({v}) -> {v}
          %true = stablehlo.constant dense<true> : tensor<i1>
          %loop:2 = stablehlo.while(%x = %v, %go = %true) : {v}, tensor<i1> cond {{
            stablehlo.return %go : tensor<i1>
          }} do {{
            %y = stablehlo.dot_general %m, %x, contracting_dims = [1] x [0] : ({m}, {v}) -> {v}
            %stop = stablehlo.not %go : tensor<i1>
            stablehlo.return %y, %stop : {v}, tensor<i1>
          }}
          return %sum, %product, %sorted, %loop#0 : {c}, {c}, {v}, {v}
        }}""")
    matrix, vector = sample(0, (5, 5)), sample(1, 5)
    expected = vector.sum(), vector.prod(), np.sort(vector), matrix @ vector
    for actual, wanted in zip(executable(matrix, vector), expected, strict=True):
        np.testing.assert_allclose(actual, wanted, rtol=1e-5)


def test_remainder_truncates_each_part_of_the_quotient():
    z = np.array([7, -7, 5 + 8j, 1 + 1j, 3], np.complex64)
    w = np.array([2, 2, 2 + 1j, 9j, np.inf], np.complex64)
    np.testing.assert_array_equal(apply("stablehlo.remainder", z, w), [1, -1, 1 + 1j, 1 + 1j, 3])
