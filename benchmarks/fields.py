"""Programs from many fields, each at two sizes whose work is about a factor of ten apart.

usage: python benchmarks/run.py --workloads benchmarks/fields.py
"""

from collections.abc import Callable

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from workloads import Program, Workload, indices, normal, uniform

WORKLOADS: dict[str, Workload] = {}
Build = Callable[[np.random.Generator, int], Program]


def sizes(group: str, *both: int, tolerance: float = 1e-3) -> Callable[[Build], None]:
    def register(build: Build) -> None:
        for n in both:
            WORKLOADS[f"{build.__name__}_{n}"] = Workload(
                group, lambda n=n: build(np.random.default_rng(n), n), tolerance
            )

    return register


def lattice(rng, n):
    """Points that are never close to each other."""
    side = round(n ** (1 / 3)) + 1
    grid = np.indices((side,) * 3).reshape(3, -1).T[:n]
    return (1.2 * grid + uniform(rng, n, 3, low=0, high=0.1)).astype(np.float32)


def lennard_jones(squares):
    return (squares**-6 - squares**-3).sum()


@sizes("molecules", 300, 1000)
def all_pairs(rng, n):
    def energy(x):
        d = x[:, None] - x
        d -= 20 * jnp.round(d / 20)
        return lennard_jones((d * d).sum(-1) + jnp.eye(n))

    return jax.grad(energy), [lattice(rng, n)]


@sizes("molecules", 1000, 10_000)
def neighbour_lists(rng, n):
    def energy(x, neighbours):
        return lennard_jones(((x[:, None] - x[neighbours]) ** 2).sum(-1))

    neighbours = (np.arange(n, dtype=np.int32)[:, None] + 1 + indices(rng, n, 32, below=200)) % n
    return jax.grad(energy), [lattice(rng, n), neighbours]


@sizes("molecules", 2000, 20_000)
def dihedrals(rng, n):
    def energy(x):
        a, b, c = x[1:-2] - x[:-3], x[2:-1] - x[1:-2], x[3:] - x[2:-1]
        u, v = jnp.cross(a, b), jnp.cross(b, c)
        sine = (jnp.cross(u, v) * b).sum(-1) / jnp.linalg.norm(b, axis=-1)
        return jnp.cos(3 * jnp.arctan2(sine, (u * v).sum(-1))).sum()

    return jax.grad(energy), [normal(rng, n, 3)]


@sizes("molecules", 10_000, 100_000)
def cloud_in_cell(rng, n):
    def deposit(x):
        cell, corners = jnp.floor(x).astype(jnp.int32), np.indices((2, 2, 2)).reshape(3, -1).T
        weights = (1 - abs(cell[:, None] + corners - x[:, None])).prod(-1)
        i, j, k = jnp.moveaxis((cell[:, None] + corners) % 32, -1, 0)
        return jnp.zeros((32, 32, 32)).at[i, j, k].add(weights)

    return deposit, [uniform(rng, n, 3, low=0, high=32)]


def graph(rng, n, degree=8):
    return indices(rng, degree * n, below=n), np.sort(indices(rng, degree * n, below=n))


@sizes("graphs", 1000, 10_000)
def message_passing(rng, n):
    def loss(w, x, senders, receivers):
        messages = jnp.tanh(jnp.concatenate([x[senders], x[receivers]], -1) @ w)
        return (jax.ops.segment_sum(messages, receivers, n) ** 2).mean()

    return jax.grad(loss, (0, 1)), [
        normal(rng, 64, 32, std=0.1),
        normal(rng, n, 32),
        *graph(rng, n),
    ]


@sizes("graphs", 2000, 20_000)
def graph_attention(rng, n):
    def layer(x, senders, receivers):
        scores = (x[senders] * x[receivers]).sum(-1)
        e = jnp.exp(scores - jax.ops.segment_max(scores, receivers, n)[receivers])
        weights = e / jax.ops.segment_sum(e, receivers, n)[receivers]
        return jax.ops.segment_sum(weights[..., None] * x[senders], receivers, n)

    return layer, [normal(rng, n, 4, 8), *graph(rng, n)]


@sizes("graphs", 2000, 20_000)
def page_rank(rng, n):
    def rank(senders, receivers):
        degree = jnp.maximum(1, jnp.bincount(senders, length=n))

        def step(_, r):
            return 0.15 / n + 0.85 * jax.ops.segment_sum((r / degree)[senders], receivers, n)

        return lax.fori_loop(0, 20, step, jnp.full(n, 1 / n))

    return rank, list(graph(rng, n))


@sizes("graphs", 2000, 20_000)
def bellman_ford(rng, n):
    def distances(senders, receivers, lengths):
        start = jnp.full(n, 1e3).at[0].set(0)
        return lax.fori_loop(0, 20, lambda _, d: d.at[senders].min(d[receivers] + lengths), start)

    return distances, [*graph(rng, n), uniform(rng, 8 * n, low=1, high=2)]


