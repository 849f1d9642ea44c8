import itertools
import string
from functools import partial

import jax.numpy as jnp
import ml_dtypes
import numpy as np
import pytest
from jax import lax
from traced import CONFIGURATIONS, module, run, seeds, small_integers

import hloom

SIZES = [1, 2, 3, 4, 5, 6, 7, 8, 13, 16, 24, 33, 50, 64, 130, 420, 1100]
TYPES = [("float32", "float32")] * 5 + [
    ("float64", "float64"),
    ("int8", "int32"),
    ("uint8", "int32"),
    ("int32", "int32"),
    ("int64", "int64"),
    ("float16", "float32"),
    (ml_dtypes.bfloat16, "float32"),
]


@seeds(30, 110)
def test_random_dots(seed):
    rng = np.random.default_rng(seed)
    while True:
        names = iter(string.ascii_lowercase)
        counts = rng.choice([0, 0, 1, 2]), *rng.choice([0, 1, 1, 1, 1, 2], 3)
        batch, rows, columns, depth = ([next(names) for _ in range(n)] for n in counts)
        size = {name: int(rng.choice(SIZES)) for name in batch + rows + columns + depth}
        lhs, rhs = (list(rng.permutation(batch + free + depth)) for free in (rows, columns))
        out = batch + [n for n in lhs if n in rows] + [n for n in rhs if n in columns]
        shapes = [[size[name] for name in operand] for operand in (lhs, rhs, out)]
        if np.prod([*size.values()], dtype=float) < 6e7 and max(map(np.prod, shapes)) < 1e6:
            break
    dtype, result = TYPES[rng.integers(len(TYPES))]
    a, b = (small_integers(rng, shape, dtype) for shape in shapes[:2])
    bias = small_integers(rng, shapes[2][-1:], result)
    dims = [
        [[operand.index(n) for n in group] for operand in (lhs, rhs)] for group in (depth, batch)
    ]

    def program(a, b, bias):
        return jnp.maximum(lax.dot_general(a, b, dims, preferred_element_type=result) + bias, -9)

    got = run(program, a, b, bias, **CONFIGURATIONS[seed % len(CONFIGURATIONS)])
    formula = "{},{}->{}".format(*map("".join, (lhs, rhs, out)))
    expected = np.einsum(formula, a.astype(float), b.astype(float), optimize=True)
    np.testing.assert_array_equal(got, np.maximum(expected + bias, -9))


@pytest.mark.parametrize(("m", "k", "n"), [(0, 3, 4), (3, 0, 4), (3, 4, 0), (1, 1, 1)])
def test_degenerate_dots(m, k, n):
    a, b = np.ones((m, k), "float32"), np.ones((k, n), "float32")
    np.testing.assert_array_equal(run(lambda a, b: a @ b + 1, a, b), a @ b + 1)


@pytest.mark.parametrize(("m", "k", "n"), [(1, 3000, 700), (70, 3000, 130), (700, 3000, 1)])
def test_same_bits_on_any_thread_count(m, k, n):
    rng = np.random.default_rng(0)
    a, b = (rng.standard_normal(shape, "float32") for shape in ((m, k), (k, n)))
    one, *others = (run(jnp.matmul, a, b, threads=threads) for threads in (1, 2, 5))
    assert all(one.tobytes() == other.tobytes() for other in others)
    np.testing.assert_allclose(one, a.astype(float) @ b, atol=2e-4)


@pytest.mark.parametrize("rows", [1, 21])
def test_operands_are_read_through_slices_and_gathers(rows):
    rng = np.random.default_rng(0)
    table, cache = (small_integers(rng, shape, "float32") for shape in ((50, 40), (3, 70, 40)))
    ids, layer = rng.integers(0, 50, rows), np.int32(2)

    def program(table, ids, cache, layer):
        return table[ids] @ cache[layer, 3:].T

    got = run(program, table, ids, cache, layer)
    np.testing.assert_array_equal(got, program(table, ids, cache, layer))


def test_bool_dot_is_any_of_and():
    rng = np.random.default_rng(0)
    a, b = rng.random((9, 256)) < 0.1, rng.random((256, 11)) < 0.1
    a[0], b[:, 0] = True, True
    np.testing.assert_array_equal(run(lax.dot, a, b), a @ b)


