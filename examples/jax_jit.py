"""Train a small network with `hloom.jit` where `jax.jit` would stand."""

import jax
import jax.numpy as jnp

import hloom


def loss(params, x, y):
    prediction = jnp.tanh(x @ params["hidden"] + params["bias"]) @ params["output"]
    return jnp.mean((prediction - y) ** 2)


@hloom.jit(static_argnames="batch")
def step(params, key, batch):
    key, draw = jax.random.split(key)
    x = jax.random.uniform(draw, (batch, 1), minval=-2, maxval=2)
    value, grads = jax.value_and_grad(loss)(params, x, jnp.sin(x))
    return jax.tree.map(lambda p, g: p - 0.03 * g, params, grads), key, value


key = jax.random.key(0)
params = {
    "hidden": jax.random.normal(key, (1, 32)),
    "bias": jnp.zeros(32),
    "output": jnp.zeros((32, 1)),
}
for number in range(1001):
    params, key, value = step(params, key, batch=128)
    if number % 250 == 0:
        print(f"step {number}: loss {value:.4f}")
