"""Attributes and types of `convolution` and `dot_general` that JAX seldom or never writes."""

import ml_dtypes
import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view
from single_op import run
from traced import small_integers

MATMUL = """dot_dimension_numbers = #stablehlo.dot<
    lhs_contracting_dimensions = [1], rhs_contracting_dimensions = [0]>"""
RNG = np.random.default_rng(0)
X, KERNEL = (small_integers(RNG, shape, np.float32) for shape in [(4, 9, 5), (3, 5, 6)])


def correlate(x, kernel):
    return np.einsum("bxik,kio->bxo", sliding_window_view(x, len(kernel), 1), kernel)


def check_convolution(x, kernel, expected, *attributes, spatial="0, ", batch_groups=1):
    fields = [
        f"dimension_numbers = #stablehlo.conv<[b, {spatial}f]x[{spatial}i, o]->[b, {spatial}f]>",
        f"feature_group_count = 1 : i64, batch_group_count = {batch_groups} : i64",
        *attributes,
    ]
    result = run("convolution", [x, kernel], [expected], ", ".join(fields))
    np.testing.assert_array_equal(result, expected, strict=True)


def test_window_reversal():
    check_convolution(X, KERNEL, correlate(X, KERNEL[::-1]), "window_reversal = array<i1: true>")


def test_no_spatial_dimensions():
    check_convolution(X[0], KERNEL[0], X[0] @ KERNEL[0], spatial="")


def test_negative_padding_crops_the_dilated_input():
    dilated = np.zeros((4, 17, 5), np.float32)
    dilated[:, ::2] = X
    attributes = "lhs_dilation = array<i64: 2>", "padding = dense<[[-3, -1]]> : tensor<1x2xi64>"
    check_convolution(X, KERNEL, correlate(dilated[:, 3:-1], KERNEL), *attributes)


def test_batch_groups():
    groups = list(map(correlate, np.split(X, 2), np.split(KERNEL, 2, 2)))
    check_convolution(X, KERNEL, np.concatenate(groups, 2), batch_groups=2)


@pytest.mark.parametrize(
    "types",
    [
        (np.int8, np.uint8, np.int32),
        (np.int8, ml_dtypes.bfloat16, np.float32),
        (np.bool_, np.bool_, np.bool_),
        (np.bool_, np.bool_, np.int32),
        (ml_dtypes.float8_e4m3fn, ml_dtypes.float8_e5m2, np.float32),
        (np.uint32, np.uint32, np.uint64),
        (np.float32, np.complex64, np.complex64),
    ],
)
def test_each_operand_of_a_dot_keeps_its_value(types):
    rng = np.random.default_rng(0)
    lhs, rhs = rng.integers(-3, 4, (7, 3)).astype(types[0]), rng.integers(-3, 4, (3, 19))
    rhs = rhs.astype(types[1])
    expected = lhs.astype(types[2]) @ rhs.astype(types[2])
    result = run("dot_general", [lhs, rhs], [expected], MATMUL)
    np.testing.assert_array_equal(result, expected, strict=True)
