"""Random selects and sums of a buffer and updates of it, in a loop."""

from fuzz import control, indexing, movement
from fuzz.values import BOOL, F8, I32


def _updated(b, x, places):
    """A small update, often at a place that another has had."""
    if not places or b.chance(0.5):
        sizes = [b.choose([1, 1, 2]), *(b.choose([n, n, 1]) for n in x.shape[1:])]
        limits = [min(3, n - size + 1) for n, size in zip(x.shape, sizes, strict=True)]
        starts = [b.indices((), limit, I32) for limit in limits]
        places.append((sizes, starts) if b.chance(0.5) else _rows(b, x))
    place = b.choose(places)
    if isinstance(place, indexing.Windows):
        return indexing.scattered(b, x, place)
    sizes, starts = place
    if b.chance(0.2):
        b.visible.append(movement.sliced(b, x, starts, sizes))
    return movement.updated(b, x, b.like(sizes, x.dtype), starts)


def _rows(b, x):
    """Up to three rows, or an element of each column."""
    if x.rank == 2 and b.chance(0.4):
        indices = b.indices((x.shape[1], 1), 3)
        return indexing.Windows(x.shape, indices, [1, 1], 1, [], [0], [1], [0], [0])
    indices, offsets = b.indices((b.between(1, 3), 1), 3), list(range(1, x.rank))
    return indexing.Windows(x.shape, indices, [1, *x.shape[1:]], 1, offsets, [0], [], [], [0])


def _patched(b, x, places, depth, is_root=False):
    """A tensor that equals `x` but in a few windows."""

    def inner(source):
        return _patched(b, source, places, depth - 1)

    def mask():
        return b.like(b.choose([(), x.shape]), BOOL)

    if not depth or (not is_root and b.chance(0.15)):
        return x
    zeros = b.full(x.shape, b.choose([0, 0, -0.0]), x.dtype)
    sums = ["or", "xor"] if x.dtype == BOOL else ["add", "add", "subtract"]
    if b.chance(0.2) and x.dtype != BOOL:
        zeros = b.apply("negate", inner(zeros))
    kinds = ["select", "select", "sum", "sum", "split"]
    match b.choose(kinds if is_root else ["update"] * (8 if depth == 1 else 4) + kinds):
        case "update":
            return _updated(b, inner(x), places)
        case "select":
            return b.apply("select", mask(), inner(x), inner(x))
        case "sum":
            return b.apply(b.choose(sums), inner(x), inner(zeros))
    chosen = mask()
    parts = (inner(b.apply("select", chosen, *pair)) for pair in ((x, zeros), (zeros, x)))
    return b.apply(sums[0], *parts)


def conditional_updates(b, x):
    shape = [b.choose([513, 1000, 2049]), *[b.choose([2, 3, 8])] * b.chance(0.7)]
    dtype = I32 if x.dtype in F8 else x.dtype
    number = b.choose([0, -0.0, 1])
    start = b.full(shape, number, dtype) if b.chance(0.5) else b.fresh(shape, dtype)
    if b.chance(0.2):
        return _patched(b, start, [], 3, is_root=True)
    trips, depth = b.choose([0, 1, 9, 9, 10, 12]), b.between(2, 4)
    return control.counted(b, [start], trips, lambda _, x: [_patched(b, x, [], depth, True)])