@sizes("rendering", 10_000, 100_000)
def sphere_tracing(rng, n):
    def march(direction, centres):
        def step(_, t):
            return t + jnp.linalg.norm(t * direction - centres, axis=-1).min() / 4

        return lax.fori_loop(0, 8, step, 0.0)

    rays = normal(rng, n, 3)
    return jax.vmap(march, (0, None)), [rays / np.linalg.norm(rays, axis=1)[:, None], rays[:8] * 4]


@sizes("rendering", 1000, 10_000)
def ray_triangles(rng, n):
    def coverage(direction, triangles):
        a, b, c = triangles[:, 0], triangles[:, 1], triangles[:, 2]
        sides = [jnp.cross(p, q) @ direction for p, q in ((a, b), (b, c), (c, a))]
        return jnp.maximum(0, jnp.stack(sides).min(0)).max()

    return jax.vmap(coverage, (0, None)), [normal(rng, n, 3), normal(rng, 200, 3, 3)]


@sizes("rendering", 1000, 10_000)
def volume_rendering(rng, n):
    def loss(density, colour):
        alpha = 1 - jnp.exp(-0.05 * jax.nn.softplus(density))
        weights = alpha * jnp.cumprod(1 - alpha, -1)
        return ((weights[..., None] * jax.nn.sigmoid(colour)).sum(1) ** 2).sum()

    return jax.grad(loss, (0, 1)), [normal(rng, n, 64), normal(rng, n, 64, 3)]


@sizes("rendering", 200, 640)
def image_warp(rng, n):
    def warp(image, flow):
        places = jnp.indices((n, n)) + flow
        return jax.scipy.ndimage.map_coordinates(image, list(places), 1, mode="nearest")

    return warp, [normal(rng, n, n), normal(rng, 2, n, n, std=3)]


@sizes("dynamic", 300, 1000)
def edit_distance(rng, n):
    def distance(a, b):
        def row(above, x):
            def cell(left, item):
                best = jnp.minimum(jnp.minimum(left, item[0]) + 1, item[1] + (item[2] != x))
                return best, best

            rest = lax.scan(cell, above[0] + 1, (above[1:], above[:-1], b))[1]
            return jnp.concatenate([above[:1] + 1, rest]), None

        return lax.scan(row, jnp.arange(n + 1), a)[0]

    return distance, [indices(rng, n, below=4), indices(rng, n, below=4)]


@sizes("dynamic", 500, 5000)
def viterbi(rng, n):
    def decode(moves, emissions):
        def forward(best, emission):
            scores = best[:, None] + moves
            return scores.max(0) + emission, scores.argmax(0)

        best, pointers = lax.scan(forward, emissions[0], emissions[1:])
        return lax.scan(lambda at, row: (row[at], at), best.argmax(), pointers, reverse=True)[1]

    return decode, [indices(rng, m, 32, below=1000).astype(np.float32) for m in (32, n)]


@sizes("dynamic", 200, 2000)
def hidden_markov(rng, n):
    def likelihood(moves, emissions):
        def step(alpha, emission):
            return jax.nn.logsumexp(alpha[:, None] + moves, 0) + emission, None

        return jax.nn.logsumexp(lax.scan(step, jnp.zeros(20), emissions)[0])

    return jax.grad(likelihood), [normal(rng, 20, 20) - 4, normal(rng, n, 20)]


