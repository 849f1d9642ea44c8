"""Random ops whose regions are formulas or monoids of several ops."""

import math
from functools import partial

import numpy as np

from fuzz import control, elementwise, indexing, movement, reductions, sorting
from fuzz.arithmetic import comparison
from fuzz.formulas import formula
from fuzz.monoids import monoid
from fuzz.values import BOOL, COMPLEX, F32, I32, INTEGERS, Value, is_float, moved, rearranged
from hloom.transforms.normalize.decompositions.select_and_scatter import MAX_UNROLLED

# A region with a loop in it runs one element at a time.
_MAX_LOOPED = 2000
# These bound the oracle's time.
_MAX_WINDOW_ELEMENTS = 1_000_000
_MAX_UPDATES_IN_TURN = 40
_I64 = np.dtype("i8")


def _each(function, values):
    return list(map(moved(function), values))


def _spread(values, shape):
    """A body's result is a scalar if it depends on no argument."""
    return _each(lambda a: np.broadcast_to(a, shape), values)


def _companions(b, x):
    return [x, *(b.like(x.shape, b.choose(b.dtypes)) for _ in range(b.choose([0, 0, 1, 2])))]


def _scalars(b, tensors):
    return [b.scalar(x.dtype) for x in tensors]


def map_(b, x):
    operands, dtype = _companions(b, x), b.choose([x.dtype, *b.dtypes])
    body = b.nested(
        _scalars(b, operands), lambda *xs: [formula(b, xs, dtype, x.size <= _MAX_LOOPED)]
    )

    def oracle(run, *values):
        return _spread(run(*values), x.shape)

    return b.op("map", operands, oracle, [body], dimensions=list(range(x.rank)))


def _folded(reducer, values):
    """Combines neighbours along the last dimension until one is left."""
    while (count := values[0].shape[-1]) != 1:
        if count % 2 or not count:
            values = list(map(_extended, values, reducer.identities))
        if count:
            halves = (_each(lambda a, n=n: a[..., n::2], values) for n in range(2))
            values = reducer.combine(*halves)
    return _each(lambda a: a[..., 0], values)


def _extended(value, identity):
    column = Value(np.broadcast_to(identity, (*value.shape[:-1], 1)))
    return rearranged(lambda *a: np.concatenate(a, -1), value, column)


def _reduction(b, name, x, work, oracle, **attributes):
    """`oracle` takes the reducer, the values of the inputs and those of the inits."""
    # Floats have few monoids that are exact.
    if x.is_exact and x.dtype not in INTEGERS and b.chance(0.7):
        x = b.convert(x, b.choose(INTEGERS))
    reducer = monoid(b, x.dtype, work <= _MAX_LOOPED)
    inputs = [x, *(b.like(x.shape, a.dtype) for a in reducer.identities[1:])]
    operands, count = [*inputs, *map(b.source, reducer.identities)], len(inputs)

    def evaluate(*values):
        return oracle(reducer, values[:count], values[count:])

    return b.ops(name, operands, evaluate, region=reducer.block.region(), **attributes)


def reduce(b, x):
    dims = reductions.dimensions(b, x)
    kept = [d for d in range(x.rank) if d not in dims]
    shape = [*(x.shape[d] for d in kept), math.prod(x.shape[d] for d in dims)]

    def oracle(reducer, values, _):
        return _folded(reducer, _each(lambda a: a.transpose(kept + dims).reshape(shape), values))

    return _reduction(b, "reduce", x, x.size, oracle, dimensions=b.shuffled(dims))


def reduce_window(b, x):
    if not x.rank or not x.size:
        return movement.broadcast(b, x)
    window = reductions.sliding_window(b, x)
    if x.size * (size := math.prod(window.sizes)) > _MAX_WINDOW_ELEMENTS:
        return reduce(b, x)

    def rows(a, init):
        view = window.view(a, init)
        return view.reshape(*view.shape[: x.rank], size)

    def oracle(reducer, values, inits):
        return _folded(reducer, list(map(moved(rows), values, inits)))

    return _reduction(b, "reduce_window", x, x.size * size, oracle, **window.attributes)


