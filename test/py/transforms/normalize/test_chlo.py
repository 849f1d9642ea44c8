import math

import numpy as np
import pytest
from scipy import special

import hloom
from hloom.dialect import dtypes


@pytest.mark.parametrize("size", [0, 1, 37])
@pytest.mark.parametrize(
    ("name", "oracle"), [("square", np.square), ("cosh", np.cosh), ("atanh", np.arctanh)]
)
def test_values(name, oracle, size):
    type_ = f"tensor<{size}xf32>"
    executable = hloom.compile(f"""
        func.func @main(%x: {type_}) -> {type_} {{
          %0 = chlo.{name} %x : {type_} -> {type_}
          return %0 : {type_}
        }}""")
    x = np.random.default_rng(0).uniform(-0.9, 0.9, size).astype(np.float32)
    np.testing.assert_allclose(executable(x), oracle(x.astype(np.float64)), rtol=2e-6)


def call(text, *arrays):
    """Run the one op `text`, whose operands are %0, %1 and so on, and which ends in its types."""
    inputs, result = text.rpartition(" : (")[2].split(") -> ")
    arguments = ", ".join(f"%{i}: {type_}" for i, type_ in enumerate(inputs.split(", ")))
    body = f"%r = {text}\n return %r : {result}"
    return hloom.compile(f"func.func @main({arguments}) -> {result} {{ {body} }}")(*arrays)


@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.float64])
@pytest.mark.parametrize(
    ("name", "oracle", "low", "high"),
    [
        ("erf", math.erf, -5, 5),
        ("erfc", math.erfc, -6, 28),
        ("asin", math.asin, -1, 1),
        ("acos", math.acos, -1, 1),
        ("asinh", math.asinh, -9, 9),
        ("acosh", math.acosh, 1, 9),
        ("sinh", math.sinh, -11, 11),
    ],
)
def test_within_a_few_ulp(name, oracle, low, high, dtype):
    x = np.linspace(low, high, 20001).astype(dtype)
    type_ = f"tensor<{x.size}xf{8 * x.itemsize}>"
    expected = np.array([oracle(element) for element in x.tolist()])
    actual = call(f'"chlo.{name}"(%0) : ({type_}) -> {type_}', x)
    assert np.max(abs(actual - expected) / np.spacing(abs(expected).astype(dtype))) <= 8


@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.float64])
def test_erf_inv_holds_up_to_its_poles(dtype):
    tail = 1 - np.geomspace(np.finfo(dtype).epsneg, 1, 2000, dtype=np.float64)
    x = np.concatenate([np.linspace(-1, 1, 2001), tail, [-0.0, 1e-30, 2, np.nan]]).astype(dtype)
    type_ = f"tensor<{x.size}xf{8 * x.itemsize}>"
    actual = call(f'"chlo.erf_inv"(%0) : ({type_}) -> {type_}', x)
    expected = special.erfinv(x.astype(np.float64))
    np.testing.assert_allclose(actual, expected, rtol=4 * float(np.finfo(dtype).eps))
    assert np.signbit(actual[-4])


@pytest.mark.parametrize("name", ["polygamma", "zeta"])
def test_series_far_below_zero(name):
    orders, q = (x.ravel() for x in np.meshgrid([2.0, 3, 4], [-120.3, -8.7, -1.4, -0.6, 0.3, 55]))
    actual = call(
        f'"chlo.{name}"(%0, %1) : (tensor<18xf64>, tensor<18xf64>) -> tensor<18xf64>', orders, q
    )
    oracle = special.zeta if name == "zeta" else special.polygamma
    np.testing.assert_allclose(actual, oracle(orders, q), rtol=1e-11)


def test_polygamma_of_a_high_order_below_zero():
    orders = np.float64([170, 200, 200, 201, 201, 2000, 100])
    q = np.float64([-2.25, -2.25, -2.75, -2.25, -2.5, -300.75, -2.5])
    type_ = "tensor<7xf64>"
    actual = call(f'"chlo.polygamma"(%0, %1) : ({type_}, {type_}) -> {type_}', orders, q)
    # Midway between two poles, the terms from -2.5 to 2.5 cancel.
    expected = [np.inf, np.inf, -np.inf, np.inf, np.inf, -np.inf, special.polygamma(100, 3.5)]
    np.testing.assert_allclose(actual, expected, rtol=1e-11)


