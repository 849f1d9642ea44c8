"""Builders for the ops that move data along a dimension, given sizes that may vary."""

import itertools
from collections.abc import Sequence
from typing import TypeVar

import numpy as np

from hloom.dialect import extents, graph, hlo, views
from hloom.dialect.bindings import Attribute, Operation, Value, ir
from hloom.dialect.dtypes import I64
from hloom.dialect.extents import UnboundedError
from hloom.transforms.bounded import check
from hloom.transforms.bounded.space import Dim, Size, Space, apply, at_most, product

T = TypeVar("T")

# On a `REGROUP` that only merges neighbours: the first of them, and how many they are.
MERGED = "merged"


class Builder:
    """Adds the argument of extents to `function`. `finish` gives it its length."""

    def __init__(self, space: Space, function: Operation) -> None:
        self.space, self._block = space, graph.body(function)
        self._argument = graph.add_argument(function, I64.tensor([1 << 20]), ir.Location.unknown())

    def finish(self, module: Operation) -> None:
        known = self.space.extents
        position = list(self._block.arguments).index(self._argument)
        self._argument.set_type(I64.tensor([len(known.labels)]))
        extents.Extents(position, known.labels, known.bounds).write(module)

    def shape(self, x: Value) -> list[Dim]:
        return list(map(self.space.size, graph.shape(x)))

    def labels(self, shape: Sequence[Dim]) -> list[int]:
        return list(map(self.space.label, shape))

    def scalar(self, size: Dim) -> Value:
        """As a `tensor<i64>`."""
        size = self.space.settled(size)
        if isinstance(size, int):
            return hlo.full((), size, I64)
        at = self.space.entry(size)
        return hlo.reshape(hlo.slice_(self._argument, [at], [at + 1]), ())

    def limited(self, index: Value, limit: Dim) -> Value:
        """A scalar or a tensor of indices, none of which is above `limit`."""
        self.space.require(at_most(0, limit))
        dtype = graph.dtype(index)
        most = apply("minimum", limit, min(int(np.iinfo(dtype.numpy).max), 1 << 62))
        top = hlo.convert(self.scalar(most if dtype.bits < 32 else limit), dtype)
        return hlo.minimum(index, hlo.broadcast_in_dim(top, graph.shape(index)))

    def _start(self, index: Value, limit: Dim) -> Value:
        start = hlo.convert(self.limited(index, limit), I64)
        return hlo.maximum(start, hlo.full_like(start, 0))

    def window(self, x: Value, d: int, start: Dim | Value, length: Dim, step: int = 1) -> Value:
        """`length` elements along `d`. A start that is data is clamped, as in `dynamic_slice`."""
        space, whole = self.space, self.shape(x)[d]
        size, reach = space.label(length), (length - 1) * step
        if not size:
            return hlo.full(_with(graph.shape(x), d, 0), 0, graph.dtype(x))
        if step == 1 and space.is_same(length, whole):
            return x
        if isinstance(start, ir.Value):
            start = self._start(start, whole - 1 - reach)
            if isinstance(space.size(size), int) and step == 1:
                starts = _with([hlo.full((), 0, I64)] * graph.rank(x), d, start)
                return hlo.dynamic_slice(x, starts, _with(graph.shape(x), d, size))
            return self._along(extents.WINDOW, [x], d, size, [start], step)
        start = space.settled(start)
        for end in (start, start + reach):
            space.require(apply("minimum", at_most(0, end), apply("less", end, whole)))
        if isinstance(start, int) and step > 0 and not check.varies(space.extents, x, d, size):
            return hlo.slice_in_dim(x, d, start, start + (size - 1) * step + 1, step)
        return self._along(extents.WINDOW, [x], d, size, [start], step)

    def reverse(self, x: Value, d: int) -> Value:
        whole = self.shape(x)[d]
        if isinstance(whole, int):
            return hlo.reverse(x, [d])
        return self.window(x, d, whole - 1, whole, -1)

    def concatenate(self, parts: Sequence[Value], d: int) -> Value:
        parts = [part for part in parts if graph.shape(part)[d]] or parts[:1]
        *starts, total = itertools.accumulate((self.shape(x)[d] for x in parts), initial=0)
        if isinstance(total, int) or len(parts) == 1:
            return hlo.concatenate(parts, d)
        return self._along(extents.JOIN, parts, d, self.space.label(total), starts)

    def pad(self, x: Value, fill: Value, d: int, low: Dim, high: Dim) -> Value:
        whole, low, high = self.shape(x)[d], self.space.settled(low), self.space.settled(high)
        if isinstance(whole, int) and isinstance(low, int) and isinstance(high, int):
            zeros = [0] * graph.rank(x)
            return hlo.pad(x, fill, _with(zeros, d, low), _with(zeros, d, high))
        total = whole + low + high
        return self._padded(x, fill, d, low, total, self.space.label(total))

    def slid(
        self, x: Value, fill: Value, d: int, edges: Sequence[Dim], span: int, stride: int
    ) -> Value:
        """`x` padded, and cut to what the windows of `span` elements along `d` reach."""
        whole, (low, high) = self.shape(x)[d], edges
        count = (whole + low + high - span) // stride + 1
        reach, size = (count - 1) * stride + span, (self.space.label(count) - 1) * stride + span
        self.space.name(size, reach)
        return self._padded(x, fill, d, self.space.settled(low), reach, size)

    def _padded(self, x: Value, fill: Value, d: int, low: Dim, total: Dim, size: int) -> Value:
        space, whole = self.space, self.shape(x)[d]
        if not space.holds(at_most(0, low)):
            space.require(at_most(low, 0))
            x, whole, low = self.window(x, d, -low, whole + low), whole + low, 0
        has_low, has_high = not space.is_same(low, 0), not space.holds(at_most(total, whole + low))
        if not (has_low or has_high):
            return (
                x if graph.shape(x)[d] == size else self._along(extents.WINDOW, [x], d, size, [0])
            )
        filled = hlo.broadcast_in_dim(fill, _with(graph.shape(x), d, size))
        parts = [(filled, 0)] * has_low + [(x, low)] + [(filled, low + whole)] * has_high
        return self._along(extents.JOIN, [x for x, _ in parts], d, size, [at for _, at in parts])

    def _along(
        self,
        name: str,
        parts: Sequence[Value],
        d: int,
        size: int,
        starts: Sequence[Dim | Value],
        step: int = 1,
    ) -> Value:
        starts = [self.space.settled(x) if isinstance(x, Size) else x for x in starts]
        given = [self.scalar(x) if isinstance(x, Size) else x for x in starts]
        known = [x if isinstance(x, int) else extents.RUN_TIME for x in given]
        attributes = {"dimension": graph.i64_attribute(d), "starts": graph.array_attribute(known)}
        if name == extents.WINDOW:
            attributes["step"] = graph.i64_attribute(step)
        operands = [*parts, *(x for x in given if not isinstance(x, int))]
        return _create(name, operands, _with(graph.shape(parts[0]), d, size), attributes)

    def update(self, x: Value, update: Value, starts: Sequence[Value]) -> Value:
        """`dynamic_update_slice`. An update of varying length is scattered, and so is in place."""
        sizes = list(zip(self.shape(x), self.shape(update), strict=True))
        short = [d for d, pair in enumerate(sizes) if not self.space.is_same(*pair)]
        at = [hlo.full((), 0, I64)] * len(sizes)
        for d in short:
            at[d] = self._start(starts[d], sizes[d][0] - sizes[d][1])
        varying = [d for d in short if isinstance(sizes[d][1], Size)]
        if not varying:
            return hlo.dynamic_update_slice(x, update, at)
        shape = [*(graph.shape(update)[d] for d in varying), 1]
        columns = [hlo.broadcast_in_dim(at[d], shape) for d in short]
        for n, d in enumerate(varying):
            columns[short.index(d)] = hlo.add(columns[short.index(d)], hlo.iota(shape, n, I64))
        window = views.other_dims(len(sizes), tuple(varying))
        dims = views.ScatterDims(window, tuple(varying), (), (), tuple(short), len(varying))
        indices = hlo.concatenate(columns, len(varying))
        return hlo.scatter([x], indices, [update], dims, lambda _, new: new)[0]

    def reshape(self, x: Value, shape: Sequence[Dim]) -> Value:
        space, source = self.space, self.shape(x)
        labels = self.labels(shape)
        if not graph.size(x):
            return hlo.full(labels, 0, graph.dtype(x))
        space.require(apply("equal", product(source), product(shape)))
        if check.keeps_groups(space.extents, graph.shape(x), labels):
            return hlo.reshape(x, labels)
        if graph.dtype(x).bits < 8 and not graph.dtype(x).is_bool:
            raise UnboundedError(f"a reshape of {graph.dtype(x)} merges sizes that vary")
        for first, end in itertools.combinations(range(len(source) + 1), 2):
            for d, size in enumerate(shape):
                split = [*labels[:d], *graph.shape(x)[first:end], *labels[d + 1 :]]
                is_plain = check.keeps_groups(space.extents, graph.shape(x), split)
                if is_plain and space.is_same(product(source[first:end]), size):
                    return merge(hlo.reshape(x, split), labels, d, end - first)
        return regroup(x, labels)


def regroup(x: Value, shape: Sequence[int]) -> Value:
    return _create(extents.REGROUP, [x], shape, {})


def merge(x: Value, shape: Sequence[int], d: int, count: int) -> Value:
    """Dimension `d` of the result is `count` of those of `x`."""
    return _create(extents.REGROUP, [x], shape, {MERGED: graph.array_attribute([d, count])})


def _create(
    name: str, operands: Sequence[Value], shape: Sequence[int], attributes: dict[str, Attribute]
) -> Value:
    type_ = ir.RankedTensorType.get(list(shape), operands[0].type.element_type)
    return ir.Operation.create(name, [type_], list(operands), attributes).result


def _with(items: Sequence[T], position: int, item: T) -> list[T]:
    return [*items[:position], item, *items[position + 1 :]]
