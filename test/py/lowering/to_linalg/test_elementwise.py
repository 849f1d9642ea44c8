"""A product is rounded the same way wherever it is used."""

import numpy as np
import pytest

import hloom

T = "tensor<37xf32>"
# Products of these are exact in f64, and so are their sums with values near them.
A, B = np.random.default_rng(0).uniform(1, 2, (2, 37)).astype(np.float32)
ROUNDED = A * B
ERROR = (A.astype("f8") * B - ROUNDED).astype(np.float32)


def run(body, results, c, target="avx2", type_=T):
    types = ", ".join([type_] * len(results))
    text = f"""func.func @main(%a: {type_}, %b: {type_}, %c: {type_}) -> ({types}) {{
      %p = stablehlo.multiply %a, %b : {type_}
      {body}
      return {", ".join(results)} : {types}
    }}"""
    return hloom.compile(text, target=target)(A.astype(c.dtype), B.astype(c.dtype), c)


@pytest.mark.parametrize(
    ("op", "c", "expected"),
    [
        ("add %p, %c", -ROUNDED, ERROR),
        ("add %c, %p", -ROUNDED, ERROR),
        ("subtract %p, %c", ROUNDED, ERROR),
        ("subtract %c, %p", ROUNDED, -ERROR),
    ],
)
def test_a_product_with_one_sum_is_not_rounded(op, c, expected):
    assert expected.any()
    np.testing.assert_array_equal(run(f"%y = stablehlo.{op} : {T}", ["%y"], c), expected)


def test_a_returned_product_is_rounded_in_its_sum_too():
    y, p = run(f"%y = stablehlo.subtract %p, %c : {T}", ["%y", "%p"], ROUNDED)
    np.testing.assert_array_equal([y, p], [0 * A, ROUNDED])


def test_a_product_with_two_users_is_rounded_in_both():
    body = f"%m = stablehlo.maximum %p, %c : {T} %y = stablehlo.subtract %p, %m : {T}"
    np.testing.assert_array_equal(run(body, ["%y"], 0 * A), 0 * A)


def test_a_sum_that_two_kernels_compute_is_the_same_in_both():
    body = f"""%s = stablehlo.subtract %p, %a : {T}
      %y = stablehlo.negate %s : {T}
      %z = stablehlo.reverse %s, dims = [0] : {T}"""
    y, z = run(body, ["%y", "%z"], A)
    np.testing.assert_array_equal(-y, z[::-1])


def test_a_target_without_fma_rounds_the_product():
    y = run(f"%y = stablehlo.subtract %p, %c : {T}", ["%y"], ROUNDED, target="sse")
    np.testing.assert_array_equal(y, 0 * A)


def test_f16_rounds_after_each_op():
    type_, c = "tensor<37xf16>", A.astype("f2") * B.astype("f2")
    y = run(f"%y = stablehlo.subtract %p, %c : {type_}", ["%y"], c, type_=type_)
    np.testing.assert_array_equal(y, 0 * c)
