"""Kernels with several stages or several results."""

import jax
import numpy as np
import pytest
import traced
from jax import numpy as jnp


def softmax(xp, x, axis=-1):
    e = xp.exp(x - x.max(axis, keepdims=True))
    return e / e.sum(axis, keepdims=True)


def layer_norm(xp, x, y):
    centred = x - x.mean(-1, keepdims=True)
    return (centred / xp.sqrt((centred * centred).mean(-1, keepdims=True) + 0.1) * y,)


def softmax_gradient(xp, x, y):
    p = softmax(xp, x)
    return p, p * (y - (p * y).sum(-1, keepdims=True))


def inner_softmax(xp, x, y):
    return (softmax(xp, x + y, 1),)


def statistics(xp, x, y):
    return x.max(-1), (x * y).sum(-1), x.argmin(-1), x + y


def optimiser_step(xp, x, y):
    m = 0.9 * x + y
    return m, x - m / xp.sqrt(y * y + 1), y * y


def shifted_rows(xp, x, y):
    """Each row needs the statistics of another, so rows cannot run alone."""
    return (x / xp.roll(xp.abs(y).sum(-1, keepdims=True) + 1, 1, 0),)


def reversed_rows(xp, x, y):
    e = xp.exp(x)
    return (e[::-1] / e.sum(-1, keepdims=True) + e[..., ::-1],)


PROGRAMS = [
    *(layer_norm, softmax_gradient, inner_softmax, statistics),
    *(optimiser_step, shifted_rows, reversed_rows),
]
SHAPES = [(131, 127), (9, 2053), (5003, 7), (3, 37, 251), (9, 1, 41, 67), (257, 1021), (20_011, 1)]


def check(program, arguments, **options):
    got = traced.run(lambda *x: [*program(jnp, *x), arguments[0].size], *arguments, **options)
    want = program(np, *(x.astype(np.float64) for x in arguments))
    for one, other in zip(got[:-1], want, strict=True):
        np.testing.assert_allclose(one, other, rtol=2e-5, atol=2e-5 * np.abs(other).max())
    return got


@traced.seeds(21, len(PROGRAMS) * len(SHAPES))
def test_rows(seed):
    rng, (turn, number) = np.random.default_rng(seed), divmod(seed, len(PROGRAMS))
    shape = SHAPES[(turn + number) % len(SHAPES)]
    arguments = [rng.standard_normal(shape, np.float32) for _ in range(2)]
    check(PROGRAMS[number], arguments, **traced.CONFIGURATIONS[seed % len(traced.CONFIGURATIONS)])


def attention(xp, q, k, v):
    scores = xp.einsum("bqhd,bkhd->bhqk", q, k) * 0.25
    scores = xp.where(xp.arange(k.shape[1]) <= xp.arange(q.shape[1])[:, None], scores, -1e30)
    return (xp.einsum("bhqk,bkhd->bqhd", softmax(xp, scores), v),)


@pytest.mark.parametrize(
    "batch, queries, keys, heads, width", [(2, 67, 131, 3, 19), (1, 301, 97, 1, 8)]
)
def test_attention_has_the_same_bits_on_any_threads(batch, queries, keys, heads, width):
    rng = np.random.default_rng(0)
    shapes = [(batch, length, heads, width) for length in (queries, keys, keys)]
    arguments = [rng.standard_normal(shape, np.float32) for shape in shapes]
    one, three = (check(attention, arguments, threads=n)[0] for n in (1, 3))
    np.testing.assert_array_equal(one, three)


def test_an_update_sees_the_old_values():
    def sweep(_, u):
        return u.at[1:-1].set(u[:-2] + 2 * u[2:])

    u = want = np.arange(1003, dtype=np.int32)
    for _ in range(3):
        want = np.concatenate([want[:1], want[:-2] + 2 * want[2:], want[-1:]])
    np.testing.assert_array_equal(traced.run(lambda u: jax.lax.fori_loop(0, 3, sweep, u), u), want)
