"""JAX programs that serve as the benchmark.

Every workload builds a plain JAX function and its seeded inputs. Weights and data are
arguments, so nothing large is a compile-time constant. Inputs are scaled so that any
summation order meets the tolerance, and no discrete choice is near a tie.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

Program = tuple[Callable[..., Any], list[np.ndarray]]


@dataclass(frozen=True)
class Workload:
    """A program, its inputs, and how closely its results must match a reference.

    Attributes:
        group: One of "seed", "fusion", "dense", "loop" or "model".
        build: Returns a function of flat array arguments, and those arguments.
        tolerance: Allowed ``max|got - want| / max|want|`` for each output.
    """

    group: str
    build: Callable[[], tuple[Callable[..., Any], list[np.ndarray]]]
    tolerance: float = 1e-4


# Inputs


def normal(
    rng: np.random.Generator, *shape: int, mean: float = 0.0, std: float = 1.0
) -> np.ndarray:
    """Normally distributed float32 values."""
    values = rng.standard_normal(shape, dtype=np.float32)
    values *= std
    values += mean
    return values


def uniform(rng: np.random.Generator, *shape: int, low: float, high: float) -> np.ndarray:
    """Uniformly distributed float32 values."""
    return rng.uniform(low, high, shape).astype(np.float32)


def indices(rng: np.random.Generator, *shape: int, below: int) -> np.ndarray:
    """Uniformly distributed int32 values in ``[0, below)``."""
    return rng.integers(0, below, shape, dtype=np.int32)


def distinct_rows(rng: np.random.Generator, rows: int, columns: int) -> np.ndarray:
    """A float32 matrix in which no row holds the same value twice."""
    ranks = rng.permuted(np.tile(np.arange(columns), (rows, 1)), axis=1)
    jittered = ranks + rng.uniform(0.0, 0.5, ranks.shape)
    return (8.0 * jittered / columns - 4.0).astype(np.float32)


def linear_params(rng: np.random.Generator, fan_in: int, fan_out: int) -> list[np.ndarray]:
    """A variance-preserving weight matrix and a small bias."""
    return [normal(rng, fan_in, fan_out, std=fan_in**-0.5), normal(rng, fan_out, std=0.1)]


def norm_params(rng: np.random.Generator, width: int) -> list[np.ndarray]:
    """The gain and shift of a normalisation layer."""
    return [normal(rng, width, mean=1.0, std=0.1), normal(rng, width, std=0.1)]


# Layers


def _chunks(arrays: Sequence[Array], size: int) -> list[Sequence[Array]]:
    return [arrays[start : start + size] for start in range(0, len(arrays), size)]


def _gelu(x: Array) -> Array:
    inner = 0.7978845608028654 * (x + 0.044715 * jnp.power(x, 3.0))
    return 0.5 * x * (1.0 + jnp.tanh(inner))


def _normalize(x: Array, gain: Array, shift: Array) -> Array:
    centred = x - x.mean(axis=-1, keepdims=True)
    variance = jnp.square(centred).mean(axis=-1, keepdims=True)
    return centred * lax.rsqrt(variance + 1e-5) * gain + shift


def _conv(x: Array, kernel: Array, stride: int = 1) -> Array:
    pad = kernel.shape[0] // 2
    return lax.conv_general_dilated(
        x,
        kernel,
        window_strides=(stride, stride),
        padding=[(pad, pad), (pad, pad)],
        dimension_numbers=("NHWC", "HWIO", "NHWC"),
    )


# Group "seed": one transcendental or one gather, with a little arithmetic around it


def gelu_pow3() -> Program:
    """BERT's tanh GELU, with the cube written as a floating-point power."""
    return _gelu, [normal(np.random.default_rng(1), 1024, 3072, std=2.0)]


def logistic() -> Program:
    """The swish activation. JAX lowers the logistic to ``1 / (1 + exp(-x))``."""

    def swish(x: Array) -> Array:
        return x * lax.logistic(x)

    return swish, [normal(np.random.default_rng(2), 2048, 1024, std=3.0)]


def gather_add() -> Program:
    """Embedding lookup for 4 sequences of 512 ids, plus position embedding and a bias."""
    rng = np.random.default_rng(3)

    def embed(table: Array, ids: Array, positions: Array, bias: Array) -> Array:
        return table[ids] + positions + bias

    return embed, [
        normal(rng, 30522, 768),
        indices(rng, 4, 512, below=30522),
        normal(rng, 512, 768),
        normal(rng, 768),
    ]


