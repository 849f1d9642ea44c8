"""An ordinary Flax program, which does not mention hloom. It needs flax and optax.

JAX_PLATFORMS=hloom python examples/jax_flax.py
"""

import time

import jax.numpy as jnp
import numpy as np
import optax
from flax import nnx


class Classifier(nnx.Module):
    def __init__(self, rngs):
        self.convolution = nnx.Conv(1, 16, (3, 3), rngs=rngs)
        self.norm = nnx.BatchNorm(16, rngs=rngs)
        self.head = nnx.Linear(16, 2, rngs=rngs)

    def __call__(self, x):
        x = nnx.max_pool(nnx.relu(self.norm(self.convolution(x))), (2, 2), (2, 2))
        return self.head(x.mean((1, 2)))


@nnx.jit
def step(model, optimizer, images, labels):
    def loss(model):
        return optax.softmax_cross_entropy_with_integer_labels(model(images), labels).mean()

    value, grads = nnx.value_and_grad(loss)(model)
    optimizer.update(model, grads)
    return value


# Stripes that run across or down, under noise.
rng = np.random.default_rng(0)
stripes = rng.standard_normal((64, 24, 1, 1), np.float32)
labels = np.arange(64) % 2
images = np.where(labels[:, None, None, None], stripes, stripes.swapaxes(1, 2))
images = jnp.asarray(images + rng.standard_normal(images.shape, np.float32))

model = Classifier(nnx.Rngs(0))
optimizer = nnx.Optimizer(model, optax.adam(1e-2), wrt=nnx.Param)
start = time.perf_counter()
for number in range(201):
    value = step(model, optimizer, images, labels)
    if number % 50 == 0:
        print(f"step {number}: loss {value:.4f}, {time.perf_counter() - start:.1f} s")
