import itertools

import numpy as np
import pytest

from hloom.explain.layout import NODE_HEIGHT, NODE_WIDTH, lay_out


@pytest.mark.parametrize("count", [0, 1, 2, 17, 150])
def test_nothing_overlaps_and_edges_lead_down(count):
    rng = np.random.default_rng(count)
    producers = [sorted({*rng.integers(n, size=n % 4).tolist()}) if n else [] for n in range(count)]
    drawn = lay_out(producers)
    for x, y in drawn.centres:
        assert NODE_WIDTH / 2 <= x <= drawn.width - NODE_WIDTH / 2
        assert NODE_HEIGHT / 2 <= y <= drawn.height - NODE_HEIGHT / 2
    for (x, y), (u, v) in itertools.combinations(drawn.centres, 2):
        assert abs(x - u) > NODE_WIDTH or abs(y - v) > NODE_HEIGHT
    assert len(drawn.edges) == sum(map(len, producers))
    for source, target, bends in drawn.edges:
        path = [drawn.centres[source], *(bends or []), drawn.centres[target]]
        assert all(a[1] < b[1] for a, b in itertools.pairwise(path))
        for x, y in bends or []:
            assert all(y != v or abs(x - u) > NODE_WIDTH / 2 for u, v in drawn.centres)


def test_parallel_chains_are_straight_and_do_not_cross():
    x = [x for x, _ in lay_out([[], [], [1], [0], [2], [3]]).centres]
    assert x[0] == x[3] == x[5] != x[1] == x[2] == x[4]


def test_long_edges_take_no_room():
    drawn = lay_out([[], [0], *([0, n - 1] for n in range(2, 2000))])
    assert drawn.width < 4 * NODE_WIDTH
    assert sum(len(edge.bends or []) for edge in drawn.edges) < 100
