"""Each program is written once, for JAX to trace and for NumPy to compute in f64."""

import re
from dataclasses import replace

import jax
import ml_dtypes
import numpy as np
import pytest
import scipy.special
import traced
from jax import numpy as jnp

import hloom
from hloom.cli import opt
from hloom.dialect import target
from hloom.lowering.schedule.choices import Choice

BF16 = ml_dtypes.bfloat16
TOLERANCES = {"float64": 1e-10, "float32": 1e-5, "float16": 2e-2, "bfloat16": 1e-1}
STRATEGIES = {
    "tiled": {"disable": [Choice.STREAM_KEYS]},
    "repacked": {"disable": [Choice.STREAM_KEYS, Choice.HOLD_PACKED_KEYS]},
    "streamed": {"forced": [Choice.STREAM_KEYS]},
    "packed": {"forced": [Choice.STREAM_KEYS, Choice.PACK_STREAMED_KEYS]},
}


@pytest.fixture
def lowered(tmp_path):
    """The text of a module after some passes."""

    def run(text, *passes):
        source, output = tmp_path / "source.mlir", tmp_path / "output.mlir"
        source.write_text(text)
        first = ["--hloom-normalize", "--hloom-simplify", "--hloom-match-attention"]
        assert not opt.main([str(source), *first, *passes, "-o", str(output)])
        return output.read_text()

    return run


@pytest.fixture
def check(lowered):
    def run(program, *arguments, oracle=None, forced=(), tiles="avx512", **options):
        text = traced.module(lambda *xs: program(jnp, *xs), *arguments)
        assert lowered(text).count('"hloom.attention"') == 1
        tiles = replace(target.TARGETS[tiles], forced={Choice.SKIP_MASKED_BLOCKS, *forced})
        got = hloom.compile(text, target=replace(tiles, forced=frozenset(tiles.forced)), **options)
        wide = [x if x.dtype.kind in "bi" else x.astype(np.float64) for x in arguments]
        with np.errstate(all="ignore"):
            expected = (oracle or program)(np, *wide)
        for x, y in zip(jax.tree.leaves(got(*arguments)), jax.tree.leaves(expected), strict=True):
            tolerance = TOLERANCES[x.dtype.name]
            np.testing.assert_allclose(x.astype(np.float64), y, tolerance, tolerance)

    return run


def normal(*shapes, dtype=np.float32):
    rng = np.random.default_rng(len(shapes))
    return [rng.standard_normal(shape).astype(dtype) for shape in shapes]


def softmax(xp, x, axis=-1):
    if xp is jnp:
        return jax.nn.softmax(x, axis)
    e = np.exp(x - x.max(axis, keepdims=True))
    return e / e.sum(axis, keepdims=True)


def product(xp, a, b):
    """BLAS may leave out the products of zeros, and with them the NaN of 0 * inf."""
    return a @ b if xp is jnp else np.einsum("...ik,...kj->...ij", a, b)


def attend(xp, q, k, v, function=lambda s: s):
    return product(xp, softmax(xp, function(product(xp, q, k.mT) * 0.25)), v)


def window(xp, s, before, fill):
    """Each query sees the keys from `before` places back to its own."""
    i, j = xp.arange(s.shape[-2])[:, None] + s.shape[-1] - s.shape[-2], xp.arange(s.shape[-1])
    return xp.where((j <= i) & (j >= i - before), s, fill)


