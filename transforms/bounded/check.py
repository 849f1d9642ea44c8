"""Which ops mean the same on labels as on true sizes. See `dialect/extents.py`."""

from collections.abc import Callable, Iterable, Sequence

from hloom.dialect import constants, graph, traits, views
from hloom.dialect.bindings import Operation, Value
from hloom.dialect.extents import OPS, Extents, unbounded
from hloom.transforms import scans

_ALWAYS = (
    traits.ELEMENTWISE
    | traits.CONTROL_FLOW
    | OPS
    | {"func.func", "func.return", traits.BARRIER}
    | {f"stablehlo.{x}" for x in ["broadcast_in_dim", "dot_general", "iota", "return", "transpose"]}
)
_NOT_ELEMENTWISE = ("chlo.ragged_dot", "chlo.scan", "chlo.top_k")


def require_sound(ops: Iterable[Operation], extents: Extents) -> None:
    for op in ops:
        if not is_sound(op, extents):
            name = views.callee_name(op)
            raise unbounded(op, f"{f'@{name} ' if name else ''}needs the true size of a dimension")


def is_sound(op: Operation, extents: Extents) -> bool:
    name = op.name
    if name in _ALWAYS or not extents.touches(op):
        return True
    if name.startswith("chlo."):
        return name not in _NOT_ELEMENTWISE
    return name in _TESTS and _TESTS[name](op, extents) and _has_scalar_regions(op)


def is_sound_rewrite(root: Operation, ops: Sequence[Operation], extents: Extents) -> bool:
    """Whether `ops` may replace `root`. A sum over a label must not become a product with it."""
    inside = [inner for op in ops for inner in (graph.walk(op) if len(op.regions) else [op])]
    summed = {size for op in inside for size in _summed(op)}
    lost = (size for size in _summed(root) if size not in summed)
    return all(is_sound(op, extents) for op in inside) and not any(map(extents.varies, lost))


def _summed(op: Operation) -> list[int]:
    if op.name == "stablehlo.reduce":
        dims = graph.integers(op, "dimensions")
    elif op.name == "stablehlo.dot_general":
        dims = views.DotDims.of(op).lhs_contracting_dimensions
    elif op.name == "stablehlo.convolution":
        dims = (views.ConvDims.of(op).input_feature_dimension,)
    else:
        return []
    return [graph.shape(op.operands[0])[d] for d in dims]


def varies(extents: Extents, x: Value, d: int, *sizes: int) -> bool:
    return any(map(extents.varies, [graph.shape(x)[d], *sizes]))


def keeps_groups(extents: Extents, source: Sequence[int], target: Sequence[int]) -> bool:
    """Whether a reshape leaves each label outermost among the same elements."""

    def groups(shape: Sequence[int]) -> list[int]:
        found = [1]
        for size in shape:
            found += [1] * extents.varies(size)
            found[-1] *= size
        return found

    def labelled(shape: Sequence[int]) -> list[int | None]:
        return [extents.find(size) for size in shape if extents.varies(size)]

    return groups(source) == groups(target) and labelled(source) == labelled(target)


def _has_scalar_regions(op: Operation) -> bool:
    """Any other region is run by a loop that counts to the static size."""
    inside = (inner for block in graph.blocks(op) for inner in graph.operations(block)[:-1])
    return all(
        (traits.is_elementwise(x) or x.name == "stablehlo.constant") and not graph.rank(x.result)
        for x in inside
    )


def _untouched(op: Operation, extents: Extents, touched: Callable[[int], object]) -> bool:
    """Whether the dimensions that `op` changes are static, in all its operands and its result."""
    values = [x for x in (*op.operands, op.result) if graph.rank(x)]
    dims = (d for d in range(graph.rank(op.result)) if touched(d))
    return not any(varies(extents, x, d) for d in dims for x in values)


def _slice(op: Operation, extents: Extents) -> bool:
    before, after = graph.shape(op.operands[0]), graph.shape(op.result)
    return _untouched(op, extents, lambda d: before[d] != after[d])


def _pad(op: Operation, extents: Extents) -> bool:
    names = ("edge_padding_low", "edge_padding_high", "interior_padding")
    widths = list(zip(*(graph.integers(op, name) for name in names), strict=True))
    return _untouched(op, extents, lambda d: any(widths[d]))


