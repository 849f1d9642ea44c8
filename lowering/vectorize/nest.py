"""Loop nests that visit an iteration space one tile at a time, a lane for each point of a tile."""

import itertools
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import TypeAlias

from hloom.dialect import native
from hloom.dialect.native import Var
from hloom.lowering.vectorize.index import Index, delinearize

Carries: TypeAlias = Sequence[Var]
Bound: TypeAlias = int | Var


@dataclass
class Axis:
    """One loop, over one dimension or over several neighbours in row-major order.

    Attributes:
        cuts: Tile numbers at which the loop is split, so that each piece has known conditions.
        share: The first tile and the end of those that this task visits, if not all.
    """

    dims: list[int]
    shape: list[int]
    tile: int = 1
    cuts: set[int] = field(default_factory=set)
    share: tuple[Var, Var] | None = None

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def tiles(self) -> int:
        return -(-self.size // self.tile)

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

    def index(self, origin: Sequence[Index], lane_order: Sequence[Axis] = ()) -> list[Index]:
        """The point of each lane. Lanes run row-major over `lane_order`, or else over the axes."""
        index, inner = list(origin), self.lanes
        for axis in lane_order or self.axes:
            number = next(n for n, own in enumerate(self.axes) if own is axis)
            extent = self.extents[number]
            inner //= extent
            offsets = Index(lanes=[lane // inner % extent for lane in range(self.lanes)])
            point = delinearize(self.starts[number] + offsets, axis.shape)
            for d, i in zip(axis.dims, point, strict=True):
                index[d] += i
        return index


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
            tile = Tile(
                (*outer.axes, axis), (*outer.starts, i * axis.tile), (*outer.extents, extent)
            )
            return sweep(axes[1:], visit, values, tile)

        start: Bound = first if axis.share is None else axis.share[0].max(first)
        stop: Bound = end if axis.share is None else axis.share[1].min(end)
        carries = loop(start, stop, (first, end), body, carries)
    return list(carries)
