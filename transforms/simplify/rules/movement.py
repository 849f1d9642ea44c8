"""What the shape rules share: looking through data movement, and building it anew."""

import itertools
from collections.abc import Mapping, Sequence
from dataclasses import replace

from hloom.dialect import folding, graph, hlo, views
from hloom.dialect.bindings import Operation, Value
from hloom.dialect.graph import Shape
from hloom.dialect.views import Window

# Each user of a value may ask about its other users, which unbounded would take quadratic time.
_MAX_USES_SEARCHED = 32


def is_never_updated(value: Value) -> bool:
    """Whether `value` may be read later than it is. A read after an update would cost a copy."""
    return not any(
        use.owner.operation.name in ("stablehlo.dynamic_update_slice", "stablehlo.scatter")
        and use.operand_number < len(use.owner.results)
        for use in itertools.islice(value.uses, _MAX_USES_SEARCHED)
    )


def bypassable(value: Value, name: str) -> Operation | None:
    """The `stablehlo.<name>` that defines `value`, if a user may read its operand instead."""
    op = graph.producer(value, f"stablehlo.{name}")
    return op if op is not None and is_never_updated(op.operands[0]) else None


def is_same(first: Value, second: Value) -> bool:
    """Whether two values of one shape are known to have the same bits."""
    if first == second:
        return True
    a, b = folding.splat_element(first), folding.splat_element(second)
    return a is not None and b is not None and (a.dtype, a.tobytes()) == (b.dtype, b.tobytes())


def non_unit_dims(shape: Shape) -> list[int]:
    return [d for d, size in enumerate(shape) if size != 1]


def is_increasing(dimensions: Sequence[int]) -> bool:
    return list(dimensions) == sorted(dimensions)


def slice_ranges(op: Operation) -> list[range]:
    """The operand indices that a `slice` reads along each dimension."""
    names = ("start_indices", "limit_indices", "strides")
    return list(map(range, *(graph.integers(op, name) for name in names)))


def slice_at(x: Value, ranges: Sequence[range]) -> Value:
    """The slice of `x` at increasing indices, spelled one way so that equal slices merge."""
    starts = [r[0] if r else 0 for r in ranges]
    limits = [r[-1] + 1 if r else 0 for r in ranges]
    return hlo.slice_(x, starts, limits, [r.step if len(r) > 1 else 1 for r in ranges])


def pad_widths(op: Operation) -> list[tuple[int, int, int]]:
    """The low, high and interior padding of each dimension of a `pad`."""
    names = ("edge_padding_low", "edge_padding_high", "interior_padding")
    low, high, interior = (graph.integers(op, name) for name in names)
    return list(zip(low, high, interior, strict=True))


def broadcast_dimensions(rank: int, result_rank: int, placed: Mapping[int, int]) -> list[int]:
    """Extend `placed`, which omits only dimensions of size 1, keeping them in order if possible."""
    spare = list(views.other_dims(result_rank, tuple(placed.values())))
    dimensions: list[int] = []
    for d in range(rank):
        if d in placed:
            dimensions.append(placed[d])
        else:
            previous = dimensions[-1] if dimensions else -1
            dimensions.append(next((s for s in spare if s > previous), spare[0]))
            spare.remove(dimensions[-1])
    return dimensions


def transposed(op: Operation, permutation: Sequence[int]) -> Value:
    """One op for a `transpose` or a `broadcast_in_dim` and a transpose after it."""
    if op.name == "stablehlo.transpose":
        first = graph.integers(op, "permutation")
        return hlo.transpose(op.operands[0], [first[d] for d in permutation])
    moved, shape = views.inverse(permutation), [graph.shape(op.result)[d] for d in permutation]
    dimensions = [moved[d] for d in graph.integers(op, "broadcast_dimensions")]
    return hlo.broadcast_in_dim(op.operands[0], shape, dimensions)


def padded_window(window: Window, widths: Sequence[tuple[int, int, int]]) -> Window | None:
    """The window that also does the work of a pad before it, if there is one."""
    padding, dilations = [], []
    for (low, high, interior), edges, dilation in zip(
        widths, window.padding, window.base_dilations, strict=True
    ):
        # Summed with the padding of the window, a crop would bring back what it removed.
        if min(low, high) < 0 or ((low or high) and min(edges) < 0):
            return None
        padding.append((edges[0] + low * dilation, edges[1] + high * dilation))
        dilations.append(dilation * (interior + 1))
    return replace(window, padding=tuple(padding), base_dilations=tuple(dilations))
