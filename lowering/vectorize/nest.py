"""Loop nests that visit an iteration space one tile at a time, a lane for each point of a tile."""

import itertools
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import TypeAlias

from hloom.dialect import native
from hloom.dialect.indexing.index import Index, delinearize
from hloom.dialect.native import Var

Carries: TypeAlias = Sequence[Var]
Bound: TypeAlias = int | Var


@dataclass(frozen=True)
class Axis:
    """One loop, over one dimension or over several neighbours in row-major order.

    Attributes:
        cuts: Tile numbers at which the loop is split, so that each piece has known conditions.
        parts: Into how many runs of tiles the tasks of a phase cut it.
        share: The first tile and the end of those that this task visits, if not all.
        span: The most tiles that a share has, if known.
    """

    dims: Sequence[int]
    shape: Sequence[int]
    tile: int = 1
    cuts: Sequence[int] = ()
    parts: int = 1
    share: tuple[Var, Var] | None = None
    span: int | None = None

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def tiles(self) -> int:
        return -(-self.size // self.tile)

    def bounds(self, first: int, end: int) -> tuple[Bound, Bound]:
        """The part of a run of tiles that this task visits."""
        if self.share is None:
            return first, end
        return self.share[0].max(first), self.share[1].min(end)

    def part(self, tile: int, first: Index, count: int) -> "Axis":
        """`count` elements from `first`, both multiples of `tile`."""
        part = replace(self, tile=tile, cuts=())
        if first.is_constant and count >= self.size:
            return part
        start = (first // tile).build()
        return replace(part, share=(start, start + count // tile), span=count // tile)

    def moved(self, point: Sequence[Index], position: Index) -> list[Index]:
        moved = list(point)
        for d, i in zip(self.dims, delinearize(position, self.shape), strict=True):
            moved[d] += i
        return moved

    def pieces(self) -> list[tuple[int, int, int]]:
        """Runs of tiles with the same code: the first, the end, and the extent of each."""
        whole = self.size // self.tile
        edges = sorted({0, whole} | {cut for cut in self.cuts if 0 < cut < whole})
        ragged = [(whole, whole + 1, self.size % self.tile)] if self.size % self.tile else []
        return [(first, end, self.tile) for first, end in itertools.pairwise(edges)] + ragged


@dataclass(frozen=True)
class Tile:
    """Where a tile starts along each axis, and how far it reaches."""

    axes: tuple[Axis, ...] = ()
    starts: tuple[Index, ...] = ()
    extents: tuple[int, ...] = ()

    @property
    def lanes(self) -> int:
        return math.prod(self.extents)

    def extended(self, axis: Axis, number: Index, extent: int) -> "Tile":
        """This tile, at tile `number` of one more axis."""
        return Tile((*self.axes, axis), (*self.starts, number * axis.tile), (*self.extents, extent))

    def positions(self, lane_order: Sequence[Axis]) -> list[Index]:
        """Where each lane is along each of these axes, over which lanes run row-major."""
        positions, inner = [], self.lanes
        for axis in lane_order:
            number = next(n for n, own in enumerate(self.axes) if own.dims[0] == axis.dims[0])
            extent = self.extents[number]
            inner //= extent
            offsets = Index(lanes=[lane // inner % extent for lane in range(self.lanes)])
            positions.append(self.starts[number] + offsets)
        return positions

    def index(self, origin: Sequence[Index], lane_order: Sequence[Axis] = ()) -> list[Index]:
        """The point of each lane. Lanes run row-major over `lane_order`, or else over the axes."""
        index, order = list(origin), lane_order or self.axes
        for axis, position in zip(order, self.positions(order), strict=True):
            index = axis.moved(index, position)
        return index


def part(count: int, parts: int, number: Var) -> tuple[Var, Var]:
    """The start and the end of one of `parts` runs of `count` items, even to within one."""
    return number * count // parts, (number + 1) * count // parts


def tasks(axes: Sequence[Axis]) -> int:
    return math.prod(axis.parts for axis in axes)


def of_task(axes: Sequence[Axis], task: Var | None) -> list[Axis]:
    """`axes`, restricted to one task's box of tiles."""
    own = list(axes)
    for n, axis in enumerate(axes):
        if axis.parts > 1:
            assert task is not None
            number = task // tasks(axes[n + 1 :]) % axis.parts
            own[n] = replace(axis, share=part(axis.tiles, axis.parts, number))
    return own


def points(shape: Sequence[int]) -> list[tuple[int, ...]]:
    return list(itertools.product(*map(range, shape)))


def loop(
    start: Bound,
    stop: Bound,
    limits: tuple[int, int],
    body: Callable[..., Carries | None],
    carries: Carries = (),
) -> list[Var]:
    """`body(i, *carries)` for each index from `start` to `stop`, which lie within `limits`."""
    low, end = limits
    if isinstance(start, int) and isinstance(stop, int) and stop - start <= 1:
        return list(body(Index(start), *carries) or ()) if stop > start else list(carries)
    return native.for_(start, stop, 1, lambda i, *c: body(Index.of(i, low, end - 1), *c), carries)


def repeat(count: int, body: Callable[..., Carries | None], carries: Carries = ()) -> list[Var]:
    return loop(0, count, (0, count), body, carries)


def each(first: Index, count: int, end: int, body: Callable[[Index], None]) -> None:
    """Visit `count` numbers from `first`, which is below `end`, or as many as are."""
    if count == 1:
        body(first)
        return
    # With bounds that are values, the loop is not unrolled: its body takes long to compile.
    start = first.build()
    stop = start + count if first.bounds[1] + count <= end else (start + count).min(end)
    loop(start, stop, (0, end), body)


def sweep(
    axes: Sequence[Axis],
    visit: Callable[..., Carries | None],
    carries: Carries = (),
    outer: Tile = Tile(),
) -> list[Var]:
    """`visit(tile, *carries)` for each tile, in row-major order over `axes`."""
    if not axes:
        return list(visit(outer, *carries) or ())
    axis = axes[0]
    for first, end, extent in axis.pieces():

        def body(i: Index, *values: Var, extent: int = extent) -> Carries:
            return sweep(axes[1:], visit, values, outer.extended(axis, i, extent))

        if axis.share is not None and axis.span == 1 and end - first == axis.tiles:
            return list(body(Index.of(axis.share[0], first, end - 1), *carries))
        carries = loop(*axis.bounds(first, end), (first, end), body, carries)
    return list(carries)
