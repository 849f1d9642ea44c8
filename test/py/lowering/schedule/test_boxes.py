import math

import numpy as np
import pytest

from hloom.lowering.schedule.boxes import assign, balanced, shared_out
from hloom.lowering.vectorize import nest
from hloom.lowering.vectorize.nest import Axis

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
    assert assign((5, 3, 2), target) == counts


def test_a_tile_stays_whole():
    assert shared_out([Axis([0], [17], tile=8)], 4)[0].parts == 3
    assert [axis.parts for axis in shared_out([Axis([0], [2]), Axis([1], [999], 8)], 8)] == [2, 4]


@pytest.mark.parametrize("seed", range(20))
def test_boxes_cover_each_element_once_and_differ_by_at_most_one(seed):
    rng = np.random.default_rng(seed)
    shape = rng.choice([1, 1, 2, 3, 5, 7, 8, 13], rng.integers(5)).tolist()
    for threads in range(1, 20):
        axes = shared_out([Axis([d], [size]) for d, size in enumerate(shape)], threads)
        visits = np.zeros(shape, int)
        for task in range(nest.tasks(axes)):
            box = [axis.share or (0, axis.size) for axis in nest.of_task(axes, task)]
            visits[tuple(slice(*ends) for ends in box)] += 1
            for axis, (start, end) in zip(axes, box, strict=True):
                assert abs(end - start - axis.size / axis.parts) < 1
        assert (visits == 1).all()


def test_balancing_takes_more_boxes_only_when_threads_would_idle():
    assert balanced((1024, 64), 2) == (2,)
    assert math.prod(balanced((3, 1000), 2)) % 2 == 0