def convolve(x, kernel, strides, padding, lhs_dilation, rhs_dilation, features, batches):
    """From the spec, for layouts NC... and OI..., in f64."""
    if features * batches > 1:
        inputs = np.split(x, features * batches, axis=int(features > 1))
        pairs = zip(inputs, np.split(kernel, features * batches), strict=True)
        geometry = strides, padding, lhs_dilation, rhs_dilation
        return np.concatenate([convolve(*pair, *geometry, 1, 1) for pair in pairs], axis=1)
    spans = [(size - 1) * step + 1 for size, step in zip(x.shape[2:], lhs_dilation, strict=True)]
    wide = np.zeros([*x.shape[:2], *spans])
    wide[..., *(slice(None, None, step) for step in lhs_dilation)] = x
    wide = np.pad(wide, [(0, 0), (0, 0), *np.maximum(padding, 0)])
    wide = wide[..., *(slice(max(0, -low), min(0, high) or None) for low, high in padding)]
    total = 0
    for tap in itertools.product(*map(range, kernel.shape[2:])):
        window = [
            slice(t * step, size - (taps - 1 - t) * step, stride)
            for t, taps, size, step, stride in zip(
                tap, kernel.shape[2:], wide.shape[2:], rhs_dilation, strides, strict=True
            )
        ]
        total += np.einsum("nc...,oc->no...", wide[..., *window], kernel[..., *tap], optimize=True)
    return total


@seeds(25, 90)
def test_random_convolutions(seed):
    rng = np.random.default_rng(seed)
    rank = rng.choice([1, 2, 2, 2, 3])

    def choices(*options):
        return [int(choice) for choice in rng.choice(options, rank)]

    features, batches = [(1, 1), (1, 1), (1, 1), (2, 1), (19, 1), (1, 3)][rng.integers(6)]
    widths = [1, 1, 2] if features > 2 else [1, 3, 8, 17, 40, 70]
    inputs, outputs = rng.choice(widths, 2)
    padding = list(zip(choices(0, 1, 1, 2, -1), choices(0, 1, 1, 2, -1), strict=True))
    geometry = choices(1, 1, 2, 3), padding, choices(1, 1, 1, 2), choices(1, 1, 1, 2)
    extent = choices(7, 8, 11) if rank == 3 else choices(7, 8, 16, 19, 37)
    dtype = rng.choice(["float32"] * 4 + ["float64", "int32"])
    x = small_integers(rng, [rng.integers(1, 3) * batches, inputs * features, *extent], dtype)
    kernel = small_integers(
        rng, [outputs * features * batches, inputs, *choices(1, 2, 3, 3)], dtype
    )
    spatial = list(range(2, rank + 2))
    orders = [
        [list(range(rank + 2))] * 3,
        [[0, *spatial, 1], [*spatial, 1, 0], [0, *spatial, 1]],
        [rng.permutation(rank + 2).tolist() for _ in range(3)],
    ][rng.integers(3)]
    numbers = lax.ConvDimensionNumbers(*(tuple(np.argsort(order).tolist()) for order in orders))

    def program(x, kernel):
        return abs(lax.conv_general_dilated(x, kernel, *geometry, numbers, features, batches))

    arguments = x.transpose(orders[0]), kernel.transpose(orders[1])
    got = run(program, *arguments, **CONFIGURATIONS[seed % len(CONFIGURATIONS)])
    expected = convolve(x, kernel.astype(float), *geometry, features, batches)
    np.testing.assert_array_equal(got, abs(expected).transpose(orders[2]))


@seeds(15, 50)
def test_constant_weights(seed):
    rng = np.random.default_rng(seed)
    spec = rng.choice(["ik,kj->ij", "ik,jk->ij", "jk,ik->ji", "bik,bkj->bij", "ikl,ljk->ij"])
    size = dict(zip("ijk", rng.choice([5, 9, 33, 70, 530], 3, replace=False), strict=True))
    size |= {"b": 2, "l": 3}
    x, weights = (
        small_integers(rng, [size[name] for name in term], "float32")
        for term in spec.split("->")[0].split(",")
    )
    options = CONFIGURATIONS[seed % len(CONFIGURATIONS)]
    got = run(lambda x: jnp.einsum(spec, x, weights), x, **options)
    np.testing.assert_array_equal(got, np.einsum(spec, x, weights, optimize=True))


def test_a_constant_with_other_readers_keeps_its_order():
    rng = np.random.default_rng(0)
    x, w, v = (small_integers(rng, (37, 37), "float32") for _ in range(3))

    def program(x, y, w=w, v=v):
        return x @ w + w, x @ v, x @ y

    got = run(lambda x, y: program(x, y, jnp.asarray(w), jnp.asarray(v)), x, w)
    np.testing.assert_array_equal(got, program(x, w))


@pytest.mark.parametrize("target", ["avx2", "avx512", "neon"])
@pytest.mark.parametrize(("m", "k", "n"), [(5, 301, 2203), (11, 23, 19)])
def test_few_rows_read_the_weights_in_place(m, k, n, target):
    rng = np.random.default_rng(0)
    a, b = (small_integers(rng, shape, "float32") for shape in ((m, k), (k, n)))
    np.testing.assert_array_equal(run(jnp.matmul, a, b, target=target), a @ b)


