import jax
import numpy as np
import pytest
import traced
from jax.lax import optimization_barrier as barrier

import hloom

A = np.linspace(1.1, 1.9, 40, dtype=np.float32)
BIG = np.full(40, 1.5 * 2**23, np.float32)


@pytest.mark.parametrize("shape", [slice(None), 7])
def test_nothing_is_reassociated_across_it(shape):
    a, big = A[shape], BIG[shape]
    result = traced.run(lambda a, c: barrier(a + c) - c, a, big, fast_math=True)
    np.testing.assert_array_equal(result, (a + big) - big)


@pytest.mark.parametrize("shape", [slice(None), 7])
def test_no_fma_forms_across_it(shape):
    a = A[shape]
    assert not traced.run(lambda a, c: barrier(a * a) - c, a, a * a).any()


def test_in_a_loop_and_a_reducer_with_any_types():
    def program(a, z):
        a, z = jax.lax.fori_loop(0, 2, lambda _, c: barrier((c[0] * 2, c[1] * 1j)), (a, z))
        return jax.lax.reduce(a, np.float32(0), lambda x, y: barrier(jax.lax.max(x, y)), [0]), z

    largest, z = traced.run(program, A, np.complex64(2))
    assert (largest, z) == (4 * A[-1], -2)


def test_with_dynamic_shapes():
    shape = jax.ShapeDtypeStruct(jax.export.symbolic_shape("n"), np.float32)
    exported = jax.export.export(jax.jit(lambda a: barrier(a * a) + 1))(shape)
    np.testing.assert_array_equal(hloom.compile(exported)(A), A * A + 1)
