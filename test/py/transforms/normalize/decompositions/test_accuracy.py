import ml_dtypes
import numpy as np
import pytest
import scipy.special
import single_op

import hloom

X = np.linspace(0.01, 80, 4001, dtype=np.float32)


def accuracy(fields, mode="TOLERANCE"):
    mode = f"mode = #stablehlo.result_accuracy_mode<{mode}>"
    return f"result_accuracy = #stablehlo.result_accuracy<{fields}{mode}>"


@pytest.mark.parametrize("asked", [accuracy("ulps = 1, "), accuracy("", "HIGHEST")])
@pytest.mark.parametrize(
    ("name", "x", "oracle"),
    [("exponential", X, np.exp), ("tan", X, np.tan), ("logistic", -1.2 * X, scipy.special.expit)],
)
def test_a_strict_accuracy_is_met(name, x, oracle, asked):
    text = single_op.module(name, [x], [x], asked)
    result = hloom.compile(text, logistic="tanh")(x)
    np.testing.assert_array_equal(result, oracle(x.astype(np.float64)).astype(np.float32))


@pytest.mark.parametrize("fields", ["ulps = 4, ", "rtol = 1.0e-6, ", "atol = 1.0e-6, "])
def test_a_loose_accuracy_keeps_the_usual_formula(fields):
    usual = single_op.run("sine", [X], [X], "")
    assert (usual != np.sin(X.astype(np.float64)).astype(np.float32)).any()
    np.testing.assert_array_equal(single_op.run("sine", [X], [X], accuracy(fields)), usual)


@pytest.mark.parametrize(
    ("name", "dtype", "fields"),
    [
        ("exponential", np.float32, "rtol = 1.0e-12, "),
        ("exponential", np.float32, "atol = 1.0e-3, "),
        ("tanh", np.float64, "ulps = 1, "),
        ("log", np.complex128, "ulps = 4, "),
    ],
)
def test_an_accuracy_that_cannot_be_met_is_refused(name, dtype, fields):
    x = X.astype(dtype)
    with pytest.raises(hloom.UnsupportedError, match=r":3:\d+: .* cannot meet its result_accuracy"):
        hloom.compile(single_op.module(name, [x], [x], accuracy(fields)))


def dot(a, b, precision, total, products=1):
    attributes = f"""dot_dimension_numbers = #stablehlo.dot<lhs_contracting_dimensions = [0],
        rhs_contracting_dimensions = [0]>, algorithm = #stablehlo.dot_algorithm<
        lhs_precision_type = {precision}, rhs_precision_type = {precision},
        accumulation_type = {total}, lhs_component_count = 1, rhs_component_count = 1,
        num_primitive_operations = {products}, allow_imprecise_accumulation = false>"""
    return single_op.run("dot_general", [a, b], [a[0]], attributes)


@pytest.mark.parametrize("dtype", [np.float32, np.complex64])
def test_a_dot_accumulates_as_its_algorithm_says(dtype):
    terms = np.array([1e8, 1, -1e8, 1, 1e8, -1e8], dtype)
    assert dot(terms, np.ones(6, dtype), "f64", "f64") == 2


@pytest.mark.parametrize(
    ("precision", "products", "rounded"),
    [("bf16", 1, ml_dtypes.bfloat16), ("tf32", 1, np.float16), ("bf16", 6, np.float32)],
)
def test_a_dot_rounds_its_operands_as_its_algorithm_says(precision, products, rounded):
    a = np.array([np.pi, 0], np.float32)
    assert dot(a, np.ones(2, np.float32), precision, "f32", products) == np.float32(rounded(a[0]))
