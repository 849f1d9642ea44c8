"""Reducers of several operands, each with its own type, of which one splits into two parts."""

import numpy as np
import traced
from jax import lax

RNG = np.random.default_rng(0)
X, N = (traced.small_integers(RNG, (5, 37), dtype) for dtype in (np.float32, np.int8))
Z = X + 1j * X[::-1]
INITS = np.float32(0), np.complex64(0), np.int8(-128)


def reducer(a, b):
    return a[0] + b[0], a[1] + b[1], lax.max(a[2], b[2])


def check(function, arrange):
    expected = arrange(X).sum(-1), arrange(Z).sum(-1), arrange(N).max(-1)
    for result, wanted in zip(traced.run(function, X, Z, N), expected, strict=True):
        np.testing.assert_array_equal(result, wanted, strict=True)


def test_reduce():
    check(lambda *xs: lax.reduce(xs, INITS, reducer, [1]), lambda x: x)


def test_reduce_window():
    check(
        lambda *xs: lax.reduce_window(xs, INITS, reducer, (1, 3), (1, 2), "VALID"),
        lambda x: np.lib.stride_tricks.sliding_window_view(x, 3, 1)[:, ::2],
    )
