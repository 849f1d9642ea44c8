"""Random dots and convolutions."""

import math

import numpy as np

from fuzz import movement, views
from fuzz.reductions import padding_attribute, windows
from fuzz.values import COMPLEX, F32, F64, FLOATS, I32, INTEGERS, is_float, moved, summed

# Bounds the oracle's time.
_MAX_PRODUCTS = 12_000_000


def _contraction(b, name, operands, function, terms, widen=True, **attributes):
    dtype = operands[0].dtype
    if widen and dtype.itemsize < 4 and b.chance(0.5):
        dtype = F32 if is_float(dtype) else I32 if dtype in INTEGERS else dtype
    accumulator = dtype if dtype in (F64, *COMPLEX) else F32

    def oracle(*values):
        return summed(function, values, dtype, terms, is_product=True, accumulator=accumulator)

    return b.op(name, operands, oracle, **attributes)


def dot(b, x, y, batching, contracting, widen=True):
    """`batching` and `contracting` each hold the dimensions of `x`, then those of `y`."""
    free = [
        [d for d in range(z.rank) if d not in (*batching[n], *contracting[n])]
        for n, z in enumerate((x, y))
    ]
    batch = [x.shape[d] for d in batching[0]]
    rows, columns = [x.shape[d] for d in free[0]], [y.shape[d] for d in free[1]]
    depth = math.prod(x.shape[d] for d in contracting[0])

    def function(lhs, rhs):
        lhs = lhs.transpose([*batching[0], *free[0], *contracting[0]])
        rhs = rhs.transpose([*batching[1], *contracting[1], *free[1]])
        lhs = lhs.reshape(*batch, math.prod(rows), depth)
        rhs = rhs.reshape(*batch, depth, math.prod(columns))
        return np.einsum("...ik,...kj->...ij", lhs, rhs).reshape([*batch, *rows, *columns])

    numbers = ", ".join(
        f"{side}_{kind}_dimensions = {dims[n]}"
        for kind, dims in (("batching", batching), ("contracting", contracting))
        for n, side in enumerate(("lhs", "rhs"))
    )
    attributes = {"dot_dimension_numbers": f"#stablehlo.dot<{numbers}>"}
    return _contraction(b, "dot_general", [x, y], function, depth, widen, **attributes)