@sizes("dynamic", 2000, 20_000)
def knapsack(rng, n):
    def solve(weights, values):
        def step(best, item):
            taken = jnp.where(jnp.arange(n) >= item[0], jnp.roll(best, item[0]) + item[1], 0)
            return jnp.maximum(best, taken), None

        return lax.scan(step, jnp.zeros(n, jnp.int32), (weights, values))[0]

    return solve, [indices(rng, 200, below=n // 10), indices(rng, 200, below=100)]


@sizes("dynamic", 100, 215)
def floyd_warshall(rng, n):
    def close(d):
        return lax.fori_loop(0, n, lambda k, d: jnp.minimum(d, d[:, k, None] + d[k]), d)

    return close, [uniform(rng, n, n, low=0, high=1)]


def pendulum(state, torque):
    angle, speed = state
    return jnp.stack([angle + 0.02 * speed, 0.99 * speed + 0.02 * (torque - jnp.sin(angle))])


@sizes("control", 200, 2000)
def path_integral(rng, n):
    def plan(torques):
        def cost(us):
            return lax.scan(lambda s, u: (pendulum(s, u), s @ s), jnp.ones(2), us)[1].mean()

        return jax.nn.softmax(-jax.vmap(cost)(torques)) @ torques

    return plan, [normal(rng, n, 100)]


@sizes("control", 500, 5000)
def shooting(rng, n):
    def cost(us):
        return lax.scan(lambda s, u: (pendulum(s, u), s @ s + u * u), jnp.ones(2), us)[1].sum()

    return jax.grad(cost), [normal(rng, n)]


@sizes("control", 100, 1000)
def riccati(rng, n):
    def gains(a, b):
        def step(p, ab):
            a, b = ab
            gain = jnp.linalg.solve(jnp.eye(4) + b.T @ p @ b, b.T @ p @ a)
            return jnp.eye(12) + a.T @ p @ (a - b @ gain), gain

        return lax.scan(step, jnp.eye(12), (a, b), reverse=True)[1]

    return gains, [normal(rng, n, 12, 12, std=0.2), normal(rng, n, 12, 4)]


@sizes("control", 1000, 10_000)
def value_iteration(rng, n):
    def solve(rewards, successors, chances):
        def step(_, v):
            return (rewards + 0.9 * (chances * v[successors]).sum(-1)).max(-1)

        return lax.fori_loop(0, 20, step, jnp.zeros(n))

    chances = uniform(rng, n, 4, 5, low=0, high=0.2)
    return solve, [normal(rng, n, 4), indices(rng, n, 4, 5, below=n), chances]


@sizes("signals", 10_000, 100_000)
def biquads(rng, n):
    def run(x):
        def step(state, x):
            y = 0.2 * x + state[0]
            return (0.4 * x + 0.5 * y + state[1], 0.2 * x - 0.3 * y), y

        return lax.scan(step, (jnp.zeros(8), jnp.zeros(8)), x)[1]

    return run, [normal(rng, n, 8)]


@sizes("signals", 50_000, 500_000)
def finite_response(rng, n):
    return lambda x, taps: jnp.convolve(x, taps, "same"), [normal(rng, n), normal(rng, 63)]


@sizes("signals", 32_000, 320_000)
def spectrogram(rng, n):
    def mel(x, filters):
        frames = x[160 * jnp.arange((n - 400) // 160)[:, None] + jnp.arange(400)]
        return jnp.log1p(abs(jnp.fft.rfft(frames * jnp.hanning(400))) ** 2 @ filters)

    return mel, [normal(rng, n), uniform(rng, 201, 80, low=0, high=1)]


@sizes("signals", 100, 320)
def median_filter(rng, n):
    def smooth(x):
        padded = jnp.pad(x, 1, "edge")
        shifts = [padded[i : i + n, j : j + n] for i in range(3) for j in range(3)]
        return jnp.median(jnp.stack(shifts), 0)

    return smooth, [normal(rng, n, n)]


@sizes("signals", 2000, 20_000)
def linear_recurrence(rng, n):
    def run(decay, x):
        return lax.associative_scan(lambda a, b: (a[0] * b[0], a[1] * b[0] + b[1]), (decay, x))[1]

    return run, [uniform(rng, n, 32, low=0.5, high=1), normal(rng, n, 32)]


@sizes("finance", 2000, 20_000)
def asian_option(rng, n):
    def price(parameters, seed):
        drift, volatility = parameters
        noise = jax.random.normal(jax.random.key(seed), (n, 50))
        paths = jnp.exp(jnp.cumsum(drift + volatility * noise, 1))
        return jax.nn.softplus(paths.mean(1) - 1).mean()

    return jax.grad(price), [np.float32([0.001, 0.02]), np.array(0, np.int32)]


@sizes("finance", 300, 1000)
def binomial_tree(rng, n):
    def price(strike):
        def spots(step):
            return 1.002 ** (2 * jnp.arange(n + 1) - step)

        def back(i, v):
            return jnp.maximum(0.4999 * (v + jnp.roll(v, -1)), strike - spots(n - 1 - i))

        return lax.fori_loop(0, n, back, jnp.maximum(0, strike - spots(n)))[0]

    return jax.vmap(price), [uniform(rng, 8, low=0.9, high=1.1)]


@sizes("finance", 10_000, 100_000)
def implied_volatility(rng, n):
    def call(sigma, strike):
        d = -jnp.log(strike) / sigma + sigma / 2
        return jax.scipy.stats.norm.cdf(d) - strike * jax.scipy.stats.norm.cdf(d - sigma)

    def solve(strike, price):
        def newton(_, sigma):
            value, slope = jax.value_and_grad(call)(sigma, strike)
            return sigma - (value - price) / slope

        return lax.fori_loop(0, 5, newton, 0.5)

    return jax.vmap(solve), [uniform(rng, n, low=x, high=x + 0.05) for x in (0.98, 0.15)]


@sizes("finance", 20_000, 200_000)
def value_at_risk(rng, n):
    def risk(returns, weights, grid):
        losses = returns @ weights
        curve = jnp.interp(losses, grid, jnp.tanh(grid))
        return jnp.quantile(losses, 0.99), curve, (lax.cummax(losses) - losses).max()

    return risk, [normal(rng, n, 10), normal(rng, 10), np.linspace(-9, 9, 500, dtype=np.float32)]
