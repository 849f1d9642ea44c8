"""Reductions, scans, sorts, scatters and loops on sizes that fit no vector or tile.

usage: python benchmarks/run.py --workloads benchmarks/irregular.py
"""

from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
import ml_dtypes
import numpy as np
from jax import Array, lax
from workloads import Workload, distinct_rows, indices, normal

WORKLOADS: dict[str, Workload] = {}

# An input is the shape of normal float32 values, or a function of a generator.
Input = tuple[int, ...] | Callable[[np.random.Generator], np.ndarray]


def add(
    workloads: dict[str, Workload],
    group: str,
    name: str,
    function: Callable[..., Any],
    *inputs: Input,
    tolerance: float = 1e-4,
) -> None:
    def build() -> tuple[Callable[..., Any], list[np.ndarray]]:
        rng = np.random.default_rng(0)
        return function, [x(rng) if callable(x) else normal(rng, *x) for x in inputs]

    workloads[name] = Workload(group, build, tolerance)


def workload(group: str, *inputs: Input, tolerance: float = 1e-4) -> Callable[..., None]:
    return lambda f: add(WORKLOADS, group, f.__name__, f, *inputs, tolerance=tolerance)


def ids(*shape: int, below: int) -> Input:
    return lambda rng: indices(rng, *shape, below=below)


def of_type(dtype: Any, *shape: int, std: float = 1.0) -> Input:
    return lambda rng: normal(rng, *shape, std=std).astype(dtype)


def _rms_norm(x: Array, gain: Array) -> Array:
    return x * lax.rsqrt(jnp.mean(x * x, axis=-1, keepdims=True) + 1e-6) * gain


@workload("rows", (3, 511, 1021), (1021,))
def rms_norm(x: Array, gain: Array) -> Array:
    return _rms_norm(x, gain)


@workload("rows", (1533, 1021), (1021,), (1533, 1021))
def rms_norm_gradient(x: Array, gain: Array, cotangent: Array) -> tuple[Array, ...]:
    return jax.vjp(_rms_norm, x, gain)[1](cotangent)


@workload("rows", (509, 5003), ids(509, below=5003))
def cross_entropy_gradient(logits: Array, labels: Array) -> tuple[Array, Array]:
    def loss(logits: Array) -> Array:
        return -jnp.take_along_axis(jax.nn.log_softmax(logits), labels[:, None], 1).mean()

    return jax.value_and_grad(loss)(logits)


@workload("rows", (200_003, 7))
def short_softmax(x: Array) -> Array:
    return jax.nn.softmax(x)


@workload("rows", (13, 301, 499))
def middle_softmax(x: Array) -> Array:
    return jax.nn.softmax(x, axis=1)


@workload("rows", of_type(ml_dtypes.bfloat16, 2039, 1021), tolerance=2e-2)
def bf16_log_sum_exp(x: Array) -> Array:
    return jax.nn.logsumexp(x, axis=1)


@workload("rows", (15, 67, 43, 45))
def batch_norm(x: Array) -> Array:
    axes = (0, 2, 3)
    return (x - x.mean(axes, keepdims=True)) * lax.rsqrt(x.var(axes, keepdims=True) + 1e-5)


@workload("reduce", (3_000_017,))
def moments(x: Array) -> tuple[Array, ...]:
    return jnp.abs(x).sum(), jnp.square(x).sum(), x.min(), x.max()


@workload("reduce", (1501, 3), (1999, 3))
def n_body(x: Array, y: Array) -> Array:
    offsets = x[:, None] - y[None]
    return (offsets * (jnp.square(offsets).sum(-1, keepdims=True) + 0.1) ** -1.5).sum(1)


@workload("reduce", (10_007, 19), (67, 19))
def nearest_centre(points: Array, centres: Array) -> Array:
    return jnp.square(points[:, None] - centres[None]).sum(-1).min(1)


@workload("reduce", lambda rng: distinct_rows(rng, 1999, 1013).T.copy())
def argmin_columns(x: Array) -> Array:
    return x.argmin(0)


@workload("reduce", (20_011, 93), ids(1021, 37, below=20_011))
def embedding_bag(table: Array, bags: Array) -> Array:
    return table[bags].mean(1)


@workload("move", *[(1_000_003,)] * 4)
def adam(p: Array, g: Array, m: Array, v: Array) -> tuple[Array, ...]:
    m, v = 0.9 * m + 0.1 * g, 0.99 * v * v + 0.01 * g * g
    return p - 1e-3 * m / (jnp.sqrt(v) + 1e-3), m, v


@workload("move", (7, 61, 59, 67))
def channels_first(x: Array) -> Array:
    return x.transpose(0, 3, 1, 2)


@workload("move", (1531, 1787))
def transpose(x: Array) -> Array:
    return x.T


@workload("move", lambda rng: rng.integers(0, 256, (1079, 1919, 3), np.uint8))
def normalize_image(image: Array) -> Array:
    return ((image / 255.0 - jnp.array([0.48, 0.45, 0.4])) * 4.4).transpose(2, 0, 1)


@workload("move", (127, 129, 131))
def periodic_laplacian(u: Array) -> Array:
    return sum(jnp.roll(u, shift, axis) for shift in (1, -1) for axis in range(3)) - 6 * u


