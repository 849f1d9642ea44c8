"""Products on narrow weights: right, and with no wide copy, however the unpacking is spelled."""

from dataclasses import replace

import ml_dtypes
import numpy as np
import pytest
import traced
from jax import lax
from jax import numpy as jnp

import hloom
from hloom.dialect import target

GROUP = 32
CODE_BOOK = np.arange(16, dtype="f4") ** 2 - 40


def grouped(xp, codes, scales):
    codes = codes.reshape(len(scales), -1, GROUP)
    return (codes.astype("f4") * scales.astype("f4")[..., None]).reshape(len(scales), -1)


def halves_of_groups(xp, q, s):
    q = q.reshape(len(q), -1, GROUP // 2)
    return grouped(xp, xp.concatenate([q & 15, q >> 4], -1).astype("f4") - 7.5, s)


def neighbours(xp, q, s):
    return grouped(xp, xp.stack([q & 15, q >> 4], -1).astype("i1") - 8, s) + s[:, :1]


def words(xp, q, s):
    return grouped(xp, (q[..., None] >> xp.arange(0, 32, 4, "u4")) & 15, s)


def zero_points(xp, q, s):
    spread = xp.repeat(s, GROUP, 1).astype("f4")
    return (q.astype("f4") - spread) * spread


# The type that is stored, how many weights an element holds, and the weights as [columns, depth].
FORMATS = {
    "bf16": (ml_dtypes.bfloat16, 1, lambda xp, q, s: q.astype("f4")),
    "f8": (ml_dtypes.float8_e4m3fn, 1, lambda xp, q, s: q.astype("f4") * s[:, :1]),
    "int8": ("i1", 1, grouped),
    "zero points": ("u1", 1, zero_points),
    "halves of groups": ("u1", 2, halves_of_groups),
    "halves of rows": ("u1", 2, lambda xp, q, s: grouped(xp, xp.hstack([q & 15, q >> 4]), s)),
    "neighbours": ("u1", 2, neighbours),
    "words": ("u4", 8, words),
    "code book": ("u1", 1, lambda xp, q, s: grouped(xp, xp.asarray(CODE_BOOK)[q & 15], s)),
}
FAMILIES = target.AVX2, target.host(), target.NEON


def stored(rng, name, columns, depth):
    dtype, each, _ = FORMATS[name]
    shape = columns, depth // each
    if np.dtype(dtype).kind in "iu":
        q = rng.integers(np.iinfo(dtype).min, np.iinfo(dtype).max, shape, dtype, endpoint=True)
    else:
        q = traced.small_integers(rng, shape, dtype)
    return q, traced.small_integers(rng, (columns, depth // GROUP), "f2")


def scratch_bytes(executable):
    image = executable._program.image
    return image.scratch_bytes + image.prepared_bytes


def compiled(program, arguments, family=target.AVX2):
    small = replace(family, l1_bytes=8 << 10, l2_bytes=64 << 10)
    return hloom.compile(traced.module(program, *arguments), target=small, threads=2)


@traced.seeds(2 * len(FORMATS), 12 * len(FORMATS))
def test_each_format(seed):
    rng, name = np.random.default_rng(seed), [*FORMATS][seed % len(FORMATS)]
    widen, is_transposed = FORMATS[name][2], seed // len(FORMATS) % 2
    columns, depth = rng.choice([257, 290, 384]), GROUP * rng.choice([6, 7, 11])
    q, s = stored(rng, name, columns, depth)
    xs = [traced.small_integers(rng, (rng.choice(n), depth), "f4") for n in ([1, 3], [7, 13, 40])]

    def program(q, s, *xs):
        weights = widen(jnp, *((q.T, s.T) if is_transposed else (q, s)))
        return [x @ weights.T + 1 for x in xs]

    arguments = [*((q.T.copy(), s.T.copy()) if is_transposed else (q, s)), *xs]
    executable = compiled(program, arguments, FAMILIES[rng.integers(3)])
    for got, x in zip(executable(*arguments), xs, strict=True):
        np.testing.assert_array_equal(got, x @ widen(np, q, s).T + 1)
    assert scratch_bytes(executable) < 2 * columns * depth


@pytest.mark.parametrize("is_constant", [False, True])
def test_a_table_that_a_loop_looks_up_and_multiplies(is_constant):
    rng = np.random.default_rng(0)
    (q, s), tokens = stored(rng, "halves of groups", 300, 192), np.array([7, 299, 0, 7, 5], "i4")

    def program(tokens, q=q, s=s):
        table = halves_of_groups(jnp, jnp.asarray(q), jnp.asarray(s))
        return lax.map(lambda token: table @ table[token], tokens)

    arguments = [tokens] if is_constant else [tokens, q, s]
    executable, table = compiled(program, arguments), halves_of_groups(np, q, s)
    np.testing.assert_array_equal(executable(*arguments), table[tokens] @ table.T)
    assert scratch_bytes(executable) < q.size
