import numpy as np
import pytest
import traced
from jax import lax
from jax import numpy as jnp


@pytest.mark.parametrize("reverse", [False, True])
@pytest.mark.parametrize(
    "spec, step, weights",
    [
        ("i,ij->j", (9,), (9, 5)),
        ("bi,ji->bj", (3, 11), (7, 11)),
        ("ib,jki->jkb", (11, 3), (2, 5, 11)),
        ("i,i->", (9,), (9,)),
    ],
)
def test_values(spec, step, weights, reverse):
    rng = np.random.default_rng(0)
    xs, w = (traced.small_integers(rng, shape, np.float32) for shape in ((13, *step), weights))
    products = np.stack([np.einsum(spec, x, w) for x in xs])
    order = slice(None, None, -1 if reverse else 1)

    def running(xs, w):
        def add(total, x):
            return (total + jnp.einsum(spec, x, w),) * 2

        return lax.scan(add, jnp.zeros(products.shape[1:], xs.dtype), xs, reverse=reverse)[1]

    np.testing.assert_array_equal(traced.run(running, xs, w), products[order].cumsum(0)[order])