@workload("move", (5, 111, 113, 35))
def max_pool(x: Array) -> Array:
    return lax.reduce_window(x, -jnp.inf, lax.max, (1, 3, 3, 1), (1, 2, 2, 1), "SAME")


@workload("move", (5, 35, 111, 113))
def average_pool_channels_first(x: Array) -> Array:
    return lax.reduce_window(x, 0.0, lax.add, (1, 1, 3, 3), (1, 1, 2, 2), "SAME") / 9


@workload("move", (509, 23, 94), (509, 1, 47), (509, 1, 47))
def rotary_embedding(x: Array, cos: Array, sin: Array) -> Array:
    even, odd = x[..., ::2], x[..., 1::2]
    return jnp.stack([even * cos - odd * sin, odd * cos + even * sin], -1).reshape(x.shape)


@workload("scan", (3_000_017,))
def long_cumsum(x: Array) -> Array:
    return jnp.cumsum(x)


@workload("scan", (11, 401, 499))
def reversed_cummax(x: Array) -> Array:
    return lax.cummax(x, axis=1, reverse=True)


@workload("scan", (61, 8191), (61, 8191))
def linear_recurrence(a: Array, b: Array) -> Array:
    def compose(x: tuple[Array, Array], y: tuple[Array, Array]) -> tuple[Array, Array]:
        return x[0] * y[0], y[0] * x[1] + y[1]

    return lax.associative_scan(compose, (jax.nn.sigmoid(a), b), axis=1)[1]


@workload("sort", (200_003,))
def argsort(x: Array) -> Array:
    return jnp.argsort(x)


@workload("sort", lambda rng: distinct_rows(rng, 61, 30_011))
def top_k(x: Array) -> list[Array]:
    return lax.top_k(x, 11)


@workload("sort", (9, 50_021))
def column_median(x: Array) -> Array:
    return jnp.median(x, axis=0)


@workload("scatter", ids(2_000_003, below=1009))
def histogram(bins: Array) -> Array:
    return jnp.bincount(bins, length=1009)


@workload("scatter", (10_007, 37), ids(100_003, below=10_007), ids(100_003, below=10_007))
def message_passing(nodes: Array, sources: Array, targets: Array) -> Array:
    return jax.ops.segment_sum(nodes[sources] - nodes[targets], targets, len(nodes))


@workload("scatter", (500_009,), ids(500_009, below=20_011), ids(500_009, below=20_011), (20_011,))
def sparse_product(values: Array, rows: Array, columns: Array, x: Array) -> Array:
    return jnp.zeros_like(x).at[rows].add(values * x[columns])


@workload("loop", (301, 5, 41), of_type(np.float32, 41 + 53, 4 * 53, std=0.1))
def lstm(xs: Array, weights: Array) -> Array:
    def step(state: tuple[Array, Array], x: Array) -> tuple[tuple[Array, Array], Array]:
        i, f, g, o = jnp.split(jnp.concatenate([x, state[0]], 1) @ weights, 4, 1)
        cell = jax.nn.sigmoid(f) * state[1] + jax.nn.sigmoid(i) * jnp.tanh(g)
        hidden = jax.nn.sigmoid(o) * jnp.tanh(cell)
        return (hidden, cell), hidden

    return lax.scan(step, (jnp.zeros((5, 53)),) * 2, xs)[1]


@workload("loop", (1009, 29), (29, 29))
def viterbi(emissions: Array, transitions: Array) -> tuple[Array, Array]:
    def step(best: Array, emission: Array) -> tuple[Array, Array]:
        scores = best[:, None] + transitions
        return scores.max(0) + emission, scores.argmax(0)

    return lax.scan(step, jnp.zeros(29), emissions)


@workload("loop", (251, 263))
def jacobi(u: Array) -> Array:
    def sweep(_: Array, u: Array) -> Array:
        around = u[:-2, 1:-1] + u[2:, 1:-1] + u[1:-1, :-2] + u[1:-1, 2:]
        return u.at[1:-1, 1:-1].set(0.25 * around)

    return lax.fori_loop(0, 101, sweep, u)


@workload("loop", (2003, 3), of_type(np.float32, 5, 5, std=0.3), (3, 5))
def kalman_filter(observations: Array, motion: Array, sensor: Array) -> Array:
    def observe(state: tuple[Array, Array], z: Array) -> tuple[tuple[Array, Array], Array]:
        mean, covariance = motion @ state[0], motion @ state[1] @ motion.T + 0.1 * jnp.eye(5)
        for row, value in zip(sensor, z, strict=True):
            gain = covariance @ row / (row @ covariance @ row + 1)
            mean += gain * (value - row @ mean)
            covariance -= jnp.outer(gain, row @ covariance)
        return (mean, covariance), mean

    return lax.scan(observe, (jnp.zeros(5), jnp.eye(5)), observations)[1]


@workload("loop", lambda rng: np.array([0, 7], np.uint32))
def random_normal(key: Array) -> Array:
    return jax.random.normal(key, (1009, 997))


@workload("loop", lambda rng: np.array([0, 7], np.uint32), (11,))
def langevin(key: Array, start: Array) -> Array:
    def step(x: Array, key: Array) -> tuple[Array, Array]:
        x = 0.9 * x + 0.1 * jax.random.normal(key, x.shape)
        return x, x

    return lax.scan(step, start, jax.random.split(key, 3001))[1]
