"""What becomes of the ops that treat a dimension according to its size, when that size varies."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from hloom.dialect import graph, hlo, views
from hloom.dialect.bindings import Operation, Value, ir
from hloom.dialect.dtypes import I64
from hloom.dialect.extents import unbounded
from hloom.transforms.bounded.builder import Builder
from hloom.transforms.bounded.known import KnownSizes
from hloom.transforms.bounded.space import Dim, Size, apply, at_most
from hloom.transforms.normalize.shapes.dynamic_ops import difference, entry
from hloom.transforms.normalize.shapes.inference import convolution_shape


@dataclass(frozen=True)
class Site:
    """An op whose operands have labels, at the insertion point."""

    op: Operation
    build: Builder
    known: KnownSizes

    def sizes(self, operand: Value) -> list[Dim]:
        if (found := self.known.sizes(operand)) is None:
            raise unbounded(self.op, "takes sizes that do not follow from those of the arguments")
        return list(map(self.build.space.settled, found))

    def numbers(self, sizes: Sequence[Dim]) -> tuple[int, ...]:
        if any(isinstance(size, Size) for size in sizes):
            raise unbounded(self.op, "has a stride or a window that varies")
        return tuple(size for size in sizes if isinstance(size, int))

    def static(self, sizes: Sequence[int]) -> list[Dim]:
        return list(map(self.build.space.size, sizes))

    def unify(self, a: Dim, b: Dim) -> None:
        self.build.space.require(apply("equal", a, b))


# A rule gives the op's results, or None to leave it to the static rules, perhaps with new operands.
Rule = Callable[[Site], Value | Sequence[Value] | None]
RULES: dict[str, Rule] = {}


def _rule(*names: str) -> Callable[[Rule], Rule]:
    def register(rule: Rule) -> Rule:
        RULES.update({name if name[0] == "@" else f"stablehlo.{name}": rule for name in names})
        return rule

    return register


@_rule("@shape_assertion")
def _assertion(at: Site) -> list[Value]:
    at.build.space.require(at.sizes(at.op.operands[0])[0])
    return []


@_rule("get_dimension_size")
def _size(at: Site) -> Value:
    size = at.build.shape(at.op.operands[0])[graph.integer(at.op, "dimension")]
    return at.known.note(hlo.convert(at.build.scalar(size), graph.dtype(at.op.result)), size)


@_rule("dynamic_iota")
def _iota(at: Site) -> Value:
    shape, op = at.build.labels(at.sizes(at.op.operands[0])), at.op
    return hlo.iota(shape, graph.integer(op, "iota_dimension"), graph.dtype(op.result))


@_rule("dynamic_reshape")
def _dynamic_reshape(at: Site) -> Value:
    return at.build.reshape(at.op.operands[0], at.sizes(at.op.operands[1]))


@_rule("dynamic_broadcast_in_dim")
def _broadcast(at: Site) -> Value:
    x, shape = at.op.operands[0], at.sizes(at.op.operands[1])
    dims = graph.integers(at.op, "broadcast_dimensions")
    for size, d in zip(at.build.shape(x), dims, strict=True):
        if size != 1:
            at.unify(size, shape[d])
    return hlo.broadcast_in_dim(x, at.build.labels(shape), dims)


@_rule("slice")
def _slice(at: Site) -> Value:
    names = "start_indices", "limit_indices", "strides"
    x, ranges = at.op.operands[0], map(range, *(graph.integers(at.op, name) for name in names))
    for d, taken in enumerate(ranges):
        x = at.build.window(x, d, taken.start, len(taken), taken.step)
    return x


@_rule("dynamic_slice")
def _dynamic_slice(at: Site) -> None:
    x, *starts = at.op.operands
    for d, (whole, size) in enumerate(
        zip(at.build.shape(x), graph.shape(at.op.result), strict=True)
    ):
        if isinstance(whole, Size):
            at.op.operands[1 + d] = at.build.limited(starts[d], whole - at.build.space.size(size))


@_rule("real_dynamic_slice")
def _real_dynamic_slice(at: Site) -> Value:
    x, start, limit, stride = at.op.operands
    starts: Sequence[Dim | Value]
    if at.known.sizes(start) is not None and at.known.never_wraps(start):
        starts = firsts = at.sizes(start)
        spans = [b - a for a, b in zip(firsts, at.sizes(limit), strict=True)]
    elif (sizes := difference(limit, start)) is None:
        raise unbounded(at.op, "has a size that depends on data")
    else:
        spans = at.sizes(sizes)
        starts = [entry(start, [d]) for d in range(len(spans))]
    for d, step in enumerate(at.numbers(at.sizes(stride))):
        if step < 1:
            raise unbounded(at.op, "has a stride that is not positive")
        x = at.build.window(x, d, starts[d], (spans[d] + step - 1) // step, step)
    return x


@_rule("dynamic_update_slice")
def _update(at: Site) -> Value:
    x, update, *starts = at.op.operands
    return at.build.update(x, update, starts) if graph.size(update) else x


@_rule("reverse")
def _reverse(at: Site) -> Value:
    (x,) = at.op.operands
    for d in graph.integers(at.op, "dimensions"):
        x = at.build.reverse(x, d)
    return x


@_rule("concatenate")
def _concatenate(at: Site) -> Value:
    parts, along = list(at.op.operands), graph.integer(at.op, "dimension")
    for d, (first, *others) in enumerate(zip(*map(at.build.shape, parts), strict=True)):
        for size in others if d != along else ():
            at.unify(first, size)
    return at.build.concatenate(parts, along)


@_rule("pad", "dynamic_pad")
def _pad(at: Site) -> Value:
    x, fill, *amounts = at.op.operands
    names = "edge_padding_low", "edge_padding_high", "interior_padding"
    low, high, gaps = (
        map(at.sizes, amounts) if amounts else (graph.integers(at.op, x) for x in names)
    )
    zeros = [0] * len(low)
    x = hlo.pad(x, fill, zeros, zeros, at.numbers(gaps))
    for d, edges in enumerate(zip(low, high, strict=True)):
        x = at.build.pad(x, fill, d, *edges)
    return x


def _component(indices: Value, vector_dim: int, k: int) -> Value:
    if vector_dim == graph.rank(indices):
        return indices
    return hlo.slice_in_dim(indices, vector_dim, k, k + 1)


def _rejoined(components: Sequence[Value], indices: Value, vector_dim: int) -> Value:
    return hlo.concatenate(components, vector_dim) if components else indices


def _start(at: Site, index: Value, limit: Dim) -> Dim | Value:
    """A start that follows from the sizes is clamped here, so that kernels may know it."""
    if (known := at.known.index(index)) is None:
        return hlo.reshape(index, ())
    return apply("minimum", apply("maximum", known, 0), limit)


@_rule("gather", "dynamic_gather")
def _gather(at: Site) -> Value:
    (x, indices, *given), dims, build = at.op.operands, views.GatherDims.of(at.op), at.build
    sizes = at.sizes(given[0]) if given else at.static(graph.integers(at.op, "slice_sizes"))
    for d, source in zip(dims.operand_batching_dims, dims.start_indices_batching_dims, strict=True):
        at.unify(build.shape(x)[d], build.shape(indices)[source])
    count = len(dims.start_index_map)
    starts = [_component(indices, dims.index_vector_dim, k) for k in range(count)]
    for d, (whole, size) in enumerate(zip(build.shape(x), sizes, strict=True)):
        k = dims.start_index_map.index(d) if d in dims.start_index_map else None
        if build.space.is_same(whole, size) or d in dims.operand_batching_dims:
            continue
        is_one = k is None or graph.size(starts[k]) == 1
        if isinstance(size, Size) or (isinstance(whole, Size) and size and is_one):
            if not is_one:
                raise unbounded(at.op, "takes several slices of a size that varies")
            x = build.window(x, d, 0 if k is None else _start(at, starts[k], whole - size), size)
        elif isinstance(whole, Size):
            build.space.require(at_most(size, whole))
            if k is not None:
                starts[k] = build.limited(starts[k], whole - max(1, size))
    is_changed = any(isinstance(build.shape(x)[d], Size) for d in dims.start_index_map)
    indices = _rejoined(starts, indices, dims.index_vector_dim) if is_changed else indices
    return hlo.gather(x, indices, dims, build.labels(sizes))


@_rule("scatter")
def _scatter(at: Site) -> None:
    """A window that starts past the true size must be dropped, as a negative one is."""
    op, dims, build = at.op, views.ScatterDims.of(at.op), at.build
    shape, indices = build.shape(op.operands[0]), op.operands[len(op.results)]
    updates = build.shape(op.operands[-1])
    window = {d: updates[source] for d, source in dims.window(len(shape)).items()}
    batch = [size for d, size in enumerate(build.shape(indices)) if d != dims.index_vector_dim]
    for d, size in zip(views.other_dims(len(updates), dims.update_window_dims), batch, strict=True):
        at.unify(updates[d], size)
    for d, size in window.items():
        is_whole = isinstance(size, Size)
        build.space.require(apply("equal", size, shape[d]) if is_whole else at_most(size, shape[d]))
    if not any(isinstance(shape[d], Size) for d in dims.scatter_dims_to_operand_dims):
        return
    starts = []
    for k, d in enumerate(dims.scatter_dims_to_operand_dims):
        start = hlo.convert(_component(indices, dims.index_vector_dim, k), I64)
        limit = hlo.broadcast_in_dim(build.scalar(shape[d] - window.get(d, 1)), graph.shape(start))
        starts.append(hlo.select(hlo.compare("GT", start, limit), hlo.full_like(start, -1), start))
    op.operands[len(op.results)] = _rejoined(starts, indices, dims.index_vector_dim)


def _slid(
    at: Site,
    xs: Sequence[Value],
    fills: Sequence[Value],
    dims: Sequence[int],
    window: views.Window,
    padding: Sequence[Sequence[Dim]],
) -> tuple[list[Value], views.Window]:
    """The operands and the window, with the padding of what varies done ahead."""
    edges, xs = [], list(xs)
    for n, d in enumerate(dims):
        if not any(isinstance(x, Size) for x in (at.build.shape(xs[0])[d], *padding[n])):
            edges.append(at.numbers(padding[n]))
            continue
        if window.base_dilations[n] > 1:
            raise unbounded(at.op, "dilates a dimension that varies")
        span = views.dilated(window.dimensions[n], window.window_dilations[n])
        pairs = zip(xs, fills, strict=True)
        xs = [at.build.slid(*pair, d, padding[n], span, window.strides[n]) for pair in pairs]
        edges.append((0, 0))
    return xs, replace(window, padding=tuple((low, high) for low, high in edges))


@_rule("reduce_window", "@stablehlo.dynamic_reduce_window")
def _reduce_window(at: Site) -> list[Value]:
    op, count, space = at.op, len(at.op.results), at.build.space
    operands, padding = list(op.operands), list[Sequence[Dim]]()
    xs, inits, sizes = operands[:count], operands[count : 2 * count], list[Dim]()
    if op.name == "stablehlo.reduce_window":
        window = views.Window.of(op)
        sizes, padding = list(window.dimensions), list(window.padding)
    else:
        sizes, *steps, flat = map(at.sizes, operands[2 * count :])
        strides, base, dilations = map(at.numbers, steps)
        padding = list(zip(flat[::2], flat[1::2], strict=True))
        window = views.Window(tuple(at.build.labels(sizes)), strides, (), base, dilations)
    if any(isinstance(size, Size) for size in sizes):
        # Only a scan may have such a window. It keeps the form that it has on static sizes.
        last = {d: size - 1 for d, size in enumerate(sizes) if isinstance(size, Size)}
        edges = [
            [window.dimensions[d] - 1 if space.is_same(x, last.get(d, -1)) else x for x in pair]
            for d, pair in enumerate(padding)
        ]
        window = replace(window, padding=tuple((a, b) for a, b in map(at.numbers, edges)))
    else:
        xs, window = _slid(at, xs, inits, range(len(sizes)), window, padding)
    return hlo.reduce_window(xs, inits, window, lambda *x: graph.inline(graph.body(op), x))


@_rule("convolution", "dynamic_conv")
def _convolution(at: Site) -> Value:
    op, dims, (lhs, rhs, *given) = at.op, views.ConvDims.of(at.op), at.op.operands
    kernel = at.numbers([at.build.shape(rhs)[d] for d in dims.kernel_spatial_dimensions])
    names = "window_strides", "lhs_dilation", "rhs_dilation"
    strides, base, dilations = (graph.integers(op, name, [1] * len(kernel)) for name in names)
    padding: Sequence[Sequence[Dim]]
    if given:
        flat = at.sizes(given[0])
        padding = list(zip(flat[::2], flat[1::2], strict=True))
    else:
        padding = views.Window.of(op).padding
    window, zero = (
        views.Window(kernel, strides, (), base, dilations),
        hlo.full((), 0, graph.dtype(lhs)),
    )
    (op.operands[0],), window = _slid(
        at, [lhs], [zero], dims.input_spatial_dimensions, window, padding
    )
    attributes = graph.attributes(op) | {"padding": window.padding_attribute()}
    type_ = ir.RankedTensorType.get(
        list(convolution_shape(op, window)), op.result.type.element_type
    )
    return hlo.create("convolution", [op.operands[0], rhs], [type_], attributes).result


@_rule("dot_general")
def _dot(at: Site) -> None:
    dims, (lhs, rhs) = views.DotDims.of(at.op), map(at.build.shape, at.op.operands)
    left = dims.lhs_batching_dimensions + dims.lhs_contracting_dimensions
    right = dims.rhs_batching_dimensions + dims.rhs_contracting_dimensions
    for a, b in zip(left, right, strict=True):
        at.unify(lhs[a], rhs[b])


@_rule("reduce")
def alike(at: Site) -> None:
    """For an op whose operands are scalars, or have one shape."""
    shapes = [at.build.shape(x) for x in at.op.operands if graph.rank(x)]
    for first, *others in zip(*shapes, strict=True):
        for size in others:
            at.unify(first, size)
