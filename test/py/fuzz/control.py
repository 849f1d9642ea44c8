"""Random loops and branches. `grow(count)` adds ops of any kind to the current block."""

from fuzz import contractions, elementwise, movement, reductions
from fuzz.values import BOOL, I32

_MAX_TRIPS = 64


class EndlessLoopError(Exception):
    """Shrinking has cut a loop off from its counter."""


def _siblings(b, x):
    """Values of which several have one type, so that they can trade places."""
    others = [b.like(x.shape, x.dtype) for _ in range(b.choose([0, 0, 1, 2]))]
    return [x, *others, *(b.pick() for _ in range(b.between(0, 1)))]


def _successors(b, grow, values):
    start = len(b.visible)
    grow(b.between(0, 3))
    steps = [elementwise.binary, movement.dynamic_update_slice, movement.reverse]
    results = []
    for x in values:
        made = [y for y in b.visible[start:] if y.type == x.type]
        source = b.choose(
            made if made and b.chance(0.8) else [y for y in values if y.type == x.type]
        )
        if b.chance(0.6):
            source = b.choose([*steps, *steps, reductions.normalize])(b, source)
            b.visible.append(source)
        results.append(source)
    return results


def counted(b, carries, trips, step):
    first, stride = b.choose([(0, 1)] * 4 + [(1, 1), (-2, 3), (trips - 1, -1)])
    limit = (b.constant if b.chance(0.7) else b.argument)(I32.type(first + trips * stride)[...])
    inits = [b.full((), first, I32), *carries]

    def test(i, *_):
        return [b.compare("LT" if stride > 0 else "GT", i, limit)]

    def advance(i, *values):
        return [b.apply("add", i, b.full((), stride, I32)), *step(i, *values)]

    def oracle(condition, body, *values):
        for _ in range(_MAX_TRIPS):
            if not condition(*values)[0].array:
                return values
            values = body(*values)
        raise EndlessLoopError

    return b.ops("while", inits, oracle, [b.nested(inits, test), b.nested(inits, advance)])[1:]


def loop(b, x, grow):
    trips = b.choose([0, 1, 2, 3, 3, 4, 9 if b.elements < 50_000 else 2])
    return counted(b, _siblings(b, x), trips, lambda i, *values: _successors(b, grow, values))


def recurrence(b, x, grow):
    """A loop that reads a slice of its input on each trip, and writes one of its output."""
    if x.rank < 2 or not x.size or x.shape[0] > 17 or x.shape[-1] > 600:
        shape = [b.choose([2, 3, 9, 10, 13]), *[b.extent(9)] * b.chance(0.7), 7 + b.extent(40)]
        x = b.fresh(shape, x.dtype)
    count, *shape = x.shape
    width = b.extent(min(70, 4 * b.elements * shape[-1] // x.size))
    weights, is_left = b.fresh([shape[-1], width], x.dtype), b.chance(0.3)
    state = [width, *shape[:-1]] if is_left else [*shape[:-1], width]

    def step(i, carry, stacked):
        zero = b.full((), 0, I32)
        row = b.reshape(movement.sliced(b, x, [i, *[zero] * len(shape)], [1, *shape]), shape)
        sides = [(row, [len(shape) - 1]), (weights, [0])][:: -1 if is_left else 1]
        operands, contracting = zip(*sides, strict=True)
        product = contractions.dot(b, *operands, ([], []), contracting, widen=False)
        b.visible.append(b.apply("add", product, carry))
        (carry,) = _successors(b, grow, b.visible[-1:]) if b.chance(0.4) else b.visible[-1:]
        starts = [i, *[zero] * len(state)]
        return [carry, movement.updated(b, stacked, b.reshape(carry, [1, *state]), starts)]

    carries = [b.like(state, x.dtype), b.like([count, *state], x.dtype)]
    return counted(b, carries, count + b.choose([0, 0, 0, 1, -1]), step)


def branch(b, x, grow):
    is_if, values = b.chance(0.5), _siblings(b, x)
    count = 2 if is_if else b.between(1, 3)
    selector = b.like((), BOOL) if is_if else b.indices((), count, I32)
    blocks = [b.nested([], lambda: _successors(b, grow, values)) for _ in range(count)]

    def oracle(*arguments):
        *branches, index = arguments
        taken = int(not index.array) if is_if else int(index.array)
        results = branches[taken if 0 <= taken < count else -1]()
        return [result.unknown_where(index.error is not None) for result in results]

    return b.ops("if" if is_if else "case", [selector], oracle, blocks)
