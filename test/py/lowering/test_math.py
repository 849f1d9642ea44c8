"""The math functions against NumPy in higher precision, and mpmath."""

import runpy
from pathlib import Path

import numpy as np
import pytest

import hloom

TOOL = runpy.run_path(str(Path(__file__).parents[3] / "tools/measure_ulp.py"))
FUNCTIONS, compile_function = TOOL["FUNCTIONS"], TOOL["compile_function"]
sample, ulp_errors = TOOL["sample"], TOOL["ulp_errors"]

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")
both_widths = pytest.mark.parametrize("dtype", [np.float32, np.float64])


def evaluate(name, dtype, *operands, **options):
    operands = [np.asarray(x, dtype) for x in operands]
    return compile_function(name, dtype, operands[0].size, **options)(*operands)


def assert_same_numbers(actual, expected):
    np.testing.assert_array_equal(actual, expected)
    numbers = ~np.isnan(expected)
    np.testing.assert_array_equal(np.signbit(actual[numbers]), np.signbit(expected[numbers]))


@both_widths
@pytest.mark.parametrize("name", FUNCTIONS)
def test_within_four_ulp_whatever_the_neighbours(name, dtype):
    operands = sample(name, dtype, 5001 if dtype is np.float32 else 151)
    executable = compile_function(name, dtype, operands[0].size)
    result = executable(*operands)
    errors = ulp_errors(name, operands, result)
    assert errors.max() <= 4, [x[errors.argmax()] for x in operands]
    order = np.random.default_rng(1).permutation(result.size)
    assert_same_numbers(executable(*(x[order] for x in operands)), result[order])


@pytest.mark.parametrize("size", [1, 3])
@pytest.mark.parametrize("name", ["log", "sin"])
def test_rare_inputs_give_the_same_bits_in_short_arrays(name, size):
    x = np.tile(np.array([1e-40, 0.7, 1e30], np.float32), 33)
    assert_same_numbers(evaluate(name, x.dtype, x[-size:]), evaluate(name, x.dtype, x)[-size:])


@both_widths
@pytest.mark.parametrize("name", ["tanh", "logistic", "erf", "sin", "cos"])
def test_reaches_one_and_never_passes_it(name, dtype):
    x = np.concatenate([np.linspace(-45, 45, 200_001), np.arange(-99, 99) * np.pi / 2])
    assert abs(evaluate(name, dtype, x)).max() == 1


@pytest.mark.parametrize("dtype", [np.float32, pytest.param(np.float64, marks=pytest.mark.slow)])
@pytest.mark.parametrize(
    ("name", "x", "expected"),
    [
        ("exp", [0, -np.inf, -1000], [1, 0, 0]),
        ("exp2", [*range(-149, 128), -np.inf], [*(2.0 ** np.arange(-149, 128)), 0]),
        ("log2", 2.0 ** np.arange(-149, 128), range(-149, 128)),
        ("expm1", [-np.inf, -50, 2.0**-140], [-1, -1, 2.0**-140]),
        ("tanh", [np.inf, -np.inf, 25, -25], [1, -1, 1, -1]),
        ("erf", [np.inf, -np.inf, 7, -7], [1, -1, 1, -1]),
        ("logistic", [0, np.inf, -np.inf], [0.5, 1, 0]),
        ("cos", [0, -0.0, 1e-20], [1, 1, 1]),
        ("cbrt", np.arange(-99, 99) ** 3, np.arange(-99, 99)),
        ("rsqrt", [1, 4, 64], [1, 0.5, 0.125]),
    ],
)
def test_exact_values(name, x, expected, dtype):
    np.testing.assert_array_equal(evaluate(name, dtype, x), expected)


@both_widths
def test_powers_that_the_type_holds_are_exact(dtype):
    limit = 2 ** (np.finfo(dtype).nmant + 1)
    cases = [(x, y, x**y) for x in range(-300, 300) for y in range(54) if abs(x**y) < limit]
    cases += [(x * x, 0.5, x) for x in range(999)] + [(2, y, 2.0**y) for y in range(-149, 128)]
    x, y, expected = zip(*cases, strict=True)
    np.testing.assert_array_equal(evaluate("pow", dtype, x, y), expected)


@both_widths
def test_remainder_is_exact(dtype):
    x, y = sample("atan2", dtype, 2001)
    # Just under a multiple, the quotient rounds up to a whole number.
    multiples = y * np.random.default_rng(2).integers(1, 1 << 22, y.size).astype(dtype)
    x, y = np.concatenate([x, multiples, np.nextafter(multiples, dtype(0))]), np.tile(y, 3)
    tensor = f"tensor<{x.size}xf{x.itemsize * 8}>"
    executable = hloom.compile(f"""
        func.func @main(%x: {tensor}, %y: {tensor}) -> {tensor} {{
          %r = stablehlo.remainder %x, %y : {tensor}
          return %r : {tensor}
        }}""")
    assert_same_numbers(executable(x, y), np.fmod(x, y))


@both_widths
def test_logistic_as_tanh_has_a_small_absolute_error(dtype):
    x = np.linspace(-50, 50, 20_001).astype(dtype)
    result = evaluate("logistic", dtype, x, logistic="tanh")
    expected = 1 / (1 + np.exp(-x.astype(np.float64)))
    np.testing.assert_allclose(result, expected, rtol=0, atol=1.5 * np.finfo(dtype).eps)
