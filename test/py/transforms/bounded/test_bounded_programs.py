"""One program serves many shapes. XLA, at each exact shape, is the oracle."""

from functools import partial

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from fuzz import guards
from jax import export, lax

import hloom
from hloom.compiler import driver

WEIGHTS = np.random.default_rng(1).standard_normal((4, 96, 96)).astype(np.float32) / 10


def attention(q, k, v, mask=None):
    scores = jnp.einsum("bqhd,bkhd->bhqk", q, k) / np.float32(q.shape[-1] ** 0.5)
    scores = scores if mask is None else jnp.where(mask, scores, -jnp.inf)
    return jnp.einsum("bhqk,bkhd->bqhd", jax.nn.softmax(scores), v)


def normalized(x):
    x = x - x.mean(-1, keepdims=True)
    return x * lax.rsqrt((x * x).mean(-1, keepdims=True) + 1e-5)


def block(x):
    b, n, _ = x.shape
    q, k, v = ((normalized(x) @ w).reshape(b, n, 3, 32) for w in WEIGHTS[:3])
    x = x + attention(q, k, v, jnp.tri(n, dtype=bool)).reshape(b, n, 96)
    return x + jax.nn.gelu(normalized(x) @ WEIGHTS[3])


def growing_cache(q, cache):
    keys = jnp.concatenate([cache, q], 1)
    return attention(q, keys, keys * 2), keys


def recurrent(x):
    def step(h, row):
        return (jnp.tanh(h @ WEIGHTS[0] + row),) * 2

    return lax.scan(step, jnp.zeros_like(x[0]), x)


def convolve(x, strides=(1, 1), padding="SAME"):
    kernel = WEIGHTS.reshape(-1)[: 3 * 3 * 8 * 16].reshape(3, 3, 8, 16)
    layout = "NHWC", "HWIO", "NHWC"
    return lax.conv_general_dilated(x, kernel, strides, padding, dimension_numbers=layout)


def pool(x):
    return lax.reduce_window(
        x, -jnp.inf, lax.max, (1, 3, 3, 1), (1, 2, 2, 1), ((0, 0), (1, 1), (1, 1), (0, 0))
    )


def indices(x):
    return (jnp.abs(x) * 40).astype(np.int32) - 3


def one_slice(x, start):
    dims = lax.GatherDimensionNumbers((0, 1), (), (1,))
    return lax.gather(x, np.int32([start]), dims, (x.shape[0], 2), mode="promise_in_bounds")


def mark(first, step, x):
    return jnp.where(lax.broadcasted_iota(np.int32, x.shape, 1) == first + step, np.float32(7), x)


