import os
import pickle
import resource
import signal
import subprocess
import sys
import threading

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax.experimental import checkify, io_callback, serialize_executable

import hloom

X = np.array([1, -2, 3], np.float32)


def run(script, **environment):
    command = [sys.executable, "-c", f"if True:\n import jax, sys, numpy as np\n {script}"]
    return subprocess.run(command, env=os.environ | environment, capture_output=True, text=True)


def test_eager_ops_and_transformations_run_on_hloom(installed, compilations):
    hloom.install(threads=3)
    np.testing.assert_array_equal(jnp.asarray(X) * X, X * X)
    square = jax.jit(lambda x: x * x)
    np.testing.assert_array_equal(jax.vmap(jax.grad(square))(X), 2 * X)
    assert len(compilations) >= 3 and {settings.threads for settings in compilations} == {3}
    with pytest.raises(hloom.Error, match="did you mean 'threads'"):
        hloom.install(thread=1)


def test_checks_behave_as_on_xla(installed):
    with jax.debug_nans(True), pytest.raises(FloatingPointError, match="log"):
        jax.jit(lambda x: jnp.log(x) + 1)(X)
    error, _ = jax.jit(checkify.checkify(lambda x, i: x[i], checkify.index_checks))(jnp.ones(3), 5)
    assert "out-of-bounds" in error.get()
    with jax.transfer_guard("disallow"), pytest.raises(Exception, match="Disallowed"):
        jax.jit(jnp.negative)(X)


def test_an_executable_can_be_serialised():
    table = np.arange(9000, dtype=np.float32)
    compiled = hloom.jit(lambda i: jnp.asarray(table)[i]).lower(np.int32(0)).compile()
    stored = pickle.dumps(serialize_executable.serialize(compiled))
    del compiled
    assert serialize_executable.deserialize_and_load(*pickle.loads(stored))(np.int32(8999)) == 8999


def test_large_results_reuse_their_pages():
    fill = hloom.jit(lambda x: jnp.full(20 << 20, x))
    faults = []
    for _ in range(8):
        fill(np.float32(1)).block_until_ready()
        faults.append(resource.getrusage(resource.RUSAGE_SELF).ru_minflt)
    # Even as huge pages, a fresh result is 40 faults.
    assert min(np.diff(faults)) < 20


def press_ctrl_c_soon():
    io_callback(lambda: threading.Timer(0.02, os.kill, (os.getpid(), signal.SIGINT)).start(), None)


def test_ctrl_c_stops_a_loop():
    @hloom.jit
    def endless(x):
        press_ctrl_c_soon()
        return jax.lax.while_loop(lambda x: x > 0, lambda x: x + 1, x)

    # No Python runs between these calls and the storing of their results.
    results = []
    for _ in range(2):
        with pytest.raises(KeyboardInterrupt):
            results.extend(map(endless, [np.float32(1)]))
    assert not results


def test_ctrl_c_leaves_no_half_written_ref():
    ref = jax.new_ref(np.float32(1))

    @hloom.jit
    def endless():
        press_ctrl_c_soon()
        ref[...] = jax.lax.while_loop(lambda x: x > 0, lambda x: x + 1, ref[...])

    with pytest.raises(KeyboardInterrupt):
        endless()
    with pytest.raises(RuntimeError, match="deleted"):
        ref[...]


def test_the_variable_switches_and_other_modules_fall_back():
    script = """from jax.sharding import NamedSharding, PartitionSpec as P
 print(jax.default_backend(), jax.config.jax_platforms, len(jax.devices("cpu")))
 print("hloom" in jax.jit(lambda x: x + 1).lower(1).compile().as_text())
 mesh = jax.sharding.Mesh(jax.devices(), "d")
 x = jax.device_put(np.arange(4), NamedSharding(mesh, P("d")))
 total = lambda: print(jax.jit(lambda x: x.sum())(x))
 total(), total()
 import os; os.environ["HLOOM_FALLBACK"] = "0"
 total()"""
    ended = run(script, JAX_PLATFORMS="hloom", JAX_NUM_CPU_DEVICES="2", HLOOM_FALLBACK="1")
    assert ended.stdout.split() == ["cpu", "hloom", "2", "True", "6", "6"]
    (warning,) = [line for line in ended.stderr.splitlines() if line.startswith("hloom: ")]
    assert "<string>:8:" in warning and "2 devices" in warning and "running on XLA" in warning
    assert "UnsupportedError: <string>:8:" in ended.stderr


def test_without_the_variable_nothing_changes():
    script = """print("hloom" in jax.jit(lambda x: x + 1).lower(1).compile().as_text())
 print([name for name in sys.modules if name.startswith(("torch_mlir", "hloom.compiler"))])"""
    assert run(script, JAX_PLATFORMS="").stdout.split() == ["False", "[]"]


def test_a_jax_that_lacks_a_name_is_refused():
    ended = run("del jax._src.cache_key.custom_hook; jax.devices()", JAX_PLATFORMS="hloom")
    assert ended.returncode and "lacks jax._src.cache_key.custom_hook" in ended.stderr


def test_a_second_process_compiles_nothing(cache):
    script = """from hloom.source import jax_private as private
 xla = []
 private.wrap("backend_compile_and_load", lambda f, *given: xla.append(1) or f(*given))
 private.get.cache_clear()
 print(jax.numpy.arange(3) + 1, len(xla), "hloom.transforms" in sys.modules)"""
    printed = [run(script, JAX_PLATFORMS="hloom,cpu").stdout for _ in range(2)]
    assert printed == ["[1 2 3] 2 True\n", "[1 2 3] 0 False\n"]


def test_the_persistent_cache_of_jax_tells_hloom_from_xla(tmp_path):
    script = """import hloom
 from hloom.compiler import programs
 seen, compiled = [], programs.compiled
 programs.compiled = lambda *given, **named: seen.append(1) or compiled(*given, **named)
 def show():
  jax.clear_caches()
  print(jax.jit(lambda x: x * 2)(np.float32(1e-40)).item() > 0, len(seen))
 show(); hloom.install(threads=1); show(); show(); hloom.install(threads=2); show()"""
    settings = {"JAX_COMPILATION_CACHE_DIR": str(tmp_path), "JAX_PLATFORMS": "cpu"}
    ended = run(script, JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS="0", **settings)
    # XLA flushes subnormals.
    assert ended.stdout.splitlines() == ["False 0", "True 1", "True 1", "True 2"]


def test_a_dynamic_slice_of_a_scalar():
    assert hloom.jit(lambda x: jax.lax.dynamic_slice(x, [], []))(np.float32(3)) == 3


@pytest.mark.parametrize("dtype", ["int4", "uint2", "float4_e2m1fn"])
def test_a_callback_with_a_sub_byte_type(dtype):
    x = np.array([[0, 1, 2], [3, 2, 1]]).astype(dtype)

    def through_python(x):
        return jax.pure_callback(lambda y: np.asarray(y)[::-1], x.T, x.T).astype("f4") + 1

    np.testing.assert_array_equal(hloom.jit(through_python)(x), x.T[::-1].astype("f4") + 1)