def dot_general(b, x):
    dims = list(range(x.rank)) if b.chance(0.5) else b.shuffled(range(x.rank))
    depth = min(x.rank, b.choose([0, 1, 1, 1, 1, 1, 1, 1, 2]))
    contracting = dims[x.rank - depth :]
    batching = dims[: min(x.rank - depth, b.choose([0, 0, 0, 1, 1, 2]))]
    shape = [x.shape[d] for d in batching + contracting]
    kept = math.prod(n for d, n in enumerate(x.shape) if d not in contracting)
    room = min(2 * b.elements // max(1, kept, math.prod(shape)), _MAX_PRODUCTS // max(1, x.size))
    for _ in range(b.choose([0, 1, 1, 1, 1, 1, 2])):
        shape.append(max(b.extent(room), b.extent(room)))
        room //= shape[-1]
    order = list(range(len(shape))) if b.chance(0.5) else b.shuffled(range(len(shape)))
    shape = [shape[d] for d in order]
    y = b.like(shape, x.dtype) if b.chance(0.3) else views.operand(b, shape, x.dtype)
    places = [order.index(n) for n in range(len(batching) + depth)]
    sides = [(x, batching, contracting), (y, places[: len(batching)], places[len(batching) :])]
    operands, batching, contracting = zip(*sides[:: b.choose([1, 1, -1])], strict=True)
    return dot(b, *operands, batching, contracting)


def matmul(b, x):
    """A product of new matrices that are large in all three dimensions."""
    side = 2 * math.isqrt(b.elements)
    shape = [max(b.extent(side), b.extent(side)) for _ in range(2)]
    return dot_general(b, views.operand(b, [b.extent(4)] * b.chance(0.3) + shape, x.dtype))


def _unpacked(b, shape, d, dtype):
    """Codes of 8 bits, or of 4 that share bytes with their neighbours or across a run along `d`."""
    if shape[d] % 2 or b.chance(0.4):
        return b.convert(views.operand(b, shape, np.dtype(b.choose(["i1", "u1"]))), dtype)
    run = b.choose([n for n in (1, 4, 8, 16, 16, 64, shape[d] // 2) if shape[d] // 2 % n == 0])
    q = b.fresh([*shape[:d], shape[d] // 2 // run, run, *shape[d + 1 :]], np.dtype("u1"))
    steps = ("and", 15), ("shift_right_logical", 4)
    halves = [b.apply(name, q, b.full(q.shape, n, q.dtype)) for name, n in steps]
    codes = b.op("concatenate", halves, moved(lambda *a: np.concatenate(a, d + 1)), dimension=d + 1)
    return b.reshape(b.convert(codes, dtype), shape)


def _for_groups(b, shape, d, dtype):
    """A value for each group along `d`."""
    group = b.choose([n for n in (2, 16, 32, 32, 128, shape[d]) if shape[d] % n == 0])
    counts = [*shape[:d], shape[d] // group, *shape[d + 1 :]]
    x = b.convert(b.fresh(counts, b.choose(FLOATS[:3]) if is_float(dtype) else dtype), dtype)
    spread = [*counts[: d + 1], group, *counts[d + 1 :]]
    return b.reshape(b.broadcast(x, spread, [n for n in range(3) if n != d + 1]), shape)


def narrow_product(b, x):
    """A few rows, or many, times weights that are dequantised."""
    dtype = x.dtype if x.dtype in FLOATS else b.choose([F32, I32])
    depth, columns = b.choose([2, 32, 32]) * b.between(3, 12), b.choose([b.between(1, 70), 300])
    d = b.between(0, 1)
    shape = [columns, depth][:: 1 if d else -1]
    weights = _unpacked(b, shape, d, dtype)
    for name in b.subset(["subtract", "multiply"], 0.6 if is_float(dtype) else 0.1):
        weights = b.apply(name, weights, _for_groups(b, shape, d, dtype))
    rows = [b.choose([1, 1, 2, 3, 4, 7, 13, 40]), depth]
    x = views.operand(b, rows, dtype) if is_float(dtype) else _unpacked(b, rows, 1, dtype)
    return dot(b, x, weights, ([], []), ([1], [d]))


def mixed_product(b, x):
    """Floats times weights that are only converted, which a microkernel can do in registers."""
    stored = b.choose([*FLOATS[:2], np.dtype("i1"), np.dtype("u1")])
    depth, columns = 8 + b.extent(130), 15 + b.extent(130)
    x = views.operand(b, [b.choose([1, 2, 3, 4, 7, 13, 40]), depth], F32)
    return dot(b, x, b.convert(b.fresh([depth, columns], stored), F32), ([], []), ([1], [0]))


def _image(b, dtype):
    rank = b.choose([1, 2, 2, 2, 3])
    shape = [b.choose([1, 1, 2, 3, 4]), b.choose([1, 2, 3, 4, 8, 8, 9, 16, 17, 32])]
    side = 3 + (b.elements / math.prod(shape)) ** (1 / rank)
    shape += [max(b.extent(side), b.extent(side)) for _ in range(rank)]
    is_planar = b.chance(0.55)
    return views.operand(
        b, shape if is_planar else [shape[0], *shape[2:], shape[1]], dtype
    ), is_planar


def _layout(order, letters):
    labels = [*letters, *range(len(order) - 2)]
    return f"[{', '.join(str(labels[order.index(d)]) for d in range(len(order)))}]"


def convolution(b, x):
    """Each `order` lists the batch or output feature, the feature, then the spatial dimensions."""
    if x.rank >= 3 and x.size and b.chance(0.8):
        is_planar = b.chance(0.7 if x.shape[1] <= 64 else 0.1)
    else:
        x, is_planar = _image(b, x.dtype)
    rank, dims = x.rank - 2, list(range(x.rank))
    order = result_order = dims if is_planar else [0, rank + 1, *dims[1:-1]]
    kernel_order = dims if is_planar else [rank + 1, rank, *dims[:rank]]
    if b.chance(0.15):
        order, kernel_order, result_order = (b.shuffled(dims) for _ in range(3))
    batch, features, *spatial = (x.shape[d] for d in order)
    groups = batch_groups = 1
    if b.chance(0.25):
        groups = b.choose([features, *(n for n in (2, 3, 4) if features % n == 0)])
    elif b.chance(0.08):
        batch_groups = b.choose([n for n in (1, 2, 3, 4) if batch % n == 0])
    is_transposed = b.chance(0.22)
    bases = [b.choose([1, 2, 2, 3]) if is_transposed else 1 for _ in spatial]
    strides = [b.choose([1] * (12 if is_transposed else 3) + [2, 2, 3]) for _ in spatial]
    dilations = [b.choose([1] * 10 + [2, 3]) for _ in spatial]
    low, high = b.edges(spatial, [0, 0, 0, 1, 1, 1, 1, 2, 3, 6, -1, -3])
    spans = [(spatial[d] - 1) * bases[d] + low[d] + high[d] for d in range(rank)]
    taps = [
        min(b.choose([1, 2, 3, 3, 3, 4, 5][: 7 if rank < 3 else 4]), span // step + 1)
        for span, step in zip(spans, dilations, strict=True)
    ]
    counts = [(spans[d] - (taps[d] - 1) * dilations[d]) // strides[d] + 1 for d in range(rank)]
    depth, pixels = features // groups * math.prod(taps), batch * math.prod(counts)
    if pixels * depth * groups > _MAX_PRODUCTS // 4:
        return movement.slice_(b, x)
    room = min(70, _MAX_PRODUCTS // (pixels * depth), max(16, 4 * b.elements // pixels))
    every = groups * batch_groups
    outputs = every * max(b.extent(room // every), b.extent(room // every))
    shape = [outputs, features // groups, *taps]
    kernel = views.operand(b, [shape[kernel_order.index(d)] for d in dims], x.dtype)
    reversal = [b.chance(0.05) for _ in spatial]

    def function(lhs, rhs):
        interior = [0, 0, *(n - 1 for n in bases)]
        lhs = movement.padded_array(lhs.transpose(order), 0, [0, 0, *low], [0, 0, *high], interior)
        view = windows(lhs, [1, 1, *taps], [1, 1, *strides], [1, 1, *dilations])
        view = np.moveaxis(view, 1, rank + 1).reshape(batch_groups, -1, groups, depth)
        rhs = np.flip(rhs.transpose(kernel_order), [2 + d for d in range(rank) if reversal[d]])
        result = np.einsum("bpgk,bgok->pbgo", view, rhs.reshape(batch_groups, groups, -1, depth))
        result = np.moveaxis(result.reshape(-1, *counts, outputs), -1, 1)
        return result.transpose(np.argsort(result_order))

    layouts = _layout(order, "bf"), _layout(kernel_order, "oi"), _layout(result_order, "bf")
    attributes = {
        "dimension_numbers": "#stablehlo.conv<{}x{}->{}>".format(*layouts),
        "window_strides": strides,
        "padding": padding_attribute(low, high),
        "lhs_dilation": bases,
        "rhs_dilation": dilations,
        "window_reversal": f"array<i1: {', '.join(str(flag).lower() for flag in reversal)}>",
        "feature_group_count": groups,
        "batch_group_count": batch_groups,
    }
    return _contraction(b, "convolution", [x, kernel], function, depth, **attributes)