def gather_nd_add() -> Program:
    """Half a million single-element picks from a matrix, plus one."""
    rng = np.random.default_rng(4)

    def pick(table: Array, points: Array) -> Array:
        return table[points[:, 0], points[:, 1]] + 1.0

    return pick, [normal(rng, 1024, 1024), indices(rng, 500_000, 2, below=1024)]


# Group "fusion": memory-bound maps, reductions and data movement


def softmax() -> Program:
    """Row softmax. Some rows overflow unless their maximum is subtracted first."""
    rng = np.random.default_rng(5)

    def probabilities(logits: Array) -> Array:
        return jax.nn.softmax(logits, axis=-1)

    return probabilities, [normal(rng, 2048, 1024) + normal(rng, 2048, 1, std=50.0)]


def layer_norm() -> Program:
    """Layer normalisation with gain and shift."""
    rng = np.random.default_rng(6)
    return _normalize, [normal(rng, 4096, 768, mean=0.5, std=2.0), *norm_params(rng, 768)]


def column_sum() -> Program:
    """A reduction over the strided axis."""

    def total(x: Array) -> Array:
        return x.sum(axis=0)

    return total, [normal(np.random.default_rng(7), 4096, 1024)]


def transpose_add() -> Program:
    """The sum of two matrices that are read in opposite orders."""
    rng = np.random.default_rng(8)

    def add(a: Array, b: Array) -> Array:
        return a.T + b

    return add, [normal(rng, 2048, 1024), normal(rng, 1024, 2048)]


def stencil() -> Program:
    """One five-point diffusion step with a zero boundary."""

    def diffuse(u: Array) -> Array:
        p = jnp.pad(u, 1)
        neighbours = p[:-2, 1:-1] + p[2:, 1:-1] + p[1:-1, :-2] + p[1:-1, 2:]
        return u + 0.2 * (neighbours - 4.0 * u)

    return diffuse, [normal(np.random.default_rng(9), 2048, 2048)]


def argmax_rows() -> Program:
    """The position of each row's largest element."""

    def best(x: Array) -> Array:
        return jnp.argmax(x, axis=1)

    return best, [distinct_rows(np.random.default_rng(10), 2048, 1024)]


def cumsum_rows() -> Program:
    """Running sums along each row."""

    def running(x: Array) -> Array:
        return jnp.cumsum(x, axis=1)

    return running, [normal(np.random.default_rng(11), 1024, 2048)]


def segment_sum() -> Program:
    """Scatter-add of rows into 1024 unsorted, heavily repeated segments."""
    rng = np.random.default_rng(12)

    def totals(rows: Array, segments: Array) -> Array:
        return jax.ops.segment_sum(rows, segments, num_segments=1024)

    return totals, [normal(rng, 65536, 64), indices(rng, 65536, below=1024)]


def sort_rows() -> Program:
    """Ascending sort of each row."""

    def ordered(x: Array) -> Array:
        return jnp.sort(x, axis=1)

    return ordered, [normal(np.random.default_rng(13), 128, 1024)]


def tiny_call() -> Program:
    """Eight additions: measures the cost of a call and nothing else."""
    rng = np.random.default_rng(14)

    def add(a: Array, b: Array) -> Array:
        return a + b

    return add, [normal(rng, 8), normal(rng, 8)]


# Group "dense": contractions and convolutions


def _product(a: Array, b: Array) -> Array:
    return a @ b


def matmul_1024() -> Program:
    """A square matrix product."""
    rng = np.random.default_rng(15)
    return _product, [normal(rng, 1024, 1024), normal(rng, 1024, 1024, std=1 / 32)]


def matvec() -> Program:
    """One row times a 64 MiB matrix, as in single-token decoding."""
    rng = np.random.default_rng(16)
    return _product, [normal(rng, 1, 4096), normal(rng, 4096, 4096, std=1 / 64)]


def attention() -> Program:
    """Scaled dot-product attention: batch 4, 12 heads of 64, sequence 256."""
    rng = np.random.default_rng(17)

    def attend(q: Array, k: Array, v: Array) -> Array:
        scores = jnp.einsum("bhqd,bhkd->bhqk", q, k) * q.shape[-1] ** -0.5
        return jnp.einsum("bhqk,bhkd->bhqd", jax.nn.softmax(scores), v)

    return attend, [normal(rng, 4, 12, 256, 64) for _ in range(3)]


