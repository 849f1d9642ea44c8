import functools

import jax
import ml_dtypes
import numpy as np
import pytest
import traced
from jax import lax
from jax import numpy as jnp

import hloom
from hloom.dialect import graph
from hloom.dialect.bindings import ir
from hloom.dialect.context import new_context
from hloom.transforms import scans

SCANS = {
    "sum": (lax.cumsum, np.add),
    "max": (lax.cummax, np.maximum),
    "min": (lax.cummin, np.minimum),
    "prod": (lax.cumprod, np.multiply),
}


def accumulate(ufunc, x, axis, reverse):
    flip = (lambda y: np.flip(y, axis)) if reverse else (lambda y: y)
    return flip(ufunc.accumulate(flip(x), axis, dtype=x.dtype))


@traced.seeds(30, 150)
def test_random_scan(seed):
    rng = np.random.default_rng(seed)
    shape = list(rng.choice([1, 2, 3, 5, 8, 17, 33, 70], rng.integers(1, 4)))
    axis, reverse = int(rng.integers(len(shape))), bool(rng.integers(2))
    if np.prod(shape) < 300 and rng.integers(2):
        shape[rng.integers(len(shape))] = int(rng.choice([1100, 9001, 40_003]))
    dtype = rng.choice(["f4", "f8", "i4", "i8", "u1", "i2"])
    scan, ufunc = SCANS[rng.choice(list(SCANS))]
    x = traced.small_integers(rng, shape, dtype)
    if ufunc is np.multiply:
        x = np.where(x > 0, 1, -1).astype(dtype)

    options = traced.CONFIGURATIONS[seed % len(traced.CONFIGURATIONS)]
    got = traced.run(lambda x: scan(x * 1, axis, reverse) + x, x, **options)
    np.testing.assert_array_equal(got, accumulate(ufunc, x, axis, reverse) + x)


@pytest.mark.parametrize("shape", [(0,), (3, 0), (1,), (4, 1)])
def test_nothing_to_scan(shape):
    x = np.ones(shape, np.float32)
    np.testing.assert_array_equal(traced.run(lambda x: jnp.cumsum(x, -1), x), x.cumsum(-1))


@pytest.mark.parametrize("shape", [(2_000_003,), (300_001, 3), (2000, 1500)])
def test_long_sums_are_accurate_and_the_same_on_any_threads(shape):
    x = np.random.default_rng(0).random(shape, np.float32)
    one, *more = (traced.run(lambda x: jnp.cumsum(x, 0), x, threads=n) for n in (1, 2, 5))
    np.testing.assert_allclose(one, x.cumsum(0, np.float64), rtol=3e-6)
    for other in more:
        np.testing.assert_array_equal(one, other)


def test_narrow_floats_sum_in_f32():
    x = np.ones(5000, ml_dtypes.bfloat16)
    want = np.arange(1, 5001).astype(ml_dtypes.bfloat16)
    np.testing.assert_array_equal(traced.run(jnp.cumsum, x), want)


def test_nan_spreads_forward_only():
    x = np.arange(100, dtype=np.float32)
    x[41] = np.nan
    np.testing.assert_array_equal(traced.run(lax.cummax, x), np.maximum.accumulate(x))


@pytest.mark.parametrize("reverse", [False, True])
def test_log_sum_exp(reverse):
    x = np.random.default_rng(0).standard_normal((3, 1001)) * 30
    got = traced.run(lambda x: lax.cumlogsumexp(x, 1, reverse), x)
    np.testing.assert_allclose(got, accumulate(np.logaddexp, x, 1, reverse), rtol=1e-13)


def test_a_padded_operand_stays_a_scan():
    x = np.ones(1_000_000, np.int32)
    np.testing.assert_array_equal(
        traced.run(lambda x: jnp.cumsum(jnp.pad(x, (1, 0))), x), np.arange(x.size + 1)
    )


