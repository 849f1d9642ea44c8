import copy
import operator
import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax.experimental.layout import Format, Layout

import hloom
from hloom.jax_backend import switch

X = np.array([1, -2, 3], np.float32)


def assert_same(actual, expected):
    assert jax.tree.structure(actual) == jax.tree.structure(expected)
    for got, wanted in zip(jax.tree.leaves(actual), jax.tree.leaves(expected), strict=True):
        assert isinstance(got, jax.Array) == isinstance(wanted, jax.Array)
        assert jax.typeof(got) == jax.typeof(wanted)
        if jax.dtypes.issubdtype(wanted.dtype, jax.dtypes.prng_key):
            got, wanted = jax.random.key_data(got), jax.random.key_data(wanted)
        if wanted.dtype != jax.dtypes.float0:
            np.testing.assert_array_equal(got, wanted)


def check(function, *args, options=None, **kwargs):
    actual = hloom.jit(function, **options or {})(*args, **kwargs)
    assert_same(actual, jax.jit(function, **options or {})(*args, **kwargs))


def test_pytrees_keywords_and_unused_arguments():
    def function(tree, unused, *, scale, nothing):
        return {"sum": tree["a"] + tree["b"][0] * scale, "rest": (nothing, tree["b"][1], 7)}

    tree = {"a": X, "b": [jnp.arange(3), jnp.ones(2, jnp.bfloat16)]}
    check(function, tree, np.zeros((0, 2)), scale=np.float32(2), nothing=None)
    check(lambda: None)
    check(lambda x: (x,), np.arange(12.0).reshape(3, 4).T)


@pytest.mark.parametrize("x64", [False, True])
def test_scalars_weak_types_and_wide_arrays(x64):
    def function(a, b, c, d, wide, narrow):
        return a + 1, b * 2, c * 2, ~d, wide * 2, narrow * b

    with jax.enable_x64(x64):
        check(function, 3, 0.1, 1j, True, np.arange(3) / 3, np.ones(2, np.float16))
        check(lambda x: x * np.float16(2), hloom.jit(lambda x: x + 1)(1.5))


def test_one_compilation_for_each_signature(compilations):
    double = hloom.jit(lambda x: x * 2, threads=1, fast_math=True)
    with jax.enable_x64(False):
        for x in (X, X + 1, jnp.asarray(X), X.astype(np.float64)):
            np.testing.assert_array_equal(double(x), x * 2)
        assert len(compilations) == 1
        assert [double(1.0), double(2.0), double(np.float32(3)), double(4)] == [2, 4, 6, 8]
        assert len(compilations) == 4
        with pytest.raises(OverflowError):
            double(2**40)
    with jax.enable_x64(True):
        assert double(2**40) == 2**41
    assert compilations[0].threads == 1 and compilations[0].fast_math
    double.clear_cache()
    double(X)
    assert len(compilations) == 6


@pytest.mark.parametrize(
    "options", [{"static_argnums": 1}, {"static_argnames": "n"}, {"static_argnums": [-1]}]
)
def test_static_arguments(options, compilations):
    def function(x, n):
        return x[: int(n)] + isinstance(n, float)

    ours, theirs = hloom.jit(**options)(function), jax.jit(function, **options)
    for n in (1, 2, 1.0, 1):
        assert_same(ours(X, n), theirs(X, n))
    assert len(compilations) == 3
    if options != {"static_argnums": [-1]}:
        assert_same(ours(n=2, x=X), theirs(X, 2))
    with pytest.raises(ValueError, match="Non-hashable static arguments"):
        ours(X, [1])


def test_a_wrong_argument_is_named():
    with pytest.raises(TypeError, match="label"):
        hloom.jit(lambda x, label: x)(X, "cat")


def test_methods_and_metadata():
    class Scaler:
        factor = 3

        @partial(hloom.jit, static_argnums=0)
        def apply(self, x):
            """Scale."""
            return x * self.factor

    np.testing.assert_array_equal(Scaler().apply(X), X * 3)
    np.testing.assert_array_equal(copy.deepcopy(Scaler.apply)(Scaler(), X), X * 3)
    assert (Scaler.apply.__name__, Scaler.apply.__doc__) == ("apply", "Scale.")
    assert Scaler.apply.eval_shape(Scaler(), X).shape == (3,)


@pytest.mark.parametrize("make", [jax.random.key, jax.random.PRNGKey])
def test_keys_in_and_out(make):
    check(lambda key: (jax.random.split(key, 3), jax.random.bits(key, (5,))), make(7))


def test_closed_over_arrays_and_integer_gradients():
    table, key = jnp.arange(3000.0), jax.random.key(1, impl="rbg")
    check(lambda i: (table[i] + X, key), np.array([5, 2999, 0]))
    check(jax.grad(lambda x, n: (x * n).sum(), (0, 1), allow_int=True), X, np.arange(3))


def test_donation_is_in_place_and_spares_a_value_that_is_still_read():
    step = hloom.jit(lambda x, i: (x.at[i].set(7), x[i] + x[0]), donate_argnums=0)
    old = jax.device_put(np.arange(5000, dtype=np.float32)).copy()
    address = old.unsafe_buffer_pointer()
    new, before = step(old, 0)
    assert old.is_deleted() and new.unsafe_buffer_pointer() == address and before == 0
    view = np.asarray(new)
    newer, before = step(new, 3)
    assert (view[3], np.asarray(newer)[3], before) == (3, 7, 10)


def test_donated_arguments_that_trade_places():
    a, b = jnp.arange(900.0), -jnp.arange(900.0)
    a, b = hloom.jit(lambda a, b: (b[::-1], a + b + 1), donate_argnums=(0, 1))(a, b)
    np.testing.assert_array_equal([a, b], [np.arange(900) - 899, np.ones(900)])