PROGRAMS = {
    "elementwise": (lambda x, y: jnp.tanh(x) * y + 1, "b, n", "n"),
    "narrow": (lambda x: ((x * 9).astype(np.int8) + 1, x > 0, x.astype(jnp.bfloat16)), "b, n"),
    "complex": (lambda x: (lax.complex(x, -x) ** 2)[:, ::-1].sum(0), "b, n"),
    "complex_weights": (lambda x: x * 1j @ (WEIGHTS[0] + 1j * WEIGHTS[1]), "b, 96"),
    "transpose": (lambda x: x.transpose(2, 0, 1) + 1, "b, n, 5"),
    "identity": (lambda x: (x, x, x.shape[1] + 1), "b, n"),
    "sums": (lambda x: (x.sum(), x.sum(0), x.mean(1), x.max(2), x.min((0, 2))), "b, n, 3"),
    "sum_of_ones": (lambda x: jnp.ones_like(x).sum(1) + jnp.arange(x.shape[1]).max(), "b, n"),
    "argmax": (lambda x: (x.argmax(0), x.argmin(1)), "b, n"),
    "softmax": (lambda x: (jax.nn.softmax(x), jax.nn.log_softmax(x, 0)), "b, n"),
    "scans": (lambda x: (x.cumsum(1), lax.cummax(x, 0), lax.cumsum(x, 1, reverse=True)), "b, n"),
    "concatenate": (lambda x, y: jnp.concatenate([x, y, x[:, :1]], 1) * 2, "b, n", "b, m"),
    "slices": (lambda x: (x[:, 1:] - x[:, :-1], x[-1], x[:, ::2], x[::-1, ::-1]), "b, n+1"),
    "one_slice": (lambda x: [one_slice(x, start) for start in (-2, 0, 999)], "b, n+1"),
    "columns": (lambda x: (x.sum(1), x.argmax(1), x.max((0, 1))), "b, n, 300"),
    "pad": (lambda x: jnp.pad(x, ((1, 0), (2, x.shape[0])), constant_values=7).sum(0), "b, n"),
    "roll": (lambda x: jnp.roll(x, 1, 1), "b, n+1"),
    "flatten": (lambda x: (x.reshape(-1, 96) @ WEIGHTS[0]).reshape(x.shape) + x, "b, n, 96"),
    "ravel": (lambda x: x.T.reshape(-1).cumsum(), "b, n"),
    "pairs": (lambda x: x.reshape(x.shape[0], -1, 2).sum(2), "b, 2*n"),
    "products": (lambda x, y: (x @ y, x.T @ x, x @ x.T, y.T @ x[0]), "b, n", "n, m"),
    "batched": (lambda x, y: x @ y, "b, n, 24", "b, 24, m"),
    "lookup": (lambda x: jnp.asarray(WEIGHTS[0]).at[indices(x)].get(mode="clip"), "b, n"),
    "take": (lambda x, y: x.at[:, indices(y)].get(mode="clip"), "b, n", "m"),
    "scatter": (lambda x, y: x.at[0, indices(y)].add(y, mode="drop"), "b, n", "m"),
    "update": (
        lambda x, y: lax.dynamic_update_slice(x, y, (0, indices(y[0, 0]))),
        "b, n+m",
        "b, m",
    ),
    "one_hot": (lambda x, y: lax.fori_loop(0, 3, partial(mark, indices(y[0]) + 8), x), "b, n", "m"),
    "window": (lambda x, y: lax.dynamic_slice(x, [indices(y[0])], y.shape), "n+m", "m"),
    "block": (block, "b, n, 96"),
    "gradient": (jax.grad(lambda x: (block(x) ** 2).mean()), "b, n, 96"),
    "growing_cache": (growing_cache, "b, 1, 2, 16", "b, n, 2, 16"),
    "cross_attention": (lambda q, k: attention(q, k, k), "b, m, 2, 16", "b, n, 2, 16"),
    "recurrent": (recurrent, "n, b, 96"),
    "branches": (lambda x: lax.cond(x[0, 0] > 0, jnp.sin, lambda x: x[::-1], x), "b, n"),
    "convolution": (lambda x: pool(jax.nn.relu(convolve(x))).mean((1, 2)), "b, m, n, 8"),
    "strided": (lambda x: convolve(x, (2, 2), ((1, 1), (1, 1))), "b, 12, n, 8"),
}
# Where n is not the last size of an argument, or is doubled, it passes some bounds.
BOUNDS_PASSED = {"pairs": 1, "products": 2, "recurrent": 2}
SIZES = [(1, 1, 1), (2, 7, 3), (3, 64, 16), (16, 33, 9), (5, 300, 2), (1, 490, 15)]


def compiled(function, *shapes, **options):
    scope = export.SymbolicScope()
    specs = [jax.ShapeDtypeStruct(export.symbolic_shape(s, scope=scope), "f4") for s in shapes]
    module = export.export(jax.jit(function))(*specs).mlir_module_serialized
    return hloom.compile(module, **options)


def arguments(shapes, b, n, m):
    rng = np.random.default_rng(n)
    sizes = (eval(f"{shape},", {"b": b, "n": n, "m": m}) for shape in shapes)
    return [rng.standard_normal(shape).astype(np.float32) for shape in sizes]


def assert_same(got, function, arrays):
    for ours, theirs in zip(*map(jax.tree.leaves, (got, jax.jit(function)(*arrays))), strict=True):
        assert ours.shape == theirs.shape
        ours, theirs = np.asarray(ours, np.complex128), np.asarray(theirs, np.complex128)
        np.testing.assert_allclose(ours, theirs, 1e-4, 2e-5 * np.abs(theirs).max(initial=0))


@pytest.fixture
def compilations(monkeypatch):
    """The images that are made, but for those that only derive a value from constants."""
    made, specialized = [], driver.specialized
    monkeypatch.setattr(driver, "specialized", lambda *x: made.append(specialized(*x)) or made[-1])
    return made