def conv3x3() -> Program:
    """A padded 3x3 convolution, NHWC, 64 channels in and out, batch 4."""
    rng = np.random.default_rng(18)
    return _conv, [normal(rng, 4, 56, 56, 64), normal(rng, 3, 3, 64, 64, std=1 / 24)]


# Group "loop": many cheap, dependent steps


def rnn_scan() -> Program:
    """A GRU with 64 hidden units over 500 steps; returns the last and every state."""
    rng = np.random.default_rng(19)
    hidden = 64

    def gru(
        xs: Array, h0: Array, wx: Array, bx: Array, wh: Array, bh: Array
    ) -> tuple[Array, Array]:
        def step(h: Array, x: Array) -> tuple[Array, Array]:
            xr, xz, xn = jnp.split(x @ wx + bx, 3)
            hr, hz, hn = jnp.split(h @ wh + bh, 3)
            reset, keep = jax.nn.sigmoid(xr + hr), jax.nn.sigmoid(xz + hz)
            h = keep * h + (1.0 - keep) * jnp.tanh(xn + reset * hn)
            return h, h

        return lax.scan(step, h0, xs)

    return gru, [
        normal(rng, 500, hidden),
        normal(rng, hidden, std=0.5),
        *linear_params(rng, hidden, 3 * hidden),
        *linear_params(rng, hidden, 3 * hidden),
    ]


def ode_rk4() -> Program:
    """5000 Runge-Kutta steps of a ring of 8 coupled, damped pendulums.

    The swings are small, so the motion is regular, and the damping is light, so the
    pendulums are still moving at the end and every step counts.
    """
    rng = np.random.default_rng(20)
    dt = 0.002

    def integrate(start: Array, stiffness: Array, damping: Array) -> Array:
        def slope(state: Array) -> Array:
            angle, speed = state
            coupling = jnp.roll(angle, 1) + jnp.roll(angle, -1) - 2.0 * angle
            force = 0.3 * coupling - stiffness * jnp.sin(angle) - damping * speed
            return jnp.stack([speed, force])

        def step(_: Array, state: Array) -> Array:
            k1 = slope(state)
            k2 = slope(state + 0.5 * dt * k1)
            k3 = slope(state + 0.5 * dt * k2)
            k4 = slope(state + dt * k3)
            return state + dt / 6.0 * (k1 + 2.0 * k2 + 2.0 * k3 + k4)

        return lax.fori_loop(0, 5000, step, start)

    return integrate, [
        normal(rng, 2, 8, std=0.3),
        uniform(rng, 8, low=1.0, high=2.0),
        uniform(rng, 8, low=0.1, high=0.2),
    ]


# Group "model": whole networks


def bert_layers() -> Program:
    """BERT-base embeddings and 4 encoder layers on 128 tokens, the last 16 padding."""
    rng = np.random.default_rng(21)
    vocabulary, length, width, heads = 30522, 128, 768, 12

    def encoder(x: Array, mask_bias: Array, params: Sequence[Array]) -> Array:
        wq, bq, wk, bk, wv, bv, wo, bo, g1, s1, w1, b1, w2, b2, g2, s2 = params
        q, k, v = (
            (x @ w + b).reshape(1, length, heads, -1) for w, b in ((wq, bq), (wk, bk), (wv, bv))
        )
        scores = jnp.einsum("bqhd,bkhd->bhqk", q, k) * q.shape[-1] ** -0.5 + mask_bias
        context = jnp.einsum("bhqk,bkhd->bqhd", jax.nn.softmax(scores), v)
        x = _normalize(x + context.reshape(x.shape) @ wo + bo, g1, s1)
        return _normalize(x + _gelu(x @ w1 + b1) @ w2 + b2, g2, s2)

    def bert(ids: Array, type_ids: Array, mask: Array, *params: Array) -> Array:
        words, positions, types, gain, shift = params[:5]
        x = _normalize(words[ids] + positions[:length] + types[type_ids], gain, shift)
        mask_bias = (1.0 - mask[:, None, None, :].astype(x.dtype)) * -10000.0
        for layer in _chunks(params[5:], 16):
            x = encoder(x, mask_bias, layer)
        return x

    place = np.arange(length)[None, :]
    args = [
        indices(rng, 1, length, below=vocabulary),
        (place >= 48).astype(np.int32),
        (place < 112).astype(np.int32),
        normal(rng, vocabulary, width, std=0.05),
        normal(rng, 512, width, std=0.02),
        normal(rng, 2, width, std=0.02),
        *norm_params(rng, width),
    ]
    for _ in range(4):
        for _ in range(4):
            args += linear_params(rng, width, width)
        args += norm_params(rng, width)
        args += linear_params(rng, width, 4 * width) + linear_params(rng, 4 * width, width)
        args += norm_params(rng, width)
    return bert, args


