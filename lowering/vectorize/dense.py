"""Memory that holds a tensor with extents, and so has strides that are known only at run time."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

from hloom.dialect import native, views
from hloom.dialect.indexing.index import Index, linearize, row_major
from hloom.dialect.native import Var
from hloom.lowering.vectorize import shuffles
from hloom.lowering.vectorize.buffer import Buffer, transposed_if_closer
from hloom.lowering.vectorize.lengths import product


class _Offset(Index):
    """What the offset would be if each extent were its label, and its part in each group."""

    parts: Sequence[Index]


@dataclass(frozen=True, kw_only=True)
class DenseBuffer(Buffer):
    """Each dimension with an extent starts a group, within which strides are static.

    Attributes:
        groups: The dimensions of each, from the outermost.
        corner: Where in the tensor the index zero lies.
    """

    shape: Sequence[int]
    lengths: Sequence[Index]
    groups: Sequence[range]
    corner: Sequence[Index] = ()

    @staticmethod
    def holding(buffer: Buffer, shape: Sequence[int], lengths: Sequence[Index]) -> Buffer:
        """`buffer`, for a whole tensor whose dimensions have these true lengths."""
        starts = [d for d, length in enumerate(lengths) if not length.is_constant]
        if not starts or not buffer.size:
            return buffer
        starts = starts if math.prod(shape[: starts[0]]) > 1 else starts[1:]
        groups = list(map(range, [0, *starts], [*starts, len(shape)]))
        return DenseBuffer(**vars(buffer), shape=shape, lengths=lengths, groups=groups)

    def moved(self, corner: Sequence[Index]) -> Buffer:
        return replace(self, corner=corner)

    def offset(self, index: Sequence[Index]) -> Index:
        if self.corner:
            index = [i + start for i, start in zip(index, self.corner, strict=True)]
        whole = linearize(index, self.strides)
        offset = _Offset(whole.constant, whole.terms, whole.lanes)
        offset.parts = [
            linearize(index[g.start : g.stop], row_major(self.shape[g.start : g.stop]))
            for g in self.groups
        ]
        return offset

    def address(self, offset: Index | Var) -> Var:
        *outer, inner = self._parts(offset)
        return self._at(outer).address(inner)

    def load(self, offset: Index, mask: Var | None = None) -> Var:
        *outer, inner = parts = self._parts(offset)
        width = max(part.width or 0 for part in parts) or None
        is_run = not inner.is_scattered and inner.lanes == tuple(range(width or 0)) != ()
        is_spread = any(part.width for part in outer)
        is_clamped = mask is not None and (is_spread or not is_run)
        if is_clamped or any(part.is_scattered for part in parts):
            return self._gathered(parts, width, clamp=mask is not None)
        if not is_spread:
            return self._at(outer).load(inner, mask)
        pieces, order = [], []
        for lanes in _rows(outer):
            row = self._at([part.take(lanes) for part in outer]).load(inner.take(lanes))
            pieces.append(native.splat(row, len(lanes) if len(lanes) > 1 else None))
            order += lanes
        pieces, order = transposed_if_closer(pieces, order, range(len(order)))
        return shuffles.concatenate(pieces).shuffle(views.inverse(order))

    def store(self, offset: Index, x: Var) -> None:
        *outer, inner = parts = self._parts(offset)
        width = max(part.width or 0 for part in parts) or None
        if not any(part.width for part in outer):
            self._at(outer).store(inner, x)
        elif any(part.is_scattered for part in parts):
            self._at([]).store(self._bounded(self._flat(parts, width)), x)
        else:
            for lanes in _rows(outer):
                row = self._at([part.take(lanes) for part in outer])
                row.store(inner.take(lanes), shuffles.take(native.splat(x, width), lanes))

    def prefetch(self, offset: Index) -> None:
        *outer, inner = self._parts(offset)
        if not any(part.width for part in outer):
            self._at(outer).prefetch(inner)

    def _parts(self, offset: Index | Var) -> Sequence[Index]:
        assert isinstance(offset, _Offset), "an offset was computed without the extents"
        return offset.parts

    def _at(self, outer: Sequence[Index]) -> Buffer:
        """The innermost group, at some place in the others. No index is known to lie inside it."""
        plain = Buffer(self.element, [1], 0, pointer=self.pointer, target=self.target)
        if not all(part == Index() for part in outer):
            plain = replace(plain, pointer=plain.address(self._flat([*outer, Index()], None)))
        return replace(plain, is_volatile=self.is_volatile)

    def _flat(self, parts: Sequence[Index], width: int | None) -> Var:
        total = native.const(0, native.i64())
        for part, group in zip(parts, self.groups, strict=True):
            if part != Index():
                x, stride = part.build(), product(self.lengths[group.stop :]).build()
                x = x if group is self.groups[-1] else x * native.splat(stride, x.lanes)
                total = native.splat(total, x.lanes) + native.splat(x, total.lanes)
        return native.splat(total, width)

    def _bounded(self, flat: Var) -> Index:
        return Index.of(flat, 0, self.size - 1)

    def _gathered(self, parts: Sequence[Index], width: int | None, clamp: bool) -> Var:
        flat = self._flat(parts, width)
        if clamp:
            flat = flat.max(0).min(native.splat(product(self.lengths).build() - 1, width))
        return self._at([]).load(self._bounded(flat))


def _rows(outer: Sequence[Index]) -> list[list[int]]:
    """The lanes, by where they lie in the outer groups."""
    rows: dict[tuple[int, ...], list[int]] = {}
    for lane in range(max(len(part.lanes) for part in outer)):
        rows.setdefault(tuple(part.lanes[lane] for part in outer if part.lanes), []).append(lane)
    return list(rows.values())