def test_an_init_value_that_counts_is_not_dropped():
    text = """
    func.func @main(%x: tensor<4xi32>) -> tensor<4xi32> {
      %init = stablehlo.constant dense<10> : tensor<i32>
      %y = "stablehlo.reduce_window"(%x, %init) ({
      ^bb0(%a: tensor<i32>, %b: tensor<i32>):
        %sum = stablehlo.add %a, %b : tensor<i32>
        stablehlo.return %sum : tensor<i32>
      }) {window_dimensions = array<i64: 4>, padding = dense<[[3, 0]]> : tensor<1x2xi64>}
        : (tensor<4xi32>, tensor<i32>) -> tensor<4xi32>
      return %y : tensor<4xi32>
    }"""
    np.testing.assert_array_equal(hloom.compile(text)(np.ones(4, np.int32)), [41, 32, 23, 14])


def windows(inputs, inits, reducer, reverse):
    """The cumulative op along the first of two dimensions."""
    n = len(jax.tree.leaves(inputs)[0])
    padding = [(0, n - 1) if reverse else (n - 1, 0), (0, 0)]
    return lax.reduce_window(inputs, inits, reducer, (n, 1), (1, 1), padding)


def compose(f, g):
    """Of the maps x -> a x + b, which do not commute."""
    return f[0] * g[0], f[1] * g[0] + g[1]


REDUCERS = {
    "affine": (compose, compose, (3, 5)),
    "sum": (lambda a, b: (a[0] + b[0],), lambda a, b: (a[0] + b[0],), (10,)),
    "with_a_loop": (lambda a, b: (euclid(*a, *b),), lambda a, b: (np.gcd(*a, *b),), (720720,)),
}


def euclid(a, b):
    return lax.while_loop(lambda s: s[1] != 0, lambda s: (s[1], lax.rem(*s)), (a, b))[0]


@pytest.mark.parametrize("name", REDUCERS)
def test_any_associative_reducer_gives_the_plain_fold(name):
    reducer, oracle, inits = REDUCERS[name]
    inits, n = tuple(map(np.int32, inits)), 37
    rng = np.random.default_rng(0)
    inputs = [rng.choice(np.int32([45045, 45045, 45045, 15015, 9009]), (n, 3)) for _ in inits]
    both = traced.run(lambda *x: [windows(x, inits, reducer, r) for r in (False, True)], *inputs)
    padding = [tuple(np.full(3, init) for init in inits)] * (n - 1)
    rows = list(zip(*inputs, strict=True))
    for found, padded in zip(
        np.split(np.array(both), 2), (padding + rows, rows + padding), strict=True
    ):
        expected = [functools.reduce(oracle, padded[i : i + n], padding[0]) for i in range(n)]
        np.testing.assert_array_equal(found.swapaxes(0, 1), expected)


def test_an_infinite_init_value_need_not_be_an_identity():
    def both(x):
        latest = windows(x, np.float32(-np.inf), lambda a, b: jnp.where(b != b, a, b), False)
        return latest, windows(x[:5], np.float32(np.inf), lambda a, b: a, True)

    x = np.full((20_000, 1), np.nan, np.float32)
    x[0] = 1
    latest, first = traced.run(both, x)
    np.testing.assert_array_equal(latest, 1)
    np.testing.assert_array_equal(first, np.inf)


@pytest.mark.parametrize("dtype", [np.float16, ml_dtypes.bfloat16, np.float32, np.float64])
def test_log_sum_exp_is_one_scan(dtype):
    with new_context():
        module = ir.Module.parse(traced.module(lax.cumlogsumexp, np.ones(50, dtype)))
        (op,) = (op for op in graph.walk(module.operation) if op.name == "stablehlo.reduce_window")
        assert scans.is_scan(op)


def test_complex_and_narrow_types_are_scans():
    """Folding each window would take hours."""
    turns = np.random.default_rng(0).integers(0, 4, 1_000_001)
    units, signs = np.complex64([1, 1j, -1, -1j]), np.array([1, -1], ml_dtypes.float8_e4m3fn)
    found = traced.run(
        lambda z, x: (jnp.cumprod(z), lax.cumprod(x, reverse=True)), units[turns], signs[turns % 2]
    )
    np.testing.assert_array_equal(found[0], units[turns.cumsum() % 4])
    np.testing.assert_array_equal(found[1], signs[turns[::-1].cumsum()[::-1] % 2])
