import numpy as np
import pytest
import traced
from jax import lax
from jax import numpy as jnp

import hloom

TABLE = traced.small_integers(np.random.default_rng(0), (80, 70), "f4")


def program(x, n):
    gram = jnp.asarray(TABLE) @ TABLE.T
    ranked = jnp.sort(gram, axis=1)
    inside = lax.cond(n > 0, lambda: x + jnp.cumsum(ranked, 0), lambda: x)
    return lax.fori_loop(0, n, lambda i, y: y.at[i].add(x[i]), gram), inside, ranked


@pytest.mark.parametrize("disable", [[], ["hloom-prepare"]])
def test_prepared_values_outlive_calls_that_update_and_return_them(disable):
    x, n = np.ones((80, 80), "f4"), np.int32(80)
    compiled = hloom.compile(traced.module(program, x, n), disable=disable)
    gram = TABLE @ TABLE.T
    for _ in range(2):
        results = compiled(x, n)
        ranked = np.sort(gram, axis=1)
        np.testing.assert_array_equal(results, [gram + 1, ranked.cumsum(0) + 1, ranked])
        for result in results:
            result[...] = 0
