import ml_dtypes
import numpy as np
import pytest

import hloom

X = np.array([[-70, -0.75, 0.25], [0.75, 1.3, 900]], np.float32)


def quantize(x, scale, zero_point, low=-128, high=127):
    return np.rint(np.clip(x / np.float32(scale) + np.float32(zero_point), low, high))


@pytest.mark.parametrize(
    ("element", "storage", "parameters"),
    [
        ("i8:f32, 0.5:-3", np.int8, (0.5, -3)),
        ("u8<2:200>:f32, 0.1:128", np.uint8, (0.1, 128, 2, 200)),
        ("i4:f32, 0.3:1", ml_dtypes.int4, (0.3, 1, -8, 7)),
        ("i32:f32, 1.0e-7", np.int32, (1e-7, 0, -(2**31), 2**31 - 1)),
        ("i8:f32:1, {0.5:100, 0.25, 3.0:-7}", np.int8, ([0.5, 0.25, 3], [100, 0, -7])),
    ],
)
def test_there_and_back(element, storage, parameters):
    text = f"""!f = tensor<2x3xf32>  !q = tensor<2x3x!quant.uniform<{element}>>
    func.func @main(%x: !f) -> (!q, !f) {{
      %q = stablehlo.uniform_quantize %x : (!f) -> !q
      %r = stablehlo.uniform_dequantize %q : (!q) -> !f
      return %q, %r : !q, !f
    }}"""
    codes, back = hloom.compile(text)(X)
    scale, zero_point, *_ = parameters
    expected = quantize(X, *parameters).astype(np.int64).clip(max=2**31 - 1)
    assert codes.dtype == storage
    np.testing.assert_array_equal(codes.astype(np.int64), expected)
    np.testing.assert_array_equal(back, np.float32(expected - zero_point) * np.float32(scale))


def test_ops_compute_on_the_numbers_and_move_the_codes():
    text = """!a = !quant.uniform<i8:f32, 0.5:-3>  !b = !quant.uniform<i8:f32, 2.0:5>
    !w = tensor<3x2x!quant.uniform<i8:f32:1, {0.5, 0.25}>>
    func.func @main(%a: tensor<2x3x!a>, %x: tensor<2x3xf32>)
        -> (tensor<3x2x!b>, tensor<2x2xf32>, tensor<2x!a>, tensor<2x3x!b>) {
      %sum = stablehlo.add %a, %a : (tensor<2x3x!a>, tensor<2x3x!a>) -> tensor<2x3x!b>
      %moved = stablehlo.transpose %sum, dims = [1, 0] : (tensor<2x3x!b>) -> tensor<3x2x!b>
      %w = stablehlo.constant() {value = dense<[[1, -2], [3, 4], [-5, 6]]> : tensor<3x2xi8>} : () -> !w
      %dot = stablehlo.dot_general %x, %w, contracting_dims = [1] x [0]
          : (tensor<2x3xf32>, !w) -> tensor<2x2xf32>
      %least = stablehlo.constant() {value = dense<-128> : tensor<i8>} : () -> tensor<!a>
      %max = stablehlo.reduce(%a init: %least) applies stablehlo.maximum across dimensions = [1]
          : (tensor<2x3x!a>, tensor<!a>) -> tensor<2x!a>
      %again = stablehlo.uniform_quantize %a : (tensor<2x3x!a>) -> tensor<2x3x!b>
      return %moved, %dot, %max, %again : tensor<3x2x!b>, tensor<2x2xf32>, tensor<2x!a>, tensor<2x3x!b>
    }"""  # noqa: E501
    codes = np.array([[-128, -5, 0], [2, 77, 127]], np.int8)
    a, w = (codes + 3.0) * 0.5, np.array([[1, -2], [3, 4], [-5, 6]]) * [0.5, 0.25]
    expected = [quantize(a + a, 2, 5).T, X @ w, codes.max(1), quantize(a, 2, 5)]
    for result, wanted in zip(hloom.compile(text)(codes, X), expected, strict=True):
        np.testing.assert_allclose(result, wanted, rtol=1e-6)


def test_a_reducer_of_a_wider_type_has_its_own_scale():
    text = """!a = !quant.uniform<i8:f32, 0.5:-3>  !b = !quant.uniform<i32:f32, 0.125:40>
    func.func @main(%x: tensor<3x!a>, %init: tensor<!a>) -> tensor<!b> {
      %sum = "stablehlo.reduce"(%x, %init) ({ ^bb0(%p: tensor<!b>, %q: tensor<!b>):
        %r = stablehlo.add %p, %q : tensor<!b>
        stablehlo.return %r : tensor<!b>
      }) {dimensions = array<i64: 0>} : (tensor<3x!a>, tensor<!a>) -> tensor<!b>
      return %sum : tensor<!b>
    }"""
    assert hloom.compile(text)(np.int8([100, 120, -7]), np.int8(-3)) == 111 * 8 + 40


@pytest.mark.parametrize(
    ("op", "expected"),
    [
        (
            """all_reduce"(%a) (ADD) {replica_groups = dense<0> : tensor<1x1xi64>} : (!x)""",
            [1, 2, 4, 3],
        ),
        (
            """select_and_scatter"(%a, %a, %zero) ({
            ^bb0(%p: !s, %q: !s):
              %first = stablehlo.compare GE, %p, %q : (!s, !s) -> tensor<i1>
              stablehlo.return %first : tensor<i1>
            }, ADD) {window_dimensions = array<i64: 2>, padding = dense<[[0, 1]]> : tensor<1x2xi64>}
            : (!x, !x, !s)""",
            [0, 1, 6, 3],
        ),
    ],
)
def test_a_reducer_may_have_another_scale(op, expected):
    add = "{ ^bb0(%p: !t, %q: !t): %t = stablehlo.add %p, %q : !t  stablehlo.return %t : !t }"
    text = f"""!a = !quant.uniform<i8:f32, 0.5>  !b = !quant.uniform<i32:f32, 0.25>
    !x = tensor<4x!a>  !y = tensor<4x!b>  !s = tensor<!a>  !t = tensor<!b>
    func.func @main(%x: tensor<4xf32>, %z: tensor<f32>) -> tensor<4xf32> {{
      %a = stablehlo.uniform_quantize %x : (tensor<4xf32>) -> !x
      %zero = stablehlo.uniform_quantize %z : (tensor<f32>) -> !s
      %b = "stablehlo.{op.replace("ADD", add)} -> !y
      %y = stablehlo.uniform_dequantize %b : (!y) -> tensor<4xf32>
      return %y : tensor<4xf32>
    }}"""
    assert hloom.compile(text)(np.float32([1, 2, 4, 3]), 0.0).tolist() == expected
