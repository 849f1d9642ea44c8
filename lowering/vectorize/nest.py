"""Loop nests that visit an iteration space one tile at a time, a lane for each point of a tile."""

import itertools
import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, TypeAlias

from hloom.dialect import native
from hloom.dialect.indexing.index import Index
from hloom.dialect.locks import cached_property
from hloom.dialect.native import Var
from hloom.lowering.vectorize.lengths import ceiling, product, unravel

Carries: TypeAlias = Sequence[Var]
Bound: TypeAlias = int | Var

# What is left of an axis that varies is visited in tiles this much smaller, and then one by one.
_LADDER = 4


@dataclass(frozen=True)
class Axis:
    """One loop, over one dimension or over several neighbours in row-major order.

    Attributes:
        cuts: Tile numbers at which the loop is split, so that each piece has known conditions.
        parts: Into how many runs of tiles the tasks of a phase cut it.
        share: The first tile and the end of those that this task visits, if not all.
        span: The most tiles that a share has, if known.
        varies: Whether its true size may be less than `size`. It then needs `lengths` to be built,
            and what is left after its whole tiles is visited in smaller ones.
        joined: If it varies, its parts are runs of the tiles of this many more axes too.
        lengths: The true size of each dimension.
        run: The first and the end of the tiles of joined axes that this task visits.
    """

    dims: Sequence[int]
    shape: Sequence[int]
    tile: int = 1
    cuts: Sequence[int] = ()
    parts: int = 1
    share: tuple[Var, Var] | None = None
    span: int | None = None
    varies: bool = False
    joined: int = 0
    lengths: Sequence[Index] | None = None
    run: tuple[Var, Var] | None = None

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def tiles(self) -> int:
        return -(-self.size // self.tile)

    @cached_property
    def length(self) -> Index:
        """The true size."""
        assert self.lengths is not None or not self.varies
        return Index(self.size) if self.lengths is None else product(self.lengths)

    @property
    def count(self) -> Index:
        """The true number of tiles."""
        return ceiling(self.length, self.tile)

    def bounds(self, first: int, end: int) -> tuple[Bound, Bound]:
        """The part of a run of tiles that this task visits."""
        last = bound(self.count.at_most(end)) if self.varies else end
        if self.share is None:
            return first, last
        return self.share[0].max(first), self.share[1].min(last)

    def part(self, tile: int, first: Index, count: int) -> "Axis":
        """`count` elements from `first`, both multiples of `tile`."""
        part = replace(self, tile=tile, cuts=())
        if first.is_constant and count >= self.size:
            return part
        start = (first // tile).build()
        return replace(part, share=(start, start + count // tile), span=count // tile)

    def moved(self, point: Sequence[Index], position: Index) -> list[Index]:
        moved = list(point)
        lengths = self.lengths or list(map(Index, self.shape))
        for d, i in zip(self.dims, unravel(position, lengths), strict=True):
            moved[d] += i
        return moved

    def pieces(self) -> list[tuple[int, int, int]]:
        """Runs of tiles with the same code: the first, the end, and the extent of each."""
        whole = self.size // self.tile
        edges = sorted({0, whole} | {cut for cut in self.cuts if 0 < cut < whole})
        ragged = [(whole, whole + 1, self.size % self.tile)] if self.size % self.tile else []
        return [(first, end, self.tile) for first, end in itertools.pairwise(edges)] + ragged

    def loops(self) -> Iterator["Run"]:
        """The loops that visit this task's tiles."""
        if not self.varies:
            for first, end, extent in self.pieces():
                yield Run(self.bounds(first, end), (first, end), self.tile, extent)
            return
        grain = math.gcd(self.tile, self.length.constant, *(n for _, n in self.length.terms))
        middle = self.tile // _LADDER
        is_long = self.tile >= _LADDER**2 and not self.tile % _LADDER and not middle % grain
        steps = dict.fromkeys([self.tile, *[middle] * is_long, grain])
        start, stop = Index().build(), self.length.build()
        if self.share is not None:
            start, stop = self.share[0] * self.tile, stop.min(self.share[1] * self.tile)
        for step in (step for step in steps if step <= self.size):
            count = stop // step
            yield Run((start // step, count), (0, self.size // step), step, step)
            start = (count * step).max(start)


class Run(NamedTuple):
    """A loop between `bounds`, which lie within `limits`, over tiles that start `step` apart."""

    bounds: tuple[Bound, Bound]
    limits: tuple[int, int]
    step: int
    extent: int


@dataclass(frozen=True)
class Tile:
    """Where a tile starts along each axis, and how far it reaches."""

    axes: tuple[Axis, ...] = ()
    starts: tuple[Index, ...] = ()
    extents: tuple[int, ...] = ()

    @property
    def lanes(self) -> int:
        return math.prod(self.extents)

    def extended(self, axis: Axis, start: Index, extent: int) -> "Tile":
        """This tile, at element `start` of one more axis."""
        return Tile((*self.axes, axis), (*self.starts, start), (*self.extents, extent))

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


def bound(index: Index) -> Bound:
    return index.constant if index.is_constant else index.build()


def sized(axes: Sequence[Axis], lengths: Sequence[Index]) -> list[Axis]:
    """`axes`, given the true size of each dimension of the space that they run over."""
    found = []
    for axis in axes:
        pairs = zip(axis.dims, axis.shape, strict=True)
        own = [Index(size) if lengths[d].is_constant else lengths[d] for d, size in pairs]
        varies = not all(length.is_constant for length in own)
        if varies or axis.varies:
            axis = replace(axis, varies=varies, lengths=own if varies else None)
        found.append(axis)
    return found


def part(count: Bound, parts: Bound, number: Var) -> tuple[Var, Var]:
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
            count = bound(product([x.count for x in axes[n : n + 1 + axis.joined]]))
            tiles = part(count, axis.parts, number)
            own[n] = replace(axis, run=tiles) if axis.joined else replace(axis, share=tiles)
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


def repeat(
    count: Index | int, body: Callable[..., Carries | None], carries: Carries = ()
) -> list[Var]:
    count = Index() + count
    return loop(0, bound(count), (0, count.bounds[1]), body, carries)


def each(first: Index, count: int, end: Index | int, body: Callable[[Index], None]) -> None:
    """Visit `count` numbers from `first`, which is below `end`, or as many as are."""
    if count == 1:
        body(first)
        return
    # With bounds that are values, the loop is not unrolled: its body takes long to compile.
    start, end = first.build(), Index() + end
    is_whole = first.bounds[1] + count <= end.bounds[0]
    stop = start + count if is_whole else (start + count).min(bound(end))
    loop(start, stop, (0, end.bounds[1]), body)


def sweep(
    axes: Sequence[Axis],
    visit: Callable[..., Carries | None],
    carries: Carries = (),
    outer: Tile = Tile(),
) -> list[Var]:
    """`visit(tile, *carries)` for each tile, in row-major order over `axes`."""
    if not axes:
        return list(visit(outer, *carries) or ())
    axis, *inner = axes
    tiles = product([x.count for x in inner[: axis.joined]]).build() if axis.run else None
    if axis.run is not None and tiles is not None:
        low, high = axis.run
        axis = replace(axis, share=(low // tiles, (high + tiles - 1) // tiles))

    def rest(start: Index) -> Sequence[Axis]:
        """The inner axes, with what lies of this task's run in the tile at `start`."""
        if axis.run is None or tiles is None:
            return inner
        passed = (start // axis.tile).build() * tiles
        own = (axis.run[0] - passed).max(0), (axis.run[1] - passed).min(tiles)
        is_last = axis.joined == 1
        changes = {"share": own} if is_last else {"run": own, "joined": axis.joined - 1}
        return [replace(inner[0], **changes), *inner[1:]]

    for run in axis.loops():

        def body(i: Index, *values: Var, run: Run = run) -> Carries:
            start = i * run.step
            return sweep(rest(start), visit, values, outer.extended(axis, start, run.extent))

        (first, end), is_one = run.limits, axis.span == 1 and not axis.varies
        if axis.share is not None and is_one and end - first == axis.tiles:
            return list(body(Index.of(axis.share[0], first, end - 1), *carries))
        carries = loop(*run.bounds, run.limits, body, carries)
    return list(carries)
