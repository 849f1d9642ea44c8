"""Each strategy gives the right values on small shapes, where it would not be chosen."""

from dataclasses import replace
from unittest import mock

import numpy as np
import pytest
import traced
from jax import lax
from jax import numpy as jnp

from hloom.dialect.target import AVX2
from hloom.lowering.schedule import record
from hloom.lowering.schedule.choices import Choice

SMALL_CACHES = replace(AVX2, l1_bytes=1 << 10, l2_bytes=8 << 10)


def add_at(x, ids, updates):
    total = x.copy()
    np.add.at(total, ids % len(x), updates)
    return total


def scatter(x, ids, updates):
    return x.at[ids % len(x)].add(updates)


def centred(x):
    y = abs(x - x.max(1, keepdims=True))
    return y * y.sum(1, keepdims=True)


SORTED = (
    lambda x, ids, updates: scatter(x, jnp.sort(ids % 5), updates),
    lambda x, ids, updates: add_at(x, np.sort(ids % 5), updates),
)
ROWS = [((13, 9), "f4"), ((51,), "i4"), ((51, 9), "f4")]
# The choice, the text that shows it in the schedule, the program, its oracle, and their arguments.
CASES = [
    *(
        (Choice.BLOCK_TRANSPOSES, "transposition", lambda x: x.T * 2, lambda x: x.T * 2, [x])
        for x in (((131, 21), "f4"), ((9, 8), "f8"))
    ),
    *(
        (Choice.CHUNK_REDUCTIONS, "chunked", lambda x: x.sum(0), lambda x: x.sum(0), [x])
        for x in (((71,), "f4"), ((5, 37), "i4"))
    ),
    *(
        (Choice.STREAM_COLUMNS, "streams=8", lambda x: x.max(0), lambda x: x.max(0), [x])
        for x in (((19, 301), "f4"), ((3, 9), "f4"))
    ),
    (
        Choice.REDUCE_SEVERAL_ROWS,
        "tile=4",
        lambda x: x.sum(1),
        lambda x: x.sum(1),
        [((7, 301), "f4")],
    ),
    (
        Choice.UNROLL_WINDOWS,
        "cuts=range",
        lambda x: x.min(0),
        lambda x: x.min(0),
        [((13, 17), "i4")],
    ),
    (Choice.SCAN_BLOCKS_APART, "totals", jnp.cumsum, np.cumsum, [((8301,), "i4")]),
    (Choice.OWN_ROWS, "Owned", scatter, add_at, ROWS),
    (Choice.OWN_ROWS, "Owned", scatter, add_at, [((2,), "f4"), ((515,), "i4"), ((515,), "f4")]),
    *(
        (Choice.SKIP_FOREIGN_BLOCKS, "Clustered", *pair, [((5,), "f4"), ((n,), "i4"), ((n,), "f4")])
        for pair, n in (((scatter, add_at), 3), (SORTED, 1543))
    ),
    (
        Choice.INTERCHANGE_WINDOWS,
        "outer=[Axis(dims=(0,), shape=(13,)",
        lambda x, ids, updates: x.at[:, ids % 9].add(updates),
        lambda x, ids, updates: add_at(x.T, ids, updates.T).T,
        [((13, 9), "f4"), ((3,), "i4"), ((13, 3), "f4")],
    ),
    (
        Choice.SHARE_WINDOWS,
        "parts=2",
        scatter,
        add_at,
        [((3, 71), "f4"), ((5,), "i4"), ((5, 71), "f4")],
    ),
    (
        Choice.PRIVATIZE_SCATTERS,
        "Privatized",
        scatter,
        add_at,
        [((9,), "i4"), ((3,), "i4"), ((3,), "i4")],
    ),
    (
        Choice.STAGE_UPDATES,
        "Staged",
        scatter,
        add_at,
        [((1,), "f4"), ((513,), "i4"), ((513,), "f4")],
    ),
    (
        Choice.SELECT_TOP_K,
        "Selection",
        lambda x: lax.top_k(x, 3)[0],
        lambda x: -np.sort(-x)[:, :3],
        [((2, 65), "i4")],
    ),
    (Choice.SORT_ACROSS_ROWS, "AcrossRows", jnp.sort, np.sort, [((1, 99), "i4")]),
    *(
        (Choice.SHARE_SORTED_ROWS, "SharedRows", jnp.sort, np.sort, [x])
        for x in (((301,), "f4"), ((3, 2), "i4"))
    ),
    (Choice.PREFETCH_ROWS, "Prefetch", centred, centred, [((131, 99), "f4")]),
]


@pytest.mark.parametrize(("choice", "sign", "function", "oracle", "specs"), CASES)
def test_forced(choice, sign, function, oracle, specs):
    rng = np.random.default_rng(0)
    arguments = [traced.small_integers(rng, *spec) for spec in specs]
    target = replace(SMALL_CACHES, forced=frozenset({choice}))
    with mock.patch.object(record, "write", wraps=record.write) as write:
        got = traced.run(function, *arguments, threads=2, target=target)
    assert any(sign.lower() in repr(call.args[1]).lower() for call in write.call_args_list)
    np.testing.assert_array_equal(got, oracle(*arguments))
