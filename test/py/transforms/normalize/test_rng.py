import numpy as np
import pytest
import scipy.stats
import traced
from jax import lax
from jax import numpy as jnp

import hloom

COUNT = 20_000
# The system seeds these tests, so each may fail by chance this often.
CHANCE = 1e-9


@pytest.mark.parametrize("name", ["f32", "f64"])
def test_distributions(name):
    text = f"""!s = tensor<{name}>  !t = tensor<{COUNT}x{name}>
    func.func @main(%a: !s, %b: !s) -> (!t, !t) {{
      %n = stablehlo.constant dense<{COUNT}> : tensor<1xi64>
      %u = stablehlo.rng %a, %b, %n, distribution = UNIFORM : (!s, !s, tensor<1xi64>) -> !t
      %v = stablehlo.rng %a, %b, %n, distribution = NORMAL : (!s, !s, tensor<1xi64>) -> !t
      return %u, %v : !t, !t
    }}"""
    uniform, normal = hloom.compile(text)(-3.0, 2.0)
    assert scipy.stats.kstest(uniform, "uniform", (-3, 5)).pvalue > CHANCE
    assert scipy.stats.kstest(normal, "norm", (-3, 2)).pvalue > CHANCE


@pytest.mark.parametrize(("dtype", "low", "high"), [(np.int8, -128, 127), (jnp.bfloat16, 128, 256)])
def test_every_number_but_the_upper_bound_comes(dtype, low, high):
    bounds = np.array(low, dtype), np.array(high, dtype)
    result = traced.run(lambda a, b: lax.rng_uniform(a, b, (COUNT,)), *bounds)
    np.testing.assert_array_equal(np.unique(result.astype(int)), np.arange(low, high))


def test_each_op_trip_and_call_has_its_own_numbers():
    def draw():
        return lax.rng_uniform(0.0, 1.0, (2,))

    def program(x):
        return jnp.concatenate([x + draw(), x + draw(), *lax.map(lambda _: draw(), jnp.arange(9))])

    executable = hloom.compile(traced.module(program, np.zeros(2)))
    assert len(np.unique([executable(np.zeros(2)) for _ in range(2)])) == 44


def test_a_shape_that_follows_from_an_argument():
    text = """!s = tensor<i32>  !t = tensor<?xi32>
    func.func @main(%x: !t, %a: !s, %b: !s) -> !t {
      %size = stablehlo.get_dimension_size %x, dim = 0 : (!t) -> !s
      %n = stablehlo.reshape %size : (!s) -> tensor<1xi32>
      %r = stablehlo.rng %a, %b, %n, distribution = UNIFORM : (!s, !s, tensor<1xi32>) -> !t
      return %r : !t
    }"""
    assert hloom.compile(text)(np.zeros(3, np.int32), 4, 5).tolist() == [4, 4, 4]