def grouped(xp, q, k, v, function=lambda s: s):
    k, v = (xp.repeat(x, q.shape[2] // x.shape[2], 2) for x in (k, v))
    s = xp.einsum("bqhd,bkhd->bhqk", q, k) * q.shape[-1] ** -0.5
    return xp.einsum("bhqk,bkhd->bqhd", softmax(xp, function(s)), v)


def causal(xp, q, k, v):
    return grouped(xp, q, k, v, lambda s: xp.where(xp.tri(*s.shape[2:], dtype=bool), s, -np.inf))


def library_causal(xp, q, k, v):
    return jax.nn.dot_product_attention(q, k, v, is_causal=True)


@pytest.mark.parametrize("strategy", STRATEGIES)
def test_one_tensor_may_be_the_queries_the_keys_and_the_values(check, strategy):
    rows = 4 if strategy in ("streamed", "packed") else 16
    check(lambda xp, x: attend(xp, x[:, :rows], x, x), *normal((2, 16, 20)), **STRATEGIES[strategy])


@traced.seeds(8, 60)
def test_random_shapes(check, seed):
    rng = np.random.default_rng(seed)
    strategy = list(STRATEGIES)[seed % 4]
    groups, queries = rng.choice([1, 2, 3]), rng.choice([1, 2] if seed % 4 > 1 else [1, 7, 33, 131])
    keys, depth, width = rng.choice([2, 9, 67, 150]), *rng.choice([1, 3, 16, 21, 72], 2)
    dtype, before = rng.choice([np.float32, np.float64]), rng.choice([3, 70, 1000])
    q, k, v = normal((2, groups, queries, depth), (2, keys, depth), (2, keys, width), dtype=dtype)

    def program(xp, q, k, v):
        s = window(xp, xp.einsum("bgqd,bkd->bgqk", q, k) * 0.25, before, -1e30)
        return xp.tanh(xp.einsum("bgqk,bke->bqge", softmax(xp, s), v))

    tiles = str(rng.choice(list(target.TARGETS)))
    check(program, q, k, v, tiles=tiles, threads=3, **STRATEGIES[strategy])


@pytest.mark.parametrize(
    "shape", [(0, 3, 4, 5), (2, 0, 4, 5), (2, 3, 1, 5), (2, 3, 4, 0), (1, 1, 2, 1)]
)
def test_empty_and_unit_sizes(shape):
    batch, queries, keys, depth = shape
    q, k, v = normal((batch, queries, depth), (batch, keys, depth), (batch, keys, 1))
    got = traced.run(lambda *xs: attend(jnp, *xs), q, k, v)
    np.testing.assert_allclose(got, attend(np, q, k, v), 1e-5, 1e-6)


@pytest.mark.parametrize("program", [causal, library_causal])
def test_grouped_causal_attention_is_one_kernel_with_linear_scratch(lowered, program):
    def scratch(length):
        arguments = [np.empty((1, length, heads, 64), np.float32) for heads in (9, 3, 3)]
        text = traced.module(lambda *xs: program(jnp, *xs), *arguments)
        steps = ["fuse", "outline", "partition", "to-linalg", "schedule"]
        text = lowered(text, *(f"--hloom-{step}" for step in steps))
        assert re.findall(r'hloom.fusion = "(\w+)"', text) == ["attention"]
        assert "shared =" not in text
        return sum(map(int, re.findall(r"= (\d+)", re.search(r"private = {.*?}", text)[0])))

    assert scratch(700) < 700 * 700
    assert scratch(1400) < 2 * scratch(700)


def test_the_same_bits_on_any_threads():
    q, k, v = normal((1, 201, 6, 32), (1, 201, 2, 32), (1, 201, 2, 32))
    one, other = (traced.run(lambda *xs: causal(jnp, *xs), q, k, v, threads=n) for n in (1, 5))
    np.testing.assert_array_equal(one, other)
    np.testing.assert_allclose(one, causal(np, q, k, v), 1e-4, 1e-5)


@pytest.mark.parametrize("dtype", [np.float32, pytest.param(BF16, marks=pytest.mark.slow)])
def test_all_options_of_dot_product_attention(check, dtype):
    q, k, v = normal((2, 70, 4, 8), (2, 70, 1, 8), (2, 70, 1, 8), dtype=dtype)
    (bias,), lengths = normal((2, 4, 70, 70)), np.array([70, 31], np.int32)
    mask = bias[:, :1] > -1

    def program(xp, q, k, v, bias, mask, n):
        options = {"query_seq_lengths": n, "key_value_seq_lengths": n, "local_window_size": (9, 0)}
        return jax.nn.dot_product_attention(q, k, v, bias, mask, **options)

    def oracle(xp, q, k, v, bias, mask, n):
        valid = np.arange(70) < n[:, None]
        mask = mask & valid[:, None, None] & valid[:, None, :, None]
        mixed = grouped(
            xp, q, k, v, lambda s: window(xp, np.where(mask, s + bias, -1e38), 9, -1e38)
        )
        return mixed * valid[..., None, None]

    check(program, q, k, v, bias, mask, lengths, oracle=oracle)


def soft_cap_and_slopes(xp, q, k, v):
    distance = abs(xp.arange(21)[:, None] - xp.arange(21)).astype(q.dtype)
    return attend(xp, q, k, v, lambda s: 3 * xp.tanh(s / 3) - 0.5 * distance)


def any_function(xp, q, k, v):
    return attend(xp, q, k, v, lambda s: xp.where(s > 0.5, xp.sin(s) * s, q[..., :1]))


def two_products(xp, q, k, v):
    return attend(xp, q, k, v, lambda s: s + v @ q.mT * 0.1)


def merged_batches(xp, q, k, v):
    s = (q.reshape(6, 21, 8) @ k.reshape(6, 21, 8).mT).reshape(2, 3, 21, 21) + v[:, :1, None, :, 0]
    return softmax(xp, s).reshape(6, 21, 21) @ v.reshape(6, 21, 8)


def heads_among_rows(xp, q, k, v):
    s = (q.reshape(2, 63, 8) @ k[:, 0].mT).reshape(2, 3, 21, 21)
    return softmax(xp, window(xp, s, 5, -np.inf)).reshape(2, 63, 21) @ v[:, 0]


def keys_first(xp, q, k, v):
    return v.mT @ softmax(xp, k @ q.mT, -2)


def keys_in_two_dimensions(xp, q, k, v):
    s = xp.einsum("bhqd,bxyd->bhqxy", q, k) + v[:, None, None, ..., 0]
    return xp.einsum("bhqxy,bxye->bhqe", softmax(xp, s, (-2, -1)), v)


def shared_queries(xp, q, k, v):
    return xp.einsum("bhk,bhke->bhe", softmax(xp, xp.einsum("d,bhkd->bhk", q[0, 0, 0], k)), v)


def shared_weights(xp, q, k, v):
    return xp.einsum("bqk,bhke->bhqe", softmax(xp, q[:, 0] @ k[:, 0].mT), v)


def dropout(xp, q, k, v):
    weights = softmax(xp, q @ k.mT) * v[..., :1]
    return xp.where(q[..., :1] > k[..., :1].mT, weights / 0.5, 0) @ v


def divided_last(xp, q, k, v):
    s = q @ k.mT
    e = xp.exp(s - s.max(-1, keepdims=True))
    return e @ v * (1 / e.sum(-1, keepdims=True))


def with_log_of_sum(xp, q, k, v):
    s = q @ k.mT
    peak = s.max(-1, keepdims=True)
    total = (e := xp.exp(s - peak)).sum(-1, keepdims=True)
    logarithm = peak + xp.log(total)
    return (e / total @ v).swapaxes(1, 2), logarithm


QUICK = [soft_cap_and_slopes, heads_among_rows, keys_in_two_dimensions, dropout, with_log_of_sum]
SLOW = [any_function, two_products, merged_batches, keys_first, shared_queries, shared_weights]


@pytest.mark.parametrize(
    "program", [*QUICK, *(pytest.param(x, marks=pytest.mark.slow) for x in (*SLOW, divided_last))]
)
def test_spellings(check, program):
    check(program, *normal(*[(2, 3, 21, 8)] * 3))


@pytest.mark.slow
@pytest.mark.parametrize("queries", [1, 40])
@pytest.mark.parametrize("dtype", [np.float16, BF16])
def test_narrow_floats(check, dtype, queries):
    arguments = normal((1, queries, 4, 24), (1, 90, 2, 24), (1, 90, 2, 24), dtype=dtype)
    check(lambda xp, *xs: grouped(xp, *xs, lambda s: window(xp, s, 20, -np.inf)), *arguments)


def selected(fill):
    return lambda xp, q, k, v, mask: attend(xp, q, k, v, lambda s: xp.where(mask, s, fill))


def added(fill):
    def program(xp, q, k, v, mask):
        return attend(xp, q, k, v, lambda s: s + xp.where(mask, 0, fill).astype(s.dtype))

    return program


def zeroed(xp, q, k, v, mask):
    """As PyTorch has it."""
    s = xp.where(mask, product(xp, q, k.mT), -np.inf)
    peak = s.max(-1, keepdims=True)
    total = (e := xp.exp(s - xp.where(peak == -np.inf, 0, peak))).sum(-1, keepdims=True)
    total = xp.where(total == 0, 1, total)
    return product(xp, e, v) / total, peak + xp.log(total)


def softmax_where(xp, q, k, v, mask):
    s = product(xp, q, k.mT)
    if xp is jnp:
        return jax.nn.softmax(s, where=mask) @ v
    return product(xp, np.where(mask, softmax(xp, np.where(mask, s, -np.inf)), 0), v)


MASKS = {
    "selected_finite": selected(-1e30),
    "added_finite": added(-1e4),
    "selected_infinite": selected(-np.inf),
    "added_infinite": added(-np.inf),
    "zeroed": zeroed,
    "where": softmax_where,
}


@pytest.mark.parametrize("rows", [2, 20])
@pytest.mark.parametrize(
    "name", [*list(MASKS)[:2], *(pytest.param(x, marks=pytest.mark.slow) for x in list(MASKS)[2:])]
)
def test_masked_rows_nan_and_infinity(check, name, rows):
    """Each batch has one hazard. Of the three blocks of keys, the mask leaves the middle one."""
    q, k, v = normal((13, rows, 4), (13, 180, 4), (13, 180, 3), dtype=np.float64)
    mask = np.zeros((13, rows, 180), bool)
    mask[..., 70:110] = True
    mask[1, 1] = False
    v[2, 5, 0], v[3, 170, 1], v[4, 80, 2] = np.nan, np.inf, -np.inf
    k[5, 5, 0], k[6, 170, 1], k[7, 80, 2] = np.nan, np.inf, np.inf
    q[8, 0, 0] = np.nan
    # A product that outweighs a finite mask, and live scores that are lower than masked ones.
    k[9, 5] = 1e5 * q[9, 0]
    q[10, :, 0], k[10, 70:110, 0] = 1000, -1000
    # An infinite value whose weight underflows only in two steps.
    mask[11], q[11], k[11] = True, 1, 0
    k[11, 80, 0], k[11, 170, 0], v[11, 5, 0] = 2000, 4000, np.inf
    if name != "zeroed":
        # The mean of these does not overflow, though their sum does.
        v[12] = 1e308
    check(MASKS[name], q, k, v, mask)


@pytest.mark.parametrize("repeated", ["exponentials", "summands", "keys"])
def test_a_broadcast_inside_the_softmax_counts(repeated):
    def program(xp, q, k, v):
        s = q @ k.T
        s = s - s.max(-1, keepdims=True)
        e = xp.exp(xp.repeat(s, 2, 1) if repeated == "keys" else s)
        if repeated == "summands":
            return e / xp.broadcast_to(e[..., None], (*e.shape, 2)).sum((1, 2))[:, None] @ v
        e = xp.broadcast_to(e, (3, *e.shape)) if repeated == "exponentials" else e
        return e / e.sum(-1, keepdims=True) @ v

    arguments = normal((40, 16), (50, 16), (100 if repeated == "keys" else 50, 8))
    got = hloom.compile(traced.module(lambda *xs: program(jnp, *xs), *arguments))(*arguments)
    np.testing.assert_allclose(got, program(np, *arguments), atol=1e-4)


def test_scores_may_go_through_a_composite(check):
    def program(xp, q, k, v):
        return attend(xp, q, k, v, jax.lax.erf if xp is jnp else scipy.special.erf)

    check(program, *normal(*[(1, 2, 24, 16)] * 3))
