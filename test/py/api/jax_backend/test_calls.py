import ctypes
import subprocess
from pathlib import Path

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax.experimental import io_callback, sparse

import hloom

X = np.array([1, -2, 3], np.float32)


def test_callbacks_in_loops_and_branches(capsys):
    kept = []

    def step(x, i):
        jax.debug.print("trip {}", i, ordered=True)
        jax.lax.cond(i == 1, lambda: io_callback(kept.append, None, x), lambda: None)
        return jax.pure_callback(lambda x: np.asarray(x)[::-1] * 2, x, x), None

    result = hloom.jit(lambda x: jax.lax.scan(step, x, jnp.arange(3))[0])(X)
    jax.effects_barrier()
    np.testing.assert_array_equal(result, X[::-1] * 8)
    np.testing.assert_array_equal(kept, [X[::-1] * 2])
    assert capsys.readouterr().out == "trip 0\ntrip 1\ntrip 2\n"


def test_callbacks_take_every_kind_of_array_and_may_call_jax():
    values = (np.array([[1j, 2], [3, 4]], np.complex64), np.zeros((0, 2), np.int8), X > 0)
    values += (X.astype(jnp.bfloat16), np.zeros(0, bool))
    inner = hloom.jit(lambda *values: [jnp.flip(x) for x in values])
    results = hloom.jit(lambda *values: jax.pure_callback(inner, list(values), *values))(*values)
    for result, value in zip(results, values, strict=True):
        np.testing.assert_array_equal(np.asarray(result), np.flip(value), strict=True)


def test_an_exception_is_passed_on():
    def check(x):
        if x[0] < 0:
            raise ValueError("negative mass")
        return x

    checked = hloom.jit(lambda x: jax.pure_callback(check, x, x))
    with pytest.raises(jax.errors.JaxRuntimeError, match="negative mass"):
        checked(-X).block_until_ready()
    np.testing.assert_array_equal(checked(X), X)


def test_a_target_of_jax_that_ends_on_other_threads():
    dense = np.random.default_rng(0).integers(0, 2, (300, 300)).astype(np.float32)
    rows, columns = np.nonzero(dense)
    parts = dense[rows, columns], columns.astype("i"), np.searchsorted(rows, range(301)).astype("i")

    def twice(parts, y):
        matrix = sparse.BCSR(parts, shape=dense.shape)
        return jax.lax.fori_loop(0, 2, lambda _, y: matrix @ y, y)

    assert "cpu_csr" in jax.jit(twice).lower(parts, dense).as_text()
    np.testing.assert_array_equal(hloom.jit(twice)(parts, dense), dense @ dense @ dense)


@pytest.fixture(scope="module")
def handlers(tmp_path_factory):
    path = tmp_path_factory.mktemp("ffi") / "handlers.so"
    source = Path(__file__).with_name("handlers.cc")
    flags = ["-shared", "-fPIC", "-w", "-fpermissive", "-I", jax.ffi.include_dir()]
    subprocess.check_call(["c++", *flags, source, "-o", path])
    library = ctypes.CDLL(path)
    for name in ("describe", "fail_later"):
        jax.ffi.register_ffi_target(name, jax.ffi.pycapsule(library[name]))
    nothing = jax.ffi.pycapsule(library.nothing)
    jax.ffi.register_ffi_target("stateful", {"instantiate": nothing, "execute": nothing})


def test_a_handler_sees_what_it_does_on_xla(handlers):
    def describe(x, z):
        text = jax.ShapeDtypeStruct((999,), np.uint8)
        call = jax.ffi.ffi_call("describe", text, input_layouts=[(1, 0), None])
        scalars = {"rate": np.float32(0.1), "wide": 1 / 3, "count": -3, "flag": True}
        arrays = {"sizes": np.array([1, -2], np.int32), "same": np.ones(3), "bytes": np.uint8([9])}
        return call(
            x, z, name='naïve "text"', inner={"most": np.uint64(2**62), **scalars}, **arrays
        )

    arguments = np.arange(6, dtype=np.int32).reshape(2, 3), np.complex64(1 + 2j)
    ours, theirs = (bytes(np.asarray(jit(describe)(*arguments))) for jit in (hloom.jit, jax.jit))
    assert ours == theirs and b"rate=11:cdcccc3d" in ours


def test_the_error_of_a_future_is_passed_on(handlers):
    with pytest.raises(jax.errors.JaxRuntimeError, match="DATA_LOSS: late"):
        hloom.jit(lambda x: jax.ffi.ffi_call("fail_later", x)(x))(X).block_until_ready()


def test_a_handler_with_a_state_is_left_to_xla(handlers, monkeypatch, caplog):
    def function(x):
        jax.ffi.ffi_call("stateful", (), has_side_effect=True)()
        return -x

    with pytest.raises(hloom.UnsupportedError, match=r"@stateful.*test_calls\.py:\d+"):
        hloom.jit(function)(X)
    monkeypatch.delenv("HLOOM_FALLBACK")
    np.testing.assert_array_equal(hloom.jit(function)(X), -X)
    assert "running on XLA" in caplog.text
