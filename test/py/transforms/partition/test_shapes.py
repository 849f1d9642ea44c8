import math

import numpy as np
import pytest

from hloom.transforms.partition import balanced, shapes

TABLE = {
    **{n: (n,) for n in range(1, 6)},
    **dict.fromkeys([6, 7], (3, 2)),
    8: (4, 2),
    **dict.fromkeys([9, 10, 11], (3, 3)),
    **dict.fromkeys([12, 13, 14], (4, 3)),
    15: (5, 3),
}


@pytest.mark.parametrize(("target", "counts"), TABLE.items())
def test_the_assignments_of_5x3x2(target, counts):
    assert shapes.assign((5, 3, 2), target) == counts


@pytest.mark.parametrize("target", [15, 16, 29, 30, 1000])
def test_an_innermost_dimension_of_one_vector_stays_whole(target):
    counts = shapes.assign(shapes.in_vectors((5, 3, 2), 8), target)
    assert counts[:2] == (5, 3)
    assert math.prod(counts) == 15


def test_the_innermost_dimension_splits_when_the_outer_ones_are_too_few():
    assert shapes.assign(shapes.in_vectors((1000,), 8), 4) == (4,)
    assert shapes.assign(shapes.in_vectors((17,), 8), 4) == (3,)
    assert shapes.assign(shapes.in_vectors((2, 1000), 8), 8) == (2, 4)


@pytest.mark.parametrize("seed", range(40))
def test_boxes_cover_each_element_once_and_differ_by_at_most_one(seed):
    rng = np.random.default_rng(seed)
    shape = rng.choice([0, 1, 1, 2, 3, 5, 7, 8, 13], rng.integers(5)).tolist()
    for target in range(1, 40):
        counts = shapes.assign(shape, target)
        assert 1 <= math.prod(counts) <= target
        boxes = [shapes.box(shape, counts, number) for number in range(math.prod(counts))]
        visits = np.zeros(shape, int)
        for box in boxes:
            visits[tuple(slice(start, start + size) for start, size in box)] += 1
        assert (visits == 1).all()
        for d, ranges in enumerate(zip(*boxes, strict=True)):
            assert {size for _, size in ranges} <= {
                shape[d] // counts[d],
                -(-shape[d] // counts[d]),
            }


def test_balancing_takes_more_boxes_only_when_threads_would_idle():
    assert balanced((1024, 64), 2) == (2,)
    assert math.prod(balanced((3, 1000), 2)) % 2 == 0