def gpt_decode() -> Program:
    """16 greedy decoding steps of a 4-layer, width-512 GPT with a key/value cache.

    The cache holds a 64-token prompt and has room for 128. Returns the new tokens, the
    logits of every step, and the updated keys and values.
    """
    rng = np.random.default_rng(22)
    vocabulary, width, heads, layers, capacity, steps = 4096, 512, 8, 4, 128, 16
    Carry = tuple[Array, Array, Array, Array]

    def decode(
        token: Array, position: Array, keys: Array, values: Array, *params: Array
    ) -> tuple[Array, Array, Array, Array]:
        words, positions, gain, shift, unembed = params[:5]

        def step(carry: Carry, _: None) -> tuple[Carry, tuple[Array, Array]]:
            token, position, keys, values = carry
            x = words[token] + positions[position]
            visible = jnp.arange(capacity) <= position
            for i, layer in enumerate(_chunks(params[5:], 12)):
                g1, s1, wqkv, bqkv, wo, bo, g2, s2, w1, b1, w2, b2 = layer
                q, k, v = (_normalize(x, g1, s1) @ wqkv + bqkv).reshape(3, heads, -1)
                slot = jnp.array([i, 0, position, 0], dtype=position.dtype)
                keys = lax.dynamic_update_slice(keys, k[None, :, None, :], slot)
                values = lax.dynamic_update_slice(values, v[None, :, None, :], slot)
                scores = jnp.einsum("hd,htd->ht", q, keys[i]) * q.shape[-1] ** -0.5
                weights = jax.nn.softmax(jnp.where(visible, scores, -jnp.inf))
                x = x + jnp.einsum("ht,htd->hd", weights, values[i]).reshape(-1) @ wo + bo
                x = x + jax.nn.gelu(_normalize(x, g2, s2) @ w1 + b1) @ w2 + b2
            logits = _normalize(x, gain, shift) @ unembed
            token = jnp.argmax(logits).astype(token.dtype)
            return (token, position + 1, keys, values), (token, logits)

        start = (token, position, keys, values)
        (_, _, keys, values), (tokens, logits) = lax.scan(step, start, length=steps)
        return tokens, logits, keys, values

    args = [
        np.array(17, dtype=np.int32),
        np.array(64, dtype=np.int32),
        normal(rng, layers, heads, capacity, width // heads),
        normal(rng, layers, heads, capacity, width // heads),
        normal(rng, vocabulary, width),
        normal(rng, capacity, width),
        *norm_params(rng, width),
        normal(rng, width, vocabulary, std=width**-0.5),
    ]
    for _ in range(layers):
        args += norm_params(rng, width)
        args += linear_params(rng, width, 3 * width) + linear_params(rng, width, width)
        args += norm_params(rng, width)
        args += linear_params(rng, width, 4 * width) + linear_params(rng, 4 * width, width)
    return decode, args


def resnet18() -> Program:
    """ResNet-18 inference on one 224x224 image, NHWC, with unfolded batch norm."""
    rng = np.random.default_rng(23)
    # Input channels, output channels and stride of each residual block.
    blocks = [
        (64, 64, 1),
        (64, 64, 1),
        (64, 128, 2),
        (128, 128, 1),
        (128, 256, 2),
        (256, 256, 1),
        (256, 512, 2),
        (512, 512, 1),
    ]

    def resnet(image: Array, head: Array, head_bias: Array, *params: Array) -> Array:
        units = iter(_chunks(params, 5))

        def conv_norm(x: Array, stride: int = 1) -> Array:
            kernel, gain, shift, mean, variance = next(units)
            return (_conv(x, kernel, stride) - mean) * (gain * lax.rsqrt(variance + 1e-5)) + shift

        x = jax.nn.relu(conv_norm(image, 2))
        padding = ((0, 0), (1, 1), (1, 1), (0, 0))
        x = lax.reduce_window(x, -jnp.inf, lax.max, (1, 3, 3, 1), (1, 2, 2, 1), padding)
        for _, _, stride in blocks:
            residual = conv_norm(jax.nn.relu(conv_norm(x, stride)))
            x = jax.nn.relu(residual + (x if stride == 1 else conv_norm(x, stride)))
        return x.mean(axis=(1, 2)) @ head + head_bias

    def unit(size: int, inputs: int, outputs: int) -> list[np.ndarray]:
        return [
            normal(rng, size, size, inputs, outputs, std=(size * size * inputs) ** -0.5),
            *norm_params(rng, outputs),
            normal(rng, outputs, std=0.1),
            uniform(rng, outputs, low=0.5, high=1.5),
        ]

    args = [normal(rng, 1, 224, 224, 3), *linear_params(rng, 512, 1000), *unit(7, 3, 64)]
    for inputs, outputs, stride in blocks:
        args += unit(3, inputs, outputs) + unit(3, outputs, outputs)
        if stride != 1:
            args += unit(1, inputs, outputs)
    return resnet, args


def mlp_train_step() -> Program:
    """One Adam step on a 784-1024-512-10 classifier with a batch of 256.

    Returns the loss, then the new parameters, first moments and second moments. The
    optimiser is mid-run, because Adam's first step is the sign of the gradient, and the
    activation is smooth, because ReLU's gradient jumps: either would magnify rounding.
    """
    rng = np.random.default_rng(24)
    rate, beta1, beta2 = 1e-2, 0.9, 0.999

    def loss(params: Sequence[Array], x: Array, labels: Array) -> Array:
        w1, b1, w2, b2, w3, b3 = params
        logits = jax.nn.gelu(jax.nn.gelu(x @ w1 + b1) @ w2 + b2) @ w3 + b3
        targets = jax.nn.one_hot(labels, 10, dtype=logits.dtype)
        return -(targets * jax.nn.log_softmax(logits)).sum(axis=-1).mean()

    def train(x: Array, labels: Array, count: Array, *state: Array) -> tuple[Array, ...]:
        params, first, second = _chunks(state, 6)
        value, grads = jax.value_and_grad(loss)(params, x, labels)
        first = [beta1 * m + (1 - beta1) * g for m, g in zip(first, grads, strict=True)]
        second = [beta2 * v + (1 - beta2) * g * g for v, g in zip(second, grads, strict=True)]
        t = (count + 1).astype(x.dtype)
        params = [
            p - rate * (m / (1 - beta1**t)) / (jnp.sqrt(v / (1 - beta2**t)) + 1e-8)
            for p, m, v in zip(params, first, second, strict=True)
        ]
        return value, *params, *first, *second

    weights = [
        *linear_params(rng, 784, 1024),
        *linear_params(rng, 1024, 512),
        *linear_params(rng, 512, 10),
    ]
    return train, [
        normal(rng, 256, 784),
        indices(rng, 256, below=10),
        np.array(500, dtype=np.int32),
        *weights,
        *(normal(rng, *w.shape, std=3e-4) for w in weights),
        *(uniform(rng, *w.shape, low=1e-6, high=4e-6) for w in weights),
    ]


WORKLOADS: dict[str, Workload] = {
    "gelu_pow3": Workload("seed", gelu_pow3),
    "logistic": Workload("seed", logistic),
    "gather_add": Workload("seed", gather_add),
    "gather_nd_add": Workload("seed", gather_nd_add),
    "softmax": Workload("fusion", softmax),
    "layer_norm": Workload("fusion", layer_norm),
    "column_sum": Workload("fusion", column_sum),
    "transpose_add": Workload("fusion", transpose_add),
    "stencil": Workload("fusion", stencil),
    "argmax_rows": Workload("fusion", argmax_rows),
    "cumsum_rows": Workload("fusion", cumsum_rows),
    "segment_sum": Workload("fusion", segment_sum),
    "sort_rows": Workload("fusion", sort_rows),
    "tiny_call": Workload("fusion", tiny_call),
    "matmul_1024": Workload("dense", matmul_1024),
    "matvec": Workload("dense", matvec),
    "attention": Workload("dense", attention),
    "conv3x3": Workload("dense", conv3x3),
    "rnn_scan": Workload("loop", rnn_scan),
    "ode_rk4": Workload("loop", ode_rk4),
    "bert_layers": Workload("model", bert_layers),
    "gpt_decode": Workload("model", gpt_decode),
    "resnet18": Workload("model", resnet18),
    "mlp_train_step": Workload("model", mlp_train_step),
}