def _windows(x: Value, sizes: Sequence[int], extents: Extents) -> bool:
    """A window is a whole dimension, or is static. Its start is already within the true size."""
    pairs = zip(graph.shape(x), sizes, strict=True)
    return all(size == whole or not extents.varies(size) for whole, size in pairs)


def _gather(op: Operation, extents: Extents) -> bool:
    x, indices = op.operands
    components = graph.shape(indices)[views.GatherDims.of(op).index_vector_dim :][:1]
    is_static = not any(map(extents.varies, components))
    return is_static and _windows(x, graph.integers(op, "slice_sizes"), extents)


def _scatter(op: Operation, extents: Extents) -> bool:
    dims, x, count = views.ScatterDims.of(op), op.results[0], len(op.results)
    sizes = dims.window_shape(graph.rank(x), graph.shape(op.operands[-1]))
    components = graph.shape(op.operands[count])[dims.index_vector_dim :][:1]
    return not any(map(extents.varies, components)) and _windows(x, sizes, extents)


def _slides(
    window: views.Window, before: Sequence[int], after: Sequence[int], extents: Extents
) -> bool:
    """Along a label, static windows run over an operand that is just as long as they reach."""
    for d, (size, count) in enumerate(zip(before, after, strict=True)):
        span = views.dilated(window.dimensions[d], window.window_dilations[d])
        is_exact = (
            extents.varies(size)
            and extents.varies(count)
            and (window.padding[d], window.base_dilations[d]) == ((0, 0), 1)
            and (count - 1) * window.strides[d] + span == size
        )
        is_static = not (extents.varies(size) or extents.varies(count))
        if extents.varies(window.dimensions[d]) or not (is_static or is_exact):
            return False
    return True


def _reduce_window(op: Operation, extents: Extents) -> bool:
    shapes = graph.shape(op.operands[0]), graph.shape(op.results[0])
    return scans.is_scan(op) or _slides(views.Window.of(op), *shapes, extents)


def _convolution(op: Operation, extents: Extents) -> bool:
    dims, (lhs, rhs) = views.ConvDims.of(op), op.operands
    before = [graph.shape(lhs)[d] for d in dims.input_spatial_dimensions]
    after = [graph.shape(op.result)[d] for d in dims.output_spatial_dimensions]
    grouped = [
        dims.input_batch_dimension if name == "batch_group_count" else dims.input_feature_dimension
        for name in ("batch_group_count", "feature_group_count")
        if graph.integer(op, name) > 1
    ]
    return (
        not varies(extents, rhs, dims.kernel_output_feature_dimension)
        and not any(varies(extents, lhs, d) for d in grouped)
        and _slides(views.Window.of(op), before, after, extents)
    )


def _composite(op: Operation, extents: Extents) -> bool:
    if views.composite_name(op) == traits.ATTENTION:
        return not any(varies(extents, x, -1) for x in list(op.operands)[:3])
    return traits.is_elementwise(op)


_TESTS: dict[str, Callable[[Operation, Extents], bool]] = {
    "stablehlo.composite": _composite,
    "stablehlo.concatenate": lambda op, extents: _untouched(
        op, extents, lambda d: d == graph.integer(op, "dimension")
    ),
    "stablehlo.constant": lambda op, _: constants.is_splat(op),
    "stablehlo.convolution": _convolution,
    "stablehlo.dynamic_slice": lambda op, extents: _windows(
        op.operands[0], graph.shape(op.result), extents
    ),
    "stablehlo.dynamic_update_slice": lambda op, extents: _windows(
        op.operands[0], graph.shape(op.operands[1]), extents
    ),
    "stablehlo.gather": _gather,
    "stablehlo.pad": _pad,
    "stablehlo.reduce": lambda op, _: True,
    "stablehlo.reduce_window": _reduce_window,
    "stablehlo.reshape": lambda op, extents: keeps_groups(
        extents, graph.shape(op.operands[0]), graph.shape(op.result)
    ),
    "stablehlo.reverse": lambda op, extents: _untouched(
        op, extents, graph.integers(op, "dimensions").__contains__
    ),
    "stablehlo.scatter": _scatter,
    "stablehlo.slice": _slice,
}
