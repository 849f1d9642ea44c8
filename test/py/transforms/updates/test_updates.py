"""Loops that update a buffer keep their bits, and touch no more of it than the windows."""

import jax
import numpy as np
import pytest
import traced
from jax import lax
from jax import numpy as jnp

import hloom
from hloom.compiler.pipeline import PASSES
from hloom.dialect import graph, traits
from hloom.dialect.bindings import ir
from hloom.dialect.context import new_context
from hloom.dialect.passes import Options
from hloom.transforms.updates import localize_updates

ROWS, COLUMNS, TRIPS, BATCH = 301, 5, 23, 3

# Each takes the buffer, an index that may be out of bounds, and a row.


def masked_set(x, i, v):
    return jnp.where(v[0] > 0, x.at[i].set(v), x)


def masked_slice(x, i, v):
    return jnp.where(v[0] > 0, x, lax.dynamic_update_slice(x, v[None, :2], (i, i)))


def masked_columns(x, i, v):
    return jnp.where(v > 0, x.at[i].add(v), x)


def masked_swap(x, i, v):
    return jnp.where(v[0] > 0, x.at[i].set(x[i // 2]).at[i // 2].set(x[i]), x)


def masked_repeats(x, i, v):
    return jnp.where(v[0] > 0, x.at[jnp.stack([i, 2, i])].add(jnp.stack([v, v, 3 * v])), x)


def read_after_write(x, i, v):
    y = x.at[i].set(v)
    return jnp.where(y[i // 2, 0] > 0, y.at[i + 1].set(y[1] + 1), x)


def either_branch(x, i, v):
    branches = [lambda: x.at[i].set(v), lambda: x, lambda: x.at[i // 2].max(v)]
    return lax.select_n(jnp.abs(i) % 3, *(branch() for branch in branches))


def one_hot(x, i, v):
    return jnp.where((jnp.arange(len(x), dtype=i.dtype) == i)[:, None], v, x)


def added_row(x, i, v):
    return x + jnp.zeros_like(x).at[i].set(v)


def added_repeats(x, i, v):
    return x + jnp.zeros_like(x).at[jnp.stack([i, i, 1])].add(jnp.stack([v, 1e-3 * v, v]))


def added_terms(x, i, v):
    a, b, c = (jnp.zeros_like(x).at[i // n].set(v / n) for n in (1, 2, 3))
    return x + (a + (b - c))


def subtracted_terms(x, i, v):
    a, b = (jnp.zeros_like(x).at[i // n].set(v / n) for n in (1, 2))
    return x - (a + b)


def recurrence(x, i, v):
    return x.at[i].set(x[i - 1] * v + x[i // 2])


def masked_recurrence(x, i, v):
    return jnp.where(v[0] > 0, recurrence(x, i, v), x)


# Each takes the same, and reads a little of the buffer.


def neighbours(x, i, v):
    return (x[i - 1] * x[i] * v + x[i + 1] * x[0]).sum()


def repeated_rows(x, i, v):
    return (x[jnp.stack([i, 1, i])] ** 2 * v).sum()


def flattened(x, i, v):
    return x.reshape(-1)[3 * i] * v[0]


def in_a_branch(x, i, v):
    return lax.cond(v[0] > 0, lambda: (x[i] * v).sum(), lambda: v[1])


def updating(step):
    def loop(x, indices, rows):
        return lax.scan(lambda x, item: (step(x, *item), None), x, (indices, rows))[0]

    return loop


def reading(read):
    def loss(x, indices, rows):
        return updating(lambda total, *item: total + read(x, *item))(x[0, 0], indices, rows)

    return jax.grad(loss)


def differentiated(step):
    return jax.grad(lambda x, *rest: (updating(step)(x, *rest) * x).sum())


def until_done(x, indices, rows):
    def step(state):
        n, x = state
        return n + 1, recurrence(x, indices[n], rows[n])

    return lax.while_loop(lambda state: state[0] < 5 + jnp.abs(indices[0]) % 9, step, (0, x))[1]


def conditional(x, i, v):
    return lax.cond(v[0] > 0, lambda: x.at[i].set(v), lambda: x.at[i + 1].add(v))


_STEPS = [masked_set, masked_slice, masked_columns, masked_swap, masked_repeats, read_after_write]
_STEPS += [either_branch, one_hot, added_row, added_repeats, added_terms, subtracted_terms]
_READS = [neighbours, repeated_rows, flattened, in_a_branch]
LOOPS = {step.__name__: updating(step) for step in _STEPS}
LOOPS |= {f"grad_{read.__name__}": reading(read) for read in _READS}
LOOPS |= {f"grad_{step.__name__}": differentiated(step) for step in (recurrence, masked_recurrence)}
LOOPS |= {f"vmap_{name}": jax.vmap(LOOPS[name]) for name in ("grad_neighbours", "grad_in_a_branch")}
LOOPS |= {"vmap_while": jax.vmap(until_done), "vmap_cond": jax.vmap(updating(conditional))}


def arguments(name, dtype=np.float32, rows=ROWS):
    """Zeros of both signs abound, and indices collide."""
    rng, batch = np.random.default_rng(0), (BATCH,) * name.startswith("vmap")
    numbers = np.array([-0.0, -0.0, 0.0, 1, -1, 0.3, -0.7])
    x, steps = (rng.choice(numbers, (*batch, n, COLUMNS)).astype(dtype) for n in (rows, TRIPS))
    places = np.int32([0, 1, 2, 3, 4, -1, rows - 1, rows, -rows - 2])
    return x, rng.choice(places, (*batch, TRIPS)), steps


def whole_tensor_ops(text, size):
    """For each loop, the ops in its body that make `size` elements and are no updates."""
    in_place = {"stablehlo.dynamic_update_slice", "stablehlo.scatter", "stablehlo.reshape"}
    # Windows of these are computed where they are read.
    lazy = {"stablehlo.broadcast_in_dim", "stablehlo.constant", "stablehlo.iota"}
    reads = {"stablehlo.dynamic_slice", "stablehlo.gather"}
    with new_context():
        module = ir.Module.parse(text)
        for step in PASSES[: PASSES.index(localize_updates) + 1]:
            step.run(module, Options())
        module.operation.verify()
        loops = [op for op in graph.walk(module.operation) if op.name == "stablehlo.while"]
        return [
            [
                op.name
                for top in graph.operations(graph.body(loop, 1))
                for op in graph.walk(top)
                if op.name not in in_place | lazy | traits.CONTROL_FLOW
                and not all(x.name in reads for value in op.results for x in graph.users(value))
                and any(graph.size(x) == size and not graph.dtype(x).is_bool for x in op.results)
            ]
            for loop in loops
        ]


@pytest.mark.parametrize("name", LOOPS)
def test_the_last_loop_computes_no_whole_tensor(name):
    given = arguments(name)
    assert whole_tensor_ops(traced.module(LOOPS[name], *given), given[0].size)[-1] == []


_QUICK = ("masked_repeats", "added_terms", "grad_masked_recurrence", "vmap_cond")


@pytest.mark.parametrize(
    "name", [pytest.param(n, marks=[] if n in _QUICK else pytest.mark.slow) for n in LOOPS]
)
def test_bits_stay_the_same(name):
    given = arguments(name)
    text = traced.module(LOOPS[name], *given)
    found = hloom.compile(text)(*given)
    expected = hloom.compile(text, disable=[localize_updates.name])(*given)
    np.testing.assert_array_equal(found.view(np.int32), expected.view(np.int32))
    with jax.enable_x64():
        np.testing.assert_allclose(found, jax.jit(LOOPS[name])(*given), rtol=1e-5, atol=1e-6)


@pytest.mark.parametrize("trips", [0, 1, 2, 12])
def test_a_negative_zero_lasts_only_while_every_trip_adds_one_to_it(trips):
    def loop(x, count):
        def step(i, x):
            return x + lax.dynamic_update_slice(jnp.zeros_like(x), jnp.full(4, -0.0), (i,))

        return lax.fori_loop(0, count, step, x)

    found = traced.run(loop, np.full(500, -0.0), np.int32(trips))
    expected = range(trips - 1, 4) if trips else range(500)
    assert np.flatnonzero(np.signbit(found)).tolist() == list(expected)


def test_a_sum_of_repeated_updates_is_rounded_before_it_joins_the_total():
    def loop(x, places):
        return lax.fori_loop(0, 9, lambda _, x: x + jnp.zeros_like(x).at[places].add(1), x)

    found = traced.run(loop, np.full(500, 2**24, np.float32), np.int32([7, 7]))
    assert found[7] == 2**24 + 18


@pytest.mark.parametrize("dtype", [np.int8, np.complex64, jnp.bfloat16])
def test_other_types(dtype):
    x, indices, rows = arguments("", dtype)

    def step(x, i, v):
        return added_row(jnp.where(i % 2 == 0, x.at[i].set(v), x), i // 2, v * 0 + 1)

    expected = x.copy()
    for i, v in zip(indices, rows, strict=True):
        if i % 2 == 0 and -ROWS <= i < ROWS:
            expected[i] = v
        expected[i // 2] += 1
    np.testing.assert_array_equal(traced.run(updating(step), x, indices, rows), expected)
