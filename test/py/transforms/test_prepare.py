import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import traced
from jax import lax
from jax import numpy as jnp

import hloom

TABLE = traced.small_integers(np.random.default_rng(0), (80, 70), "f4")


def program(x, n):
    gram = jnp.asarray(TABLE) @ TABLE.T
    ranked = jnp.sort(gram, axis=1)
    inside = lax.cond(n > 0, lambda: x + jnp.cumsum(ranked, 0), lambda: x)
    return lax.fori_loop(0, n, lambda i, y: y.at[i].add(x[i]), gram), inside, ranked


@pytest.mark.parametrize("disable", [[], ["hloom-prepare"]])
def test_prepared_values_outlive_calls_that_update_and_return_them(disable):
    x, n = np.ones((80, 80), "f4"), np.int32(80)
    compiled = hloom.compile(traced.module(program, x, n), disable=disable)
    gram = TABLE @ TABLE.T
    for _ in range(2):
        results = compiled(x, n)
        ranked = np.sort(gram, axis=1)
        np.testing.assert_array_equal(results, [gram + 1, ranked.cumsum(0) + 1, ranked])
        for result in results:
            result[...] = 0


@pytest.mark.parametrize("later", [[], ["--hloom-fuse", "--hloom-outline"]])
def test_what_the_pass_prints_takes_the_same_arguments(later):
    x, n = np.ones((80, 80), "f4"), np.int32(3)
    text = traced.module(program, x, n)
    command = [Path(sys.executable).with_name("hloom-opt"), "--hloom-normalize", "--hloom-prepare"]
    printed = subprocess.check_output([*command, *later], input=text, text=True)
    assert "@hloom.prepare" in printed
    np.testing.assert_array_equal(hloom.compile(printed)(x, n), program(jnp.asarray(x), n))


def test_another_function_of_that_name_is_refused():
    text = """func.func @main(%x: tensor<f32>) -> tensor<f32> { return %x : tensor<f32> }
    func.func @hloom.prepare(%x: tensor<f32>) -> tensor<f32> { return %x : tensor<f32> }"""
    with pytest.raises(hloom.CompileError, match="must give the last arguments of @main"):
        hloom.compile(text)


@pytest.mark.parametrize("disable", [[], ["hloom-simplify"], ["hloom-simplify", "hloom-fuse"]])
def test_the_decomposition_of_a_composite_that_is_gone_is_no_program(disable):
    """Layouts replace the `erf`, and its decomposition has fewer arguments than are prepared."""
    rng = np.random.default_rng(0)
    x, *filters = (traced.small_integers(rng, (n, 16, 3, 3), "f4") / 64 for n in (2, 16, 16, 16))

    def network(x):
        for weights in filters:
            x = lax.erf(lax.conv(x, weights, (1, 1), "SAME"))
        return x

    found = hloom.compile(traced.module(network, x), disable=disable)(x)
    np.testing.assert_allclose(found, network(x), atol=1e-5)
