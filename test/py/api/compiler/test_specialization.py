from concurrent.futures import ThreadPoolExecutor

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax import export, lax

import hloom
from hloom.compiler import driver, specialization

ADD = """
func.func @main(%x: tensor<?xf32>, %y: tensor<?xf32>) -> tensor<?xf32> {
  %0 = stablehlo.add %x, %y : tensor<?xf32>
  return %0 : tensor<?xf32>
}"""


def exported(function, shape, **options):
    argument = jax.ShapeDtypeStruct(export.symbolic_shape(shape), np.float32)
    return export.export(jax.jit(function), **options)(argument)


def numbers(*shape):
    return np.random.default_rng(0).permutation(np.prod(shape)).reshape(shape).astype(np.float32)


CASES = {
    "mean": (lambda x: x.sum(0) / x.shape[0], lambda x: x.mean(0)),
    "matmul": (lambda x: x @ x.T, lambda x: x @ x.T),
    "cumsum": (lambda x: jnp.cumsum(x, 1), lambda x: x.cumsum(1)),
    "moves": (
        lambda x: jnp.pad(jnp.concatenate([x, x])[1:, ::2], (1, x.shape[0])).reshape(-1),
        lambda x: np.pad(np.concatenate([x, x])[1:, ::2], (1, x.shape[0])).reshape(-1),
    ),
    "top_k": (lambda x: lax.top_k(x, x.shape[1] - 1)[0], lambda x: -np.sort(-x)[:, :-1]),
    "approx": (lambda x: lax.approx_min_k(x, x.shape[1] - 1)[0], lambda x: np.sort(x)[:, :-1]),
    "take": (lambda x: x[x.argmax(0)], lambda x: x[x.argmax(0)]),
    "scan": (
        lambda x: lax.scan(lambda c, r: (c + r, c + r), 0 * x[0], x)[1],
        lambda x: x.cumsum(0),
    ),
    "erf": (lambda x: lax.erf(x * 9), np.sign),
}


@pytest.mark.parametrize("name", CASES)
def test_symbolic_shapes(name):
    function, oracle = CASES[name]
    executable = hloom.compile(exported(function, "a, 2*b").mlir_module_serialized)
    for x in numbers(1, 2), numbers(5, 6):
        np.testing.assert_allclose(executable(x), oracle(x), rtol=1e-6, strict=True)


def test_a_failed_assertion_has_the_message_of_jax():
    executable = hloom.compile(exported(jnp.negative, "2*b").mlir_module())
    with pytest.raises(hloom.ArgumentError, match="Division had remainder 1 when computing"):
        executable(numbers(3))


def test_the_platform_index_drops_other_platforms():
    def function(x):
        kernel = jax.ffi.ffi_call("cu_threefry2x32_ffi", jax.ShapeDtypeStruct(x.shape, x.dtype))
        return lax.platform_dependent(x, cuda=kernel, cpu=jnp.negative)

    checks = [export.DisabledSafetyCheck.custom_call("cu_threefry2x32_ffi")]
    module = exported(function, "a", platforms=["cuda", "cpu"], disabled_checks=checks)
    executable = hloom.compile(module.mlir_module())
    np.testing.assert_array_equal(executable(1, numbers(3)), -numbers(3))
    with pytest.raises(hloom.UnsupportedError, match="cu_threefry2x32_ffi"):
        executable(0, numbers(3))


def test_the_cache_is_bounded_and_compiles_a_shape_once(monkeypatch):
    compiled, lower = [], driver.lower
    monkeypatch.setattr(specialization, "MAX_SPECIALIZATIONS", 2)
    monkeypatch.setattr(driver, "lower", lambda *x, **y: compiled.append(1) or lower(*x, **y))
    add = hloom.compile(ADD)
    with ThreadPoolExecutor(4) as pool:
        for result in pool.map(lambda x: add(x, x), [numbers(3)] * 8):
            np.testing.assert_array_equal(result, 2 * numbers(3))
    for size, count in (0, 2), (3, 2), (1, 2), (512, 2), (0, 3), (513, 4), (5000, 5), (4, 6):
        out = np.empty(size, np.float32)
        assert add(numbers(size), numbers(size), out=out) is out
        np.testing.assert_array_equal(out, 2 * numbers(size))
        assert len(compiled) == count


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((numbers(2), numbers(3)), r"<source>:3:8: stablehlo.add has operands of shapes"),
        ((numbers(2, 2), numbers(2)), r"argument 0 of @main expects tensor<\?xf32>"),
        ((numbers(2), np.ones(2)), "argument 1 of @main expects .* float64"),
        ((numbers(2), [1.0, 2.0]), "type list"),
        ((numbers(2),), "takes 2 arguments"),
    ],
)
def test_wrong_arguments(arguments, message):
    with pytest.raises(hloom.ArgumentError, match=message):
        hloom.compile(ADD)(*arguments)


def test_bounds():
    add = hloom.compile(ADD.replace("?xf32", "?xf32, #stablehlo.bounds<3>"))
    np.testing.assert_array_equal(add(numbers(3), numbers(3)), 2 * numbers(3))
    with pytest.raises(hloom.ArgumentError, match=r"bounds \(3\)"):
        add(numbers(4), numbers(4))


def test_an_unsupported_op_is_reported_before_any_call():
    call = "custom_call @mystery(%x) : (tensor<?xf32>) ->"
    with pytest.raises(hloom.UnsupportedError, match=r":3:8: .* @mystery"):
        hloom.compile(ADD.replace("add %x, %y :", call))


def test_shardy_hints_in_text():
    text = jax.jit(lambda k: jax.random.key_data(jax.random.wrap_key_data(k + 1)))
    key = np.array([1, 2], np.uint32)
    np.testing.assert_array_equal(hloom.compile(text.lower(key).as_text())(key), key + 1)
