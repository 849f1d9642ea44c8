"""Complex values through the ops that move, select, combine and order elements."""

import jax.numpy as jnp
import numpy as np
import pytest
import single_op
import traced
from jax import lax

# Small integers make every sum and product exact.
Z, W = (np.round(2 * single_op.normal((4, 5), np.complex64, seed)) for seed in (0, 1))
ROWS = np.array([3, 0, 3, 1])


def scattered(combine):
    result = Z.copy()
    combine.at(result, ROWS, W)
    return result


def window_product(z):
    return lax.reduce_window(z, np.complex64(1), lax.mul, (1, 2), (1, 1), "VALID")


CASES = {
    "broadcast": (lambda z, w: jnp.broadcast_to(z, (3, 4, 5)), np.stack([Z] * 3)),
    "broadcast_sum": (lambda z, w: jnp.broadcast_to(z + w, (3, 4, 5)), np.stack([Z + W] * 3)),
    "transpose": (lambda z, w: z.T, Z.T),
    "reshape": (lambda z, w: z.reshape(2, 10), Z.reshape(2, 10)),
    "slice": (lambda z, w: z[::-1, 1:4], Z[::-1, 1:4]),
    "concatenate": (lambda z, w: jnp.concatenate([z, w]), np.concatenate([Z, W])),
    "pad_empty": (lambda z, w: lax.pad(z[0, :0], w[0, 0], [(1, 2, 0)]), np.full(3, W[0, 0])),
    "gather": (lambda z, w: z[ROWS], Z[ROWS]),
    "scatter_add": (lambda z, w: z.at[ROWS].add(w), scattered(np.add)),
    "scatter_multiply": (lambda z, w: z.at[ROWS].multiply(w), scattered(np.multiply)),
    "sort": (lambda z, w: jnp.sort(z), np.sort(Z)),
    "reduce_window": (lambda z, w: window_product(z), Z[:, 1:] * Z[:, :-1]),
    "cond": (lambda z, w: lax.cond(z[0, 0] == w[0, 0], jnp.add, jnp.subtract, z, w), Z - W),
    "convolution": (lambda z, w: jnp.convolve(z[0], w[0]), np.convolve(Z[0], W[0])),
}


@pytest.mark.parametrize("name", CASES)
def test_op(name):
    function, expected = CASES[name]
    np.testing.assert_array_equal(traced.run(function, Z, W), expected, strict=True)


def test_clamp_orders_by_real_part_then_imaginary():
    low, z, high = np.array(0, np.complex64), np.complex64([-1, 1j, -1j, 2 + 1j]), np.complex64(2)
    result = single_op.run("clamp", [low, z, np.asarray(high)], [z], "")
    assert result.tolist() == [0, 1j, 0, 2]


@pytest.mark.parametrize(
    ("lhs", "rhs", "expected"),
    [
        (np.complex128(2.0**200 * 1j), np.complex128(2.0**-200 * (2 + 1j)), np.complex64(2j - 1)),
        (np.float64(2.0**200), np.complex64(2.0**-100 * 1j), np.complex64(2.0**100 * 1j)),
        (np.float64(2.0**200), np.float64(2.0**-200), np.complex64(1)),
        (np.complex64(4097 + 4096j), np.complex64(1 + 1j), np.float16(1)),
    ],
)
def test_a_product_is_rounded_to_a_narrower_result_only_at_the_end(lhs, rhs, expected):
    dims = "dot_dimension_numbers = #stablehlo.dot<>"
    assert single_op.run("dot_general", [lhs, rhs], [expected], dims) == expected