@pytest.mark.parametrize("dtype", [jnp.int4, jnp.uint2, jnp.float4_e2m1fn])
def test_packed_types_cross_the_boundary(dtype):
    x = np.array([[0, 1, 1], [1, 0, 1], [0, 0, 1]]).astype(dtype)
    twice, wide = hloom.jit(lambda x: ((x + x).T, x.astype(np.float32)))(x)
    assert twice.dtype == dtype
    np.testing.assert_array_equal(wide, x.astype(np.float32))
    np.testing.assert_array_equal(np.asarray(twice).astype(np.float32), 2 * np.asarray(wide).T)


def test_layouts_are_honoured():
    x = np.arange(6, dtype=np.float32).reshape(2, 3)
    columns = Format(Layout((1, 0)), jax.device_put(x).sharding)
    doubled = hloom.jit(lambda x: x * 2, in_shardings=columns, out_shardings=columns)
    np.testing.assert_array_equal(doubled(jax.device_put(x, columns)), x * 2)


def test_nested_calls_are_inlined(compilations):
    inner = hloom.jit(lambda x, n: (x**n).sum(), static_argnames="n")
    np.testing.assert_array_equal(hloom.jit(jax.grad(lambda x: inner(x, n=2)))(X), 2 * X)
    assert len(compilations) == 1


@pytest.mark.parametrize("transform", [jax.jit, jax.grad, jax.vmap])
def test_it_composes_with_transformations(transform, compilations):
    def cubes(x):
        return (x * x * x).sum()

    expected = transform(cubes)(X)
    assert not compilations
    np.testing.assert_array_equal(transform(hloom.jit(cubes, threads=3))(X), expected)
    assert {settings.threads for settings in compilations} == {3}


def test_it_is_hloom_s_in_a_process_that_unpickles_it(compilations, monkeypatch):
    stored = pickle.dumps(hloom.jit(operator.neg, threads=5).__getstate__()["fun"])
    monkeypatch.setattr(switch, "_marked", [])
    np.testing.assert_array_equal(jax.jit(pickle.loads(stored))(X), -X)
    assert [settings.threads for settings in compilations] == [5]


def test_disable_jit_runs_the_python():
    with jax.disable_jit():
        assert hloom.jit(lambda x: x * 2 if x > 0 else x)(3) == 6


def test_threads_share_a_function():
    function = hloom.jit(lambda x: jnp.full(2000, x) * 2)
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(function, range(200)))
    np.testing.assert_array_equal(np.stack(results)[:, -1], np.arange(200) * 2)


def test_an_outer_ref_is_written():
    ref = jax.new_ref(X)
    hloom.jit(lambda x: ref.__setitem__(..., ref[...] * x))(X)
    np.testing.assert_array_equal(ref[...], X * X)


def test_missing_jax_names_the_install_command():
    script = "import sys; sys.modules['jax'] = None; from hloom import *; print(1); jit(abs)"
    ended = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert ended.stdout == "1\n"
    assert "pip install 'hloom[jax]'" in ended.stderr.splitlines()[-1]


@pytest.mark.slow
def test_a_flax_model_trains_as_under_jax():
    nn, optax = pytest.importorskip("flax.linen"), pytest.importorskip("optax")

    class Model(nn.Module):
        @nn.compact
        def __call__(self, x):
            x = nn.BatchNorm(use_running_average=False)(nn.Conv(8, (3, 3), use_bias=False)(x))
            x = nn.max_pool(nn.gelu(x), (2, 2), (2, 2)).reshape(len(x), -1, 8)
            x += nn.MultiHeadDotProductAttention(2, use_bias=False)(nn.LayerNorm()(x))
            x = nn.RNN(nn.GRUCell(8))(nn.Dropout(0.1, deterministic=False)(x))
            return nn.Dense(3)(x[:, -1])

    model = Model()
    schedule = optax.cosine_decay_schedule(1e-2, 20)
    optimizer = optax.chain(optax.clip_by_global_norm(1.0), optax.adamw(schedule))
    rng = np.random.default_rng(0)
    images, labels = rng.standard_normal((16, 6, 6, 2), np.float32), rng.integers(0, 3, 16)

    def loss(params, stats, key):
        variables = {"params": params, **stats}
        logits, stats = model.apply(variables, images, rngs={"dropout": key}, mutable="batch_stats")
        return optax.softmax_cross_entropy_with_integer_labels(logits, labels).mean(), stats

    def step(params, stats, state, key):
        key, dropout = jax.random.split(key)
        (value, stats), grads = jax.value_and_grad(loss, has_aux=True)(params, stats, dropout)
        updates, state = optimizer.update(grads, state, params)
        return value, (optax.apply_updates(params, updates), stats, state, key)

    def train(jit):
        stats = jit(model.init)(jax.random.key(0), images)
        params = stats.pop("params")
        carry, compiled, losses = (
            (params, stats, optimizer.init(params), jax.random.key(1)),
            jit(step),
            [],
        )
        for _ in range(10):
            value, carry = compiled(*carry)
            losses.append(float(value))
        return losses

    with jax.enable_x64(False):
        ours, theirs = train(hloom.jit), train(jax.jit)
    np.testing.assert_allclose(ours, theirs, rtol=1e-3)
    assert ours[-1] < ours[0]


def test_clearing_the_caches_of_jax_traces_again():
    factor = 2
    scaled = hloom.jit(lambda x: x * factor)
    np.testing.assert_array_equal(scaled(X), X * 2)
    factor = 3
    jax.clear_caches()
    np.testing.assert_array_equal(scaled(X), X * 3)