def cumulative(b, x):
    if not x.rank or not x.size:
        return movement.broadcast(b, x)
    d, is_reversed = b.between(0, x.rank - 1), b.chance(0.3)
    window, zeros = reductions.running_window(x, d, is_reversed), [0] * x.rank

    def shifted(distance, a, init):
        low = [distance * (axis == d) for axis in range(x.rank)]
        return movement.padded_array(a, init, low, [-n for n in low], zeros)

    def oracle(reducer, values, inits):
        step = -1 if is_reversed else 1
        for level in range((x.shape[d] - 1).bit_length()):
            before = list(map(moved(partial(shifted, step << level)), values, inits))
            values = reducer.combine(*[before, values][::step])
        return list(values)

    return _reduction(b, "reduce_window", x, x.size, oracle, **window.attributes)


def scan(b, x):
    """`chlo.scan` runs in order, so its body may be anything."""
    dims = [d for d, n in enumerate(x.shape) if 0 < n <= 17]
    if not dims:
        return map_(b, x)
    d, step = b.choose(dims), b.choose([1, -1])
    init = b.like([n for axis, n in enumerate(x.shape) if axis != d], x.dtype)

    def build(row, carry):
        carry = b.apply("add", row, elementwise.binary(b, carry))
        return [elementwise.unary(b, carry), carry]

    def oracle(run, value, carry):
        rows = []
        for n in range(x.shape[d])[::step]:
            row, carry = run(rearranged(partial(np.take, indices=n, axis=d), value), carry)
            rows.append(row)
        return [rearranged(lambda *a: np.stack(a, d), *rows[::step]), carry]

    sizes = dict.fromkeys(["operandSegmentSizes", "resultSegmentSizes"], "array<i32: 1, 1>")
    body, is_reverse = b.closed([init, init], build), str(step < 0).lower()
    return b.ops(
        "chlo.scan", [x, init], oracle, [body], dimension=d, is_reverse=is_reverse, **sizes
    )


def _updated_in_turn(combine, values, flat, updates):
    """`values` after each of `updates` is combined with the element at its position in `flat`."""
    shape, values, pending = values[0].shape, _each(np.ravel, values), np.arange(len(flat))

    def put(a, new):
        a = a.copy()
        a[at] = new
        return a

    for _ in range(_MAX_UPDATES_IN_TURN):
        if not len(pending):
            break
        at, first = np.unique(flat[pending], return_index=True)
        olds = _each(partial(np.take, indices=at), values)
        news = combine(olds, _each(partial(np.take, indices=pending[first]), updates))
        values, pending = list(map(moved(put), values, news)), np.delete(pending, first)
    is_crowded = np.isin(np.arange(math.prod(shape)), flat[pending])
    return _each(lambda a: a.reshape(shape), [x.unknown_where(is_crowded) for x in values])


def scatter(b, x):
    """hloom applies updates in order, so the body may be anything."""
    if not x.rank or not x.size:
        return movement.broadcast(b, x)
    inputs, windows = _companions(b, x)[:2], indexing.random_windows(b, x)
    updates, count = [b.like(windows.shape, y.dtype) for y in inputs], len(inputs)
    may_loop = updates[0].size <= _MAX_LOOPED
    body = b.nested(
        _scalars(b, inputs * 2), lambda *xs: [formula(b, xs, y.dtype, may_loop) for y in inputs]
    )

    def oracle(run, *values):
        flat, applied = windows.destinations(values[count].array)
        news = _each(applied, values[count + 1 :])
        results = _updated_in_turn(lambda old, new: run(*old, *new), values[:count], flat, news)
        return [y.unknown_where(values[count].error is not None) for y in results]

    operands, numbers = [*inputs, windows.indices, *updates], windows.scatter_numbers
    return b.ops("scatter", operands, oracle, [body], scatter_dimension_numbers=numbers)


