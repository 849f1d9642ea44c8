import ml_dtypes
import numpy as np
import pytest

import hloom
from hloom.explain.xla import largest_error

INF, NAN = np.inf, np.nan


@pytest.mark.parametrize("dtype", [np.float32, np.float64, np.complex64, ml_dtypes.bfloat16])
@pytest.mark.parametrize("values", [[], 0, [0, 0], [1, INF, -INF, NAN]])
def test_equal_results(values, dtype):
    assert largest_error([np.array(values, dtype)], [np.array(values, dtype)], None) == 0


def test_errors_are_relative_to_the_largest_finite_value():
    ours, theirs = np.array([[1000, 0.125, INF], [1000, 0, INF]], np.float32)
    assert largest_error([ours], [theirs], None) == 0.125e-3
    with pytest.raises(hloom.Error, match=r"1 of 3 elements: at \[1\] it is 0.125, and XLA's is 0"):
        largest_error([ours], [theirs], 1e-5)


@pytest.mark.parametrize(
    "pair",
    [(NAN, 1.0), (1.0, NAN), (INF, -INF), (1.0, INF), (1e-9, 0.0), (2**62, 2**62 + 1), (1j, -1j)],
)
def test_mismatches(pair):
    with pytest.raises(hloom.Error, match="result 0 differs"):
        largest_error([np.array(pair[0])], [np.array(pair[1])], 0.5)