@pytest.mark.parametrize("name", PROGRAMS)
def test_one_program_serves_all_shapes(name, compilations):
    function, *shapes = PROGRAMS[name]
    executable = compiled(function, *shapes, threads=3)
    for sizes in SIZES:
        arrays = arguments(shapes, *sizes)
        assert_same(executable(*arrays), function, arrays)
        assert executable._program.why_specialized == ""
    assert len(compilations) == BOUNDS_PASSED.get(name, 0) + 1


def test_a_fixed_start_is_clamped_for_short_arguments(compilations):
    def function(x):
        return jnp.concatenate([one_slice(x, 3), x], 1)[:, 1:] * 2

    executable = compiled(function, "b, n+1")
    for n in (40, 4, 3, 1):
        arrays = arguments(["b, n+1"], 2, n, 0)
        assert_same(executable(*arrays), function, arrays)
    assert len(compilations) == 3


@pytest.mark.parametrize(
    "start",
    [
        lambda n: n * np.int32(1103515245),
        lambda n: lax.rem(lax.abs(n * np.int32(1103515245)), np.int32(13)),
        lambda n: n + np.int32(2**31 - 1),
        lambda n: n + lax.div(n, np.int32(-2)),
    ],
)
def test_a_start_wraps_and_divides_as_an_integer_does(start, compilations):
    def function(x):
        dims = lax.GatherDimensionNumbers((0,), (1,), (1,))
        at = start(jnp.asarray(x.shape[1], np.int32)).reshape(1)
        return lax.gather(x, at, dims, (x.shape[0], 1), mode="promise_in_bounds")

    executable = compiled(function, "b, n")
    for n in (40, 41, 77):
        arrays = arguments(["b, n"], 2, n, 0)
        assert_same(executable(*arrays), function, arrays)
    assert len(compilations) == 1


def test_a_branch_and_a_slice_follow_a_product_of_sizes_that_wraps():
    def function(x):
        hashed = jnp.asarray(x.shape[1], np.int32) * np.int32(1103515245)
        starts, both = (np.int32(0), hashed), jnp.concatenate([x, -x], 1)
        taken = lax.dynamic_slice(both, starts, x.shape, allow_negative_indices=False)
        return taken, lax.cond(hashed > 0, lambda: x + 1, lambda: x - 1)

    executable = compiled(function, "b, n")
    for n in (40, 41, 42):
        arrays = arguments(["b, n"], 2, n, 0)
        assert_same(executable(*arrays), function, arrays)


def test_the_top_of_a_constant_chooses_a_branch():
    def function(x):
        _, (best,) = lax.top_k(jnp.asarray([1, 5, 3], np.float32), 1)
        return lax.switch(best, [lambda: x + 1, lambda: x * 2, lambda: -x])

    arrays = arguments(["b, n"], 2, 40, 0)
    assert_same(compiled(function, "b, n")(*arrays), function, arrays)


def test_shapes_that_repeat_run_no_python():
    executable = compiled(lambda x: x.sum(0), "n, 4")
    for rows in (3, 3, 3, 5, 3, 5, 5, 5):
        x = np.arange(rows * 8, dtype="f4").reshape(rows, 8)
        for given in (x[:, :4].copy(), x[:, ::2]):
            np.testing.assert_array_equal(executable(given), given.sum(0))
    assert isinstance(executable.__call__, type(len))
    with pytest.raises(hloom.ArgumentError):
        executable(x)


def test_a_slice_whose_size_depends_on_data_is_refused():
    executable = hloom.compile("""
    func.func @main(%x: tensor<?xf32>, %start: tensor<1xi32>) -> tensor<?xf32> {
      %limit = stablehlo.constant dense<4> : tensor<1xi32>
      %one = stablehlo.constant dense<1> : tensor<1xi32>
      %y = stablehlo.real_dynamic_slice %x, %start, %limit, %one
        : (tensor<?xf32>, tensor<1xi32>, tensor<1xi32>, tensor<1xi32>) -> tensor<?xf32>
      return %y : tensor<?xf32>
    }""")
    with pytest.raises(hloom.UnsupportedError, match="real_dynamic_slice"):
        executable(np.arange(10, dtype="f4"), np.int32([1]))


def test_a_loop_without_a_trip_reads_nothing():
    executable = compiled(lambda x, y, z: (x @ y, z + 1), "b", "b", "b, n")
    x = guards.guarded(np.float32([1, 2, 3]), True, 0xFF)
    assert executable(x, x, np.ones((3, 5), "f4"))[0] == 14
