import numpy as np
import pytest
from oracles.gather import Gather, random_gather

import hloom

both_ways = pytest.mark.parametrize("disable", [[], ["hloom-fuse"]], ids=["fused", "expanded"])


def run(case, disable):
    return hloom.compile(case.module(), disable=disable)(case.operand, case.indices)


def rows(operand, indices, sizes):
    return Gather(operand, indices, sizes, 1, [1], [0], [0], [], [])


@both_ways
@pytest.mark.parametrize(
    "seed", [*range(24), *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(24, 300))]
)
def test_random_gathers(seed, disable):
    case = random_gather(seed)
    np.testing.assert_array_equal(run(case, disable), case.expected(), strict=True)


@both_ways
def test_ui64_starts_above_the_signed_range_clamp_to_the_end(disable):
    operand = np.arange(12, dtype=np.float32).reshape(4, 3)
    case = rows(operand, np.array([2**63, 2**64 - 1, 1], np.uint64), [1, 3])
    np.testing.assert_array_equal(run(case, disable), operand[[3, 3, 1]])


@both_ways
def test_a_batch_may_outgrow_the_index_type(disable):
    operand = np.arange(900, dtype=np.int32).reshape(300, 3)
    indices = (np.arange(300) % 3).astype(np.int8)
    case = Gather(operand, indices, [1, 1], 1, [], [1], [1], [0], [0])
    np.testing.assert_array_equal(run(case, disable), operand[np.arange(300), indices])


@both_ways
def test_an_empty_operand_gives_zeros(disable):
    case = rows(np.zeros((0, 3), np.float32), np.array([0, 5], np.int32), [0, 3])
    np.testing.assert_array_equal(run(case, disable), np.zeros((2, 3), np.float32), strict=True)


@both_ways
def test_a_collapsed_slice_of_size_zero_reads_its_start(disable):
    operand = np.arange(12, dtype=np.float32).reshape(4, 3)
    case = rows(operand, np.array([3, 1], np.int32), [0, 3])
    np.testing.assert_array_equal(run(case, disable), case.expected())