@pytest.mark.parametrize("dtype", ["int8", "uint8", "int16", "uint16"])
@pytest.mark.parametrize("rows", [1, 13])
def test_narrow_integers_at_their_limits(dtype, rows):
    limits, rng = np.iinfo(dtype), np.random.default_rng(0)
    a, b = (rng.choice([limits.min, limits.max, 1], shape) for shape in ((rows, 67), (67, 21)))
    got = run(partial(lax.dot, preferred_element_type="int32"), a.astype(dtype), b.astype(dtype))
    np.testing.assert_array_equal(got, (a @ b).astype("int32"))


@seeds(12, 50)
def test_transposed_convolutions(seed):
    """An infinite tap meets the inserted zeros too."""
    rng = np.random.default_rng(seed)
    rank = int(rng.integers(1, 3))
    dilations, taps, extent = (rng.integers(1, 5, rank).tolist() for _ in range(3))
    geometry = [1] * rank, rng.integers(-1, 6, (rank, 2)).tolist(), dilations, [1] * rank
    x = small_integers(rng, [2, 5, *np.add(extent, 5)], "float32")
    kernel = small_integers(rng, [9, 5, *taps], "float32")
    kernel.flat[rng.integers(kernel.size)] = np.inf
    got = run(lambda x, kernel: lax.conv_general_dilated(x, kernel, *geometry), x, kernel)
    with np.errstate(invalid="ignore"):
        np.testing.assert_array_equal(got, convolve(x, kernel.astype(float), *geometry, 1, 1))


def test_a_network_with_channels_first():
    rng = np.random.default_rng(0)
    shapes = (2, 3, 13, 11), (9, 3, 3, 3), (10, 18, 1, 2), (9,)
    arguments = [small_integers(rng, shape, "float32") for shape in shapes]
    same, valid = ([[1, 1], [(n, n)] * 2, [1, 1], [1, 1]] for n in (1, 0))

    def network(xp, conv, pool, x, first, second, bias):
        y = xp.maximum(conv(x, first, *same) + bias[:, None, None], 0)
        both = xp.concatenate([y, xp.pad(y[:, :, 1:], [(0, 0), (0, 0), (0, 1), (0, 0)])], 1)
        z = conv(pool(both), second, *valid)
        return y, z.sum(2), z.transpose(0, 2, 3, 1), z.reshape(2, -1), z.cumsum(1)

    def pool(x):
        return lax.reduce_window(x, -np.inf, lax.max, (1, 1, 2, 1), (1, 1, 1, 2), "VALID")

    got = run(partial(network, jnp, lax.conv_general_dilated, pool), *arguments)
    expected = network(
        np,
        lambda *operands: convolve(*operands, 1, 1),
        lambda x: np.maximum(x[:, :, 1:, ::2], x[:, :, :-1, ::2]),
        *arguments,
    )
    for one, other in zip(got, expected, strict=True):
        np.testing.assert_array_equal(one, other)


def test_an_epilogue_reads_what_no_window_of_the_convolution_reaches():
    def program(x, w):
        y = lax.conv_general_dilated(x, w, (4,), "VALID", dimension_numbers=("WCN", "OWI", "NWC"))
        return y + x[-1].T[:, None]

    rng = np.random.default_rng(0)
    x, w = (small_integers(rng, shape, "float32") for shape in ((7, 64, 3), (64, 4, 64)))
    expected = np.einsum("wcn,owc->no", x[:4], w) + x[-1].T
    np.testing.assert_array_equal(hloom.compile(module(program, x, w))(x, w)[:, 0], expected)


def test_a_composite_follows_a_convolution_into_its_layout():
    def program(x, w):
        return lax.erf(lax.conv(x, w, (1, 1), "SAME"))

    rng = np.random.default_rng(0)
    x, w = (rng.standard_normal(shape, np.float32) / 3 for shape in ((2, 8, 5, 6), (8, 8, 3, 3)))
    np.testing.assert_allclose(hloom.compile(module(program, x, w))(x, w), program(x, w), atol=1e-5)


def test_a_convolution_may_be_flattened():
    def program(x, w):
        return lax.conv(x, w, (1, 1), "SAME").ravel()

    rng = np.random.default_rng(0)
    x, w = (small_integers(rng, shape, "float32") for shape in ((2, 8, 5, 6), (8, 8, 3, 3)))
    np.testing.assert_array_equal(run(program, x, w), program(x, w))
