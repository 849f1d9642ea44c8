import itertools

import jax.numpy as jnp
import ml_dtypes
import numpy as np
import pytest
from jax import lax
from traced import CONFIGURATIONS, run, seeds, small_integers

SIZES = [1, 1, 2, 3, 4, 5, 7, 8, 10, 16, 17, 31, 33, 64, 100, 257, 1030, 4100]
DTYPES = ["float32"] * 4 + ["float64", "int32", "int64", "int8", "uint16", "float16", "bool"]


def random_shape(rng, limit=400_000):
    while True:
        shape = tuple(int(size) for size in rng.choice(SIZES, rng.integers(1, 5)))
        if np.prod(shape, dtype=float) <= limit:
            return shape


@seeds(40, 150)
def test_random_reductions(seed):
    rng = np.random.default_rng(seed)
    shape, dtype = random_shape(rng), rng.choice(DTYPES)
    x = small_integers(rng, shape, dtype)
    order = rng.permutation(len(shape)) if seed % 3 == 0 else range(len(shape))
    axes = tuple(d for d in range(len(shape)) if rng.random() < 0.5) or (0,)
    wide = "float32" if dtype == "float16" else "int32" if dtype == "bool" else dtype

    def program(xp, x):
        x = x.transpose(*order)
        ranked = xp.argmin(x, axes[0]), xp.argmax(x, axes[-1])
        return x.sum(axes, dtype=wide) * 2, x.max(axes), x.min(axes, keepdims=True), *ranked

    got = run(lambda x: program(jnp, x), x, **CONFIGURATIONS[seed % len(CONFIGURATIONS)])
    for result, expected in zip(got, program(np, x), strict=True):
        np.testing.assert_array_equal(result, expected)


@pytest.mark.parametrize("shape", [(0,), (0, 5), (5, 0)])
def test_empty_reduction_gives_the_init_value(shape):
    got = run(lambda x: lax.reduce(x, np.float32(7), lax.add, [0]), np.zeros(shape, "float32"))
    np.testing.assert_array_equal(got, np.full(shape[1:], 7, "float32"))


@pytest.mark.parametrize("shape", [(100_003,), (700, 600)])
def test_init_value_counts_once(shape):
    x = np.ones(shape, "int32")
    got = run(lambda x, init: lax.reduce(x, init, lax.add, [0]), x, np.int32(5), threads=3)
    np.testing.assert_array_equal(got, x.sum(0) + 5)


@pytest.mark.parametrize("dtype", ["float32", "float64", "float16", ml_dtypes.bfloat16])
@pytest.mark.parametrize("axis", [0, 1])
def test_extrema_keep_nan_and_order_zeros(dtype, axis):
    specials = [np.nan, -np.nan, np.inf, -np.inf, 0.0, -0.0, 1.5, -1.5, -2.5]
    pairs = np.array(list(itertools.product(specials, specials)))
    x = np.repeat(pairs, [66, 1], axis=1).astype(dtype)
    x = x if axis else x.T.copy()
    high, low = run(lambda x: (x.max(axis), x.min(axis)), x)
    for got, pick in ((high, max), (low, min)):
        ordered = [pick(pair, key=lambda v: (v, np.copysign(1, v))) for pair in pairs]
        expected = np.where(np.isnan(pairs).any(1), np.nan, ordered)
        np.testing.assert_array_equal(got.astype(float), expected)
        numbers = ~np.isnan(expected)
        np.testing.assert_array_equal(np.signbit(got)[numbers], np.signbit(expected)[numbers])


def test_argmax_takes_the_first_nan():
    x = np.zeros((3, 70_001), "float32")
    x[0, [69_000, 37, 64]], x[1, [5, 70_000]], x[2] = np.nan, 9, -np.inf
    np.testing.assert_array_equal(run(lambda x: x.argmax(1), x, threads=3), [37, 5, 0])


@pytest.mark.parametrize("axis", [0, 1])
def test_reducer_that_does_not_commute_sees_elements_in_order(axis):
    x = np.random.default_rng(0).integers(0, 2, (37, 301), dtype="int32")
    x *= np.arange(x.size, dtype="int32").reshape(x.shape)

    def last_nonzero(x):
        return lax.reduce(x, np.int32(0), lambda a, b: lax.select(b != 0, b, a), [axis])

    np.testing.assert_array_equal(run(last_nonzero, x), x.max(axis))


@pytest.mark.parametrize(
    ("shape", "axis"), [((1 << 24,), 0), ((1 << 22, 3), 0), ((30_000, 300), 0), ((2, 1 << 22), 1)]
)
def test_long_sums_stay_accurate_with_the_same_bits_on_any_thread_count(shape, axis):
    x = np.random.default_rng(0).uniform(0.1, 0.1001, shape).astype("float32")
    one, three = (run(lambda x: x.sum(axis), x, threads=threads) for threads in (1, 3))
    assert one.tobytes() == three.tobytes()
    np.testing.assert_allclose(one, x.sum(axis, dtype="float64"), rtol=4e-6)


def test_bf16_sum_accumulates_in_f32():
    x = np.ones(4096, ml_dtypes.bfloat16)
    assert run(lambda x: lax.reduce(x, x.dtype.type(0), lax.add, [0]), x) == 4096


def window_reference(x, init, fold, window, strides, padding, base_dilation, window_dilation):
    spans = [(size - 1) * step + 1 for size, step in zip(x.shape, base_dilation, strict=True)]
    padded = np.full(spans, init, x.dtype)
    padded[tuple(slice(None, None, step) for step in base_dilation)] = x
    padded = np.pad(padded, padding, constant_values=init)
    reach = [(size - 1) * step + 1 for size, step in zip(window, window_dilation, strict=True)]
    views = np.lib.stride_tricks.sliding_window_view(padded, reach)
    views = views[tuple(slice(None, None, step) for step in (*strides, *window_dilation))]
    return fold.reduce(views, tuple(range(x.ndim, 2 * x.ndim)), dtype=x.dtype)


@seeds(20, 80)
def test_random_windows(seed):
    rng = np.random.default_rng(seed)
    shape = random_shape(rng, limit=20_000)
    x = small_integers(rng, shape, rng.choice(["float32", "float32", "int32", "float64"]))

    def choices(*options):
        return [int(choice) for choice in rng.choice(options, len(shape))]

    window = np.minimum(choices(1, 1, 2, 3, 3, 70), shape).tolist()
    dilation = [
        step if size < 4 else 1 for step, size in zip(choices(1, 1, 2), window, strict=True)
    ]
    low = [(size - 1) * (step - 1) for size, step in zip(window, dilation, strict=True)]
    padding = list(zip(np.add(low, choices(0, 0, 1)).tolist(), choices(0, 0, 1, 2), strict=True))
    geometry = window, choices(1, 1, 2, 3), padding, choices(1, 1, 1, 2), dilation
    floor = x.dtype.type(-np.inf if x.dtype.kind == "f" else np.iinfo(x.dtype).min)
    folds = [(x.dtype.type(0), lax.add, np.add), (floor, lax.max, np.maximum)]
    got = run(
        lambda x: [lax.reduce_window(x, init, fold, *geometry) for init, fold, _ in folds],
        x,
        **CONFIGURATIONS[seed % len(CONFIGURATIONS)],
    )
    for result, (init, _, fold) in zip(got, folds, strict=True):
        np.testing.assert_array_equal(result, window_reference(x, init, fold, *geometry))
