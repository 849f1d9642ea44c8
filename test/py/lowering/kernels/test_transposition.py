import numpy as np
import pytest
from traced import CONFIGURATIONS, run, small_integers


@pytest.mark.parametrize(
    "number, shape, permutation, dtype",
    [
        (0, (1024, 1024), (1, 0), "float32"),
        (1, (301, 1024), (1, 0), "float32"),
        (2, (512, 1301), (1, 0), "float64"),
        (3, (3, 2048, 1077), (0, 2, 1), "int8"),
        (4, (512, 3, 601), (2, 1, 0), "int32"),
        (1, (70, 4096), (1, 0), "float32"),
    ],
)
def test_rows_a_page_apart(number, shape, permutation, dtype):
    rng = np.random.default_rng(0)
    x = small_integers(rng, shape, dtype)
    y = small_integers(rng, x[1:].transpose(permutation).shape, dtype)
    z = small_integers(rng, x.transpose(permutation).shape, dtype)

    def program(x, y, z):
        return x[1:].transpose(permutation) + y, x.transpose(permutation) * z

    got = run(program, x, y, z, **CONFIGURATIONS[number])
    for one, other in zip(got, program(x, y, z), strict=True):
        np.testing.assert_array_equal(one, other)
