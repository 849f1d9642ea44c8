import ml_dtypes
import numpy as np
import pytest

from hloom.dialect import evaluation
from hloom.dialect.dtypes import BF16, BOOL, DTYPES, F16, F32, I4, I8, I64, U2, U8, U64


@pytest.mark.parametrize(
    ("source", "target", "expected"),
    [
        (np.float32([np.nan, -1e9, 1e9, -2.9, 2.9]), I8, [0, -128, 127, -2, 2]),
        (np.float64([2.0**63, -np.inf]), I64, [2**63 - 1, -(2**63)]),
        (np.float64([2.0**64, 2.0**63, -1]), U64, [2**64 - 1, 2**63, 0]),
        (np.int32([259, -1]), U8, [3, 255]),
        (np.float32([0.5, -0.0, np.nan]), BOOL, [True, False, True]),
        (np.complex64([2 + 3j]), F32, [2]),
        (np.float64([1e9, 2049]), F16, [np.inf, 2048]),
        (np.array([3.5], ml_dtypes.bfloat16), I8, [3]),
        (np.float32([np.nan, -9, 100, -2.9, 7.5]), I4, [0, -8, 7, -2, 7]),
        (np.array([-1, 6], ml_dtypes.int4), U2, [3, 2]),
    ],
)
def test_convert(source, target, expected):
    converted = evaluation.convert(source, target)
    np.testing.assert_array_equal(converted, np.array(expected, target.numpy), strict=True)


def test_convert_declines_where_numpy_is_in_doubt():
    assert evaluation.convert(np.float64([1 + 2.0**-8 + 2.0**-40]), BF16) is None
    assert evaluation.convert(np.float32([1e9]), DTYPES["f8E4M3FN"]) is None