class _Key:
    """A comparator that applies one formula to both sides, and so is a consistent order."""

    def __init__(self, b, tensors, direction, is_short=False):
        dtype = b.choose([I32, F32, I32 if tensors[0].dtype in COMPLEX else tensors[0].dtype])
        self.total = is_float(dtype) and b.chance(0.3)

        def key(*xs):
            return [b.convert(xs[0], dtype) if is_short else formula(b, xs, dtype)]

        self._block = b.closed(_scalars(b, tensors), key)

        def compare(*xs):
            sides = [self._copy(b, self._block, xs[n::2], {})[0] for n in range(2)]
            if dtype == I32 and b.chance(0.7):
                # hloom finds no keys in this form, and has to call the comparator.
                difference = b.apply("subtract", *(b.convert(y, _I64) for y in sides))
                sides = [difference, b.full((), 0, _I64)]

            def answer(*_):
                return [b.compare(direction, *sides, self.total)]

            if tensors[0].size <= _MAX_LOOPED and b.chance(0.15):
                return control.counted(b, [b.full((), 0, BOOL)], 1, answer)
            return answer()

        pairs = [x for x in tensors for _ in range(2)]
        self.region = b.closed(_scalars(b, pairs), compare).region()

    def _copy(self, b, block, arguments, copies):
        copies.update(zip(block.arguments, arguments, strict=True))
        for op in block.ops:
            blocks = [b.nested([], partial(self._copy, b, x, [], copies)) for x in op.blocks]
            made = b.ops(op.name, map(copies.get, op.operands), op.oracle, blocks, **op.attributes)
            copies.update(zip(op.results, made, strict=True))
        return [copies[x] for x in block.results]

    def of(self, values):
        return _spread(self._block.runner({})(*values), values[0].shape)[0]


def sort(b, x):
    if not x.rank or not x.is_exact:
        return map_(b, x)
    operands, d, direction = _companions(b, x), b.between(0, x.rank - 1), b.choose(["LT", "GT"])
    key = _Key(b, operands, direction)

    def oracle(*values):
        return sorting.ordered(values, [key.of(values)], d, direction, key.total)

    return b.ops("sort", operands, oracle, region=key.region, dimension=d, is_stable="true")


def _selected(window, key, keeps):
    """The flat position that each window selects, or -1, and whether that is in doubt."""
    places = window.view(np.arange(key.array.size).reshape(key.shape), -1)
    best, doubt = -np.ones(places.shape[: len(key.shape)], int), False
    for offset in np.ndindex(*window.sizes):
        at = places[(..., *offset)]
        kept = keeps(*(rearranged(partial(np.take, indices=n), key) for n in (best, at)))
        # As in XLA, padding is never selected.
        best = np.where((at < 0) | (kept.array & (best >= 0)), best, at)
        doubt = doubt or kept.error is not None
    # With a NaN the choice depends on how the window is grouped.
    return best, doubt or np.isnan(key.wide).any()


def select_and_scatter(b, x):
    if not x.rank or not x.size or not x.is_exact:
        return movement.broadcast(b, x)
    window = reductions.sliding_window(
        b, x, may_dilate=False, usual=b.choose([(2, 2, 3), (5, 7, 29)])
    )
    if x.size * math.prod(window.sizes) > _MAX_WINDOW_ELEMENTS:
        return map_(b, x)
    direction = b.choose(["GE", "GE", "GT", "LE", "LT"])
    # The regions are compiled again for each element of a window that is unrolled.
    is_short = 4 < math.prod(window.sizes) <= MAX_UNROLLED
    key, name = _Key(b, [x], direction, is_short), b.choose(reductions.monoids(x.dtype))
    reducer = (
        monoid(b, x.dtype, may_loop=False, is_single=True)
        if b.chance(0.5) and not is_short
        else None
    )

    def oracle(operand, source, init):
        best, doubt = _selected(window, key.of([operand]), comparison(direction, key.total))
        flat, updates = best[best >= 0], _each(lambda a: a[best >= 0], [source])

        def fold(ufunc, a, u):
            result = np.array(a).ravel()
            ufunc.at(result, flat, u)
            return result.reshape(x.shape)

        start = _spread([init], x.shape)
        if reducer:
            (result,) = _updated_in_turn(reducer.combine, start, flat, updates)
        else:
            result = reductions.folded(name, fold, [*start, *updates], math.prod(window.sizes))
        return result.unknown_where(doubt)

    source = b.like(window.view(np.zeros(x.shape, bool), 0).shape[: x.rank], x.dtype)
    if reducer:
        init, combine = b.source(*reducer.identities), reducer.block.region()
    else:
        init = b.full((), reductions.identity(name, x.dtype), x.dtype)
        combine = reductions.region(name, x.dtype)
    attributes = {k: v for k, v in window.attributes.items() if not k.endswith("dilations")}
    regions = f"{key.region}, {combine}"
    return b.op("select_and_scatter", [x, source, init], oracle, region=regions, **attributes)
