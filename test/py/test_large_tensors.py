"""Positions past 2^31, which no 32-bit index reaches."""

import jax.numpy as jnp
import numpy as np
import pytest
import traced

SIZE = 2**31 + 77


@pytest.mark.slow
def test_reads_and_writes_reach_the_last_element():
    x = np.zeros(SIZE, np.int8)
    x[2], x[-3:] = 1, [5, 9, 7]

    def function(x, at):
        return x.sum(dtype=np.int32), jnp.argmax(x), x[at], x.at[at].add(3)

    total, position, gathered, scattered = traced.run(function, x, np.int64([SIZE - 1, 2]))
    assert (total, position, gathered.tolist()) == (22, SIZE - 2, [7, 1])
    assert (scattered[:3].tolist(), scattered[-3:].tolist()) == ([0, 0, 4], [5, 9, 10])
