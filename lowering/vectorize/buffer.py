"""Vector loads and stores. The form of the offset decides which instructions they take."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from hloom.dialect import native
from hloom.dialect.bindings import Type, llvm
from hloom.dialect.indexing.index import Index, linearize, row_major
from hloom.dialect.native import Var
from hloom.dialect.target import Target
from hloom.lowering.vectorize import shuffles

# Up to this stride, loading the gaps and shuffling beats loading each element alone.
MAX_DENSE_STRIDE = 4


def stored_type(element: Type) -> Type:
    return native.int_type(8) if native.element_bits(element) == 1 else element


def element_bytes(element: Type) -> int:
    return max(1, native.element_bits(element) // 8)


@dataclass(frozen=True)
class Layout:
    """How memory holds a tensor, or the box of it that starts `origin` elements in.

    Attributes:
        is_whole: Whether it is a kernel's own tensor, whose strides shrink with any extents.
    """

    element: Type
    strides: Sequence[int]
    size: int
    origin: Index = field(default_factory=Index)
    is_whole: bool = False

    @staticmethod
    def of(
        element: Type,
        shape: Sequence[int],
        corner: Sequence[Index] | None = None,
        strides: Sequence[int] = (),
    ) -> "Layout":
        """For the box of `shape` at `corner`, row-major unless it has other dense `strides`."""
        strides = strides or row_major(shape)
        origin = Index() if corner is None else linearize(corner, strides)
        return Layout(element, strides, math.prod(shape), origin)

    @property
    def bytes(self) -> int:
        return self.size * element_bytes(self.element)

    def offset(self, index: Sequence[Index]) -> Index:
        return linearize(index, self.strides) - self.origin

    def at(self, pointer: Var, target: Target) -> "Buffer":
        fields: dict[str, Any] = vars(self) | {"pointer": pointer, "target": target}
        return Buffer(**fields)


@dataclass(frozen=True, kw_only=True)
class Buffer(Layout):
    """A layout at an address.

    Attributes:
        ahead: Other memory that each load prefetches at its own offset.
        is_volatile: Whether LLVM must leave its vector stores as they are.
    """

    pointer: Var
    target: Target
    ahead: Sequence["Buffer"] = ()
    is_volatile: bool = False

    def moved(self, corner: Sequence[Index]) -> "Buffer":
        """The same memory, with its indices counted from `corner`."""
        return replace(self, origin=self.origin - linearize(corner, self.strides))

    def address(self, offset: Index | Var) -> Var:
        type_ = stored_type(self.element)
        if isinstance(offset, Var):
            return native.offset(self.pointer, offset, type_)
        # Neighbouring accesses then share all but a displacement, which instructions have room for.
        varying = offset - offset.constant
        base = self.pointer if varying.is_constant else self.address(varying.build())
        return native.offset(base, offset.constant, type_)

    def read(self, index: Sequence[Index], mask: Var | None = None) -> Var:
        return self.load(self.offset(index), mask)

    def write(self, index: Sequence[Index], x: Var) -> None:
        self.store(self.offset(index), x)

    def load(self, offset: Index, mask: Var | None = None) -> Var:
        """The elements at `offset`. Lanes outside `mask` may point anywhere, and get any value."""
        low, high = offset.bounds
        if low >= 0 and high < self.size:
            mask = None
        if offset.width is None or offset.is_scattered:
            loaded = self._gather(offset, clamp=mask is not None)
        elif mask is None:
            loaded = self._load_lanes(self.address(offset.uniform_part), offset.lanes)
            for other in self.ahead:
                other.prefetch(offset)
        elif offset.lanes == tuple(range(offset.width)):
            type_ = native.vector_of(stored_type(self.element), offset.width)
            address, zero = self.address(offset.uniform_part), native.const(0, type_)
            op = llvm.MaskedLoadOp(type_, address.value, mask.value, 1, pass_thru=zero.value)
            loaded = Var(op.result)
        else:
            loaded = self._gather(offset, clamp=True)
        return loaded if loaded.element == self.element else loaded.ne(0)

    def _gather(self, offset: Index, clamp: bool) -> Var:
        type_ = stored_type(self.element)
        if offset.width is None and not clamp:
            return native.load(self.address(offset), type_)
        offsets = offset.build_narrow()
        if clamp:
            offsets = offsets.max(0).min(min(self.size, 2 ** (offsets.bits - 1)) - 1)
        if offsets.lanes is None:
            return native.load(self.address(offsets), type_)
        if self.target.has("avx512f") and native.element_bits(type_) >= 32:
            everywhere = native.const(1, native.vector_of(native.int_type(1), offsets.lanes))
            result, pointers = native.vector_of(type_, offsets.lanes), self.address(offsets)
            return Var(llvm.masked_gather(result, pointers.value, everywhere.value, [], 1).result)
        positions = (offsets.lane(lane).resize(64, signed=False) for lane in range(offsets.lanes))
        return shuffles.from_scalars([native.load(self.address(p), type_) for p in positions])

    def _load_lanes(self, base: Var, lanes: Sequence[int]) -> Var:
        """Loads that cover `lanes` and nothing beyond their ends, then one shuffle."""
        type_ = stored_type(self.element)
        width = self.target.lanes(element_bytes(type_))
        pieces = []
        for start, stop in _runs(lanes, MAX_DENSE_STRIDE):
            is_whole = (stop - start) % width == 0 or stop - start == len(lanes)
            step = stop - start if is_whole else min(width, stop - start)
            pieces += [(min(at, stop - step), step) for at in range(start, stop, step)]
        parts = [
            native.load(
                native.offset(base, at, type_), native.vector_of(type_, size if size > 1 else None)
            )
            for at, size in pieces
        ]
        if len(parts) == 1 and lanes == tuple(range(pieces[0][1])):
            return parts[0]
        held = [at + lane for at, size in pieces for lane in range(size)]
        parts, held = transposed_if_closer(parts, held, lanes)
        position = {offset: lane for lane, offset in reversed(list(enumerate(held)))}
        return shuffles.concatenate(parts).shuffle([position[offset] for offset in lanes])

    def store(self, offset: Index, x: Var) -> None:
        """Store each lane of `x`. No two lanes may have the same offset."""
        type_ = stored_type(self.element)
        x = native.splat(x if x.element == type_ else x.resize(8, signed=False), offset.width)
        if offset.is_scattered:
            offsets = offset.build()
            for lane in range(offset.width or 0):
                native.store(x.lane(lane), self.address(offsets.lane(lane)))
            return
        base = self.address(offset.uniform_part)
        if offset.lanes == tuple(range(len(offset.lanes))):
            native.store(x, base, **({"volatile_": True} if self.is_volatile else {}))
            return
        position = {at: lane for lane, at in enumerate(offset.lanes)}
        for start, stop in _runs(list(position), 1):
            run = shuffles.take(x, [position[at] for at in range(start, stop)])
            native.store(run, native.offset(base, start, type_))

    def prefetch(self, offset: Index) -> None:
        """Bring these elements into L2. Nothing happens if they do not exist."""
        size, line = element_bytes(self.element), self.target.machine.line_bytes
        first = self.address(offset.uniform_part)
        for number in sorted({lane * size // line for lane in offset.lanes or [0]}):
            native.prefetch(native.offset(first, number * line))


def _runs(offsets: Sequence[int], max_step: int) -> list[tuple[int, int]]:
    runs: list[tuple[int, int]] = []
    for offset in sorted(set(offsets)):
        if runs and offset - runs[-1][1] < max_step:
            runs[-1] = (runs[-1][0], offset + 1)
        else:
            runs.append((offset, offset + 1))
    return runs


def transposed_if_closer(
    parts: list[Var], held: list[int], lanes: Sequence[int]
) -> tuple[list[Var], list[int]]:
    """Transpose a square of loads if `lanes` wants its columns. LLVM's own shuffles are slower."""
    side = math.isqrt(len(lanes))
    if side < 4 or side & (side - 1) or len(held) != len(lanes):
        return parts, held
    columns = [held[row * side + column] for column in range(side) for row in range(side)]
    if columns != list(lanes):
        return parts, held
    return shuffles.transpose(shuffles.split(shuffles.concatenate(parts), side)), columns
