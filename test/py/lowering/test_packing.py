import jax
import numpy as np
import pytest
import traced
from jax import lax
from jax import numpy as jnp


@pytest.mark.parametrize("options", traced.CONFIGURATIONS[1:4])
def test_a_recurrent_network_and_its_gradient(options):
    rng = np.random.default_rng(0)
    h, w = rng.standard_normal((9, 100), "f4"), rng.standard_normal((100, 100), "f4") / 10

    def loss(h, w):
        return lax.scan(lambda h, _: (jnp.tanh(h @ w.T), None), h, length=5)[0].sum()

    states = [h.astype(float)]
    for _ in range(5):
        states.append(np.tanh(states[-1] @ w.T))
    dh, dw = np.ones(h.shape), 0
    for before, after in zip(states[-2::-1], states[::-1], strict=False):
        inner = dh * (1 - after**2)
        dh, dw = inner @ w, dw + inner.T @ before
    got = traced.run(jax.grad(loss, (0, 1)), h, w, **options)
    np.testing.assert_allclose(got[0], dh, atol=1e-4)
    np.testing.assert_allclose(got[1], dw, atol=1e-4)


def test_nested_loops_and_slices_of_weights():
    rng = np.random.default_rng(0)
    h, w = (traced.small_integers(rng, shape, "i4") for shape in ((6, 35), (3, 70, 35)))

    def program(h, w, scan=lax.scan, repeat=lax.fori_loop):
        def layer(h, w):
            return repeat(0, 4, lambda _, h: (h @ w[:35].T + h @ w[35:].T) % 7, h), None

        return scan(layer, h, w)[0]

    want = h
    for weights in np.repeat(w, 4, 0):
        want = (want @ weights[:35].T + want @ weights[35:].T) % 7
    np.testing.assert_array_equal(traced.run(program, h, w), want)