def test_broadcast_compare():
    x, y = np.arange(6, dtype=np.float32).reshape(2, 3), np.float32([1, 4])
    text = """chlo.broadcast_compare %0, %1 {broadcast_dimensions = array<i64: 0>,
        comparison_direction = #chlo<comparison_direction GE>}"""
    text += " : (tensor<2x3xf32>, tensor<2xf32>) -> tensor<2x3xi1>"
    np.testing.assert_array_equal(call(text, x, y), x >= y[:, None])


@pytest.mark.parametrize("is_summed", [False, True])
def test_ragged_dot(is_summed):
    lhs, sizes = np.arange(12, dtype=np.float32).reshape(3, 4), np.int32([2, 1])
    rhs = np.arange(40, dtype=np.float32).reshape(2, 4, 5)
    if is_summed:
        fields = "rhs_contracting_dimensions = [0], lhs_ragged_dimensions = [1]"
        rhs, types = rhs[0], "tensor<4x5xf32>, tensor<2xi32>) -> tensor<2x3x5xf32>"
        expected = np.stack([lhs[:, :2] @ rhs[:2], lhs[:, 2:3] @ rhs[2:3]])
    else:
        fields = """rhs_contracting_dimensions = [1], lhs_ragged_dimensions = [0],
            rhs_group_dimensions = [0]"""
        types = "tensor<2x4x5xf32>, tensor<2xi32>) -> tensor<3x5xf32>"
        expected = np.concatenate([lhs[:2] @ rhs[0], lhs[2:] @ rhs[1]])
    text = f""""chlo.ragged_dot"(%0, %1, %2) {{ragged_dot_dimension_numbers = #chlo.ragged_dot<
        lhs_contracting_dimensions = [1], {fields}>}} : (tensor<3x4xf32>, {types}"""
    np.testing.assert_array_equal(call(text, lhs, rhs, sizes), expected)


def test_reverse_scan():
    executable = hloom.compile("""
        func.func @main(%x: tensor<5xi32>, %init: tensor<i32>) -> (tensor<5xi32>, tensor<i32>) {
          %0:2 = "chlo.scan"(%x, %init) <{dimension = 0 : i64, is_reverse = true,
              operandSegmentSizes = array<i32: 1, 1>, resultSegmentSizes = array<i32: 1, 1>}> ({
          ^bb0(%element: tensor<i32>, %carry: tensor<i32>):
            %sum = stablehlo.add %element, %carry : tensor<i32>
            stablehlo.return %carry, %sum : tensor<i32>, tensor<i32>
          }) : (tensor<5xi32>, tensor<i32>) -> (tensor<5xi32>, tensor<i32>)
          return %0#0, %0#1 : tensor<5xi32>, tensor<i32>
        }""")
    outputs, carry = executable(np.int32([1, 2, 3, 4, 5]), np.int32(10))
    assert (outputs.tolist(), carry) == ([24, 22, 19, 15, 10], 25)


@pytest.mark.parametrize("dtype", dtypes.FLOAT8, ids=str)
def test_next_after_of_every_pair_of_bytes(dtype):
    codes = np.arange(256, dtype=np.uint8).view(dtype.numpy)
    x, y = (grid.ravel() for grid in np.meshgrid(codes, codes))
    type_ = f"tensor<{x.size}x{dtype}>"
    actual = call(f'"chlo.next_after"(%0, %1) : ({type_}, {type_}) -> {type_}', x, y)
    with np.errstate(invalid="ignore"):
        x, y = x.astype(np.float64), y.astype(np.float64)
        ladder = np.unique(x[~np.isnan(x)])
        steps = (y > x).astype(int) - (y < x)
    expected = ladder.take(np.searchsorted(ladder, x) + steps, mode="clip")
    expected[np.isnan(x) | np.isnan(y)] = np.nan
    np.testing.assert_array_equal(actual.astype(np.float64), expected)


def test_bessel_i1e_of_bytes():
    dtype, type_ = dtypes.ALL["f8E4M3FN"].numpy, "tensor<3xf8E4M3FN>"
    x = np.float32([-2, 0.5, 16])
    actual = call(f'"chlo.bessel_i1e"(%0) : ({type_}) -> {type_}', x.astype(dtype))
    assert actual.tolist() == special.i1e(x).astype(dtype).tolist()


def test_zeta_has_its_pole_at_negative_points_too():
    text = '"chlo.zeta"(%0, %1) : (tensor<2xf64>, tensor<2xf64>) -> tensor<2xf64>'
    assert call(text, np.ones(2), np.float64([-2.5, 2])).tolist() == [np.inf, np.inf]
