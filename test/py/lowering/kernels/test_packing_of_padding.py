from dataclasses import replace

import jax
import numpy as np

import hloom
from hloom.dialect import target


def test_a_unit_of_bytes_in_which_some_are_only_padding():
    def convolve(x, w):
        order = jax.lax.ConvDimensionNumbers((1, 0, 3, 2), (1, 2, 3, 0), (2, 0, 1, 3))
        padding = [(6, 1), (-1, 1)]
        return jax.lax.conv_general_dilated(x, w, (1, 2), padding, (1, 1), (1, 2), order, 4)

    rng = np.random.default_rng(0)
    x, w = (rng.integers(-9, 9, shape, np.int8) for shape in ((4, 4, 3, 9), (2, 8, 1, 1)))
    tiled = replace(target.AVX2, forced=frozenset({"tile_products"}))
    executable = hloom.compile(jax.jit(convolve).lower(x, w), target=tiled)
    np.testing.assert_array_equal(executable(x, w), convolve(x, w))
