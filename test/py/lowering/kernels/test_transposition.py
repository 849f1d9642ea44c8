import numpy as np
import pytest
from oracles.gather import Gather
from traced import CONFIGURATIONS, run, small_integers

import hloom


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


@pytest.mark.parametrize("axis", [1, 2])
def test_a_gather_that_picks_another_matrix_for_each_row_or_column(axis):
    rng = np.random.default_rng(0)
    x = small_integers(rng, (3, 512, 1024), "float32")
    picks = rng.integers(0, 3, x.shape[axis], "int32")
    sizes = [1, 1, 1024] if axis == 1 else [1, 512, 1]
    module = Gather(x, picks, sizes, 1, [axis - 1], [0], [0], [axis], [0]).module()
    chosen = np.take_along_axis(x, np.expand_dims(picks, (0, 3 - axis)), 0)[0]
    np.testing.assert_array_equal(hloom.compile(module, target="avx2")(x, picks), chosen.T)
