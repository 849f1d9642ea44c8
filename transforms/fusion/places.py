"""Where a kernel reads a tensor: the index maps of the ops on the way there, composed."""

import math
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from hloom.dialect.graph import Shape
from hloom.dialect.indexing import maps
from hloom.dialect.indexing.elements import Branch, Load, leaves
from hloom.dialect.indexing.index import Index, linearize, row_major
from hloom.dialect.locks import cached_property
from hloom.transforms.fusion.dataflow import Form, Node, TensorType

# The tests of a branch, and whether they hold.
_Guard = tuple[tuple[Index, ...], bool]


class Link(NamedTuple):
    """A dimension of a tensor that a dimension of the kernel's root runs along.

    Cut both into `parts` equal parts: each part of the root then reads only the same part of the
    tensor. Dimensions are numbered among those that are longer than 1.
    """

    dimension: int
    parts: int


@dataclass(frozen=True, eq=False)
class Place:
    """An index into a tensor of `shape`, as a function of the index `point` into a kernel's root.

    Equal places are the same object.

    Attributes:
        point: One symbol for each long dimension of the root.
        loops: How many loops of an anchor are open.
        guards: The branches that lead here.
    """

    point: Sequence[Index]
    shape: Shape
    at: Sequence[Index]
    loops: int = 0
    guards: tuple[_Guard, ...] = ()

    @cached_property
    def is_identity(self) -> bool:
        """Whether root element n reads element n, in row-major order, and no other."""
        return not self.guards and self._follows(self.point)

    @property
    def is_identity_of_part(self) -> bool:
        """The same for one part of a root that a `complex` op makes, which is the one branch."""
        return len(self.guards) == 1 and self._follows(self.point[:-1])

    def _follows(self, point: Sequence[Index]) -> bool:
        root = [i.bounds[1] + 1 for i in point]
        if self.loops or math.prod(root) != math.prod(self.shape):
            return False
        return linearize(self.at, row_major(self.shape)) == linearize(point, row_major(root))

    @cached_property
    def terms(self) -> int:
        """The size of the index's expression."""
        return sum(i.size for i in self.at)

    @cached_property
    def links(self) -> dict[int, Link]:
        """The dimensions of the root that the composed map preserves."""
        long = [(i, size) for i, size in zip(self.at, self.shape, strict=True) if size != 1]
        found = {}
        for d, counter in enumerate(self.point):
            length = counter.bounds[1] + 1
            for dimension, (i, size) in enumerate(long):
                parts = math.gcd(length, size) if size and i.moves(counter) else 1
                if parts > 1 and i // (size // parts) == counter // (length // parts):
                    found[d] = Link(dimension, parts)
        return found


# That of an operand which is never read.
NOWHERE = Place((), (), (), guards=(((), False),))


class Step(NamedTuple):
    """For one element of its result, an op reads `count` elements of `operand`, on average.

    The vectoriser goes through `branches` nested choices to get there.
    """

    operand: int
    place: Place
    count_: float
    branches: int = 0


class Places:
    """Composes index maps. Equal ops at equal places are worked out once for a module."""

    def __init__(self) -> None:
        self._symbols: dict[Hashable, Index] = {}
        self._places: dict[Hashable, Place] = {}
        self._steps: dict[tuple[Form, Place], list[Step]] = {}

    def symbol(self, name: Hashable, size: int) -> Index:
        key = (name, size)
        if key not in self._symbols:
            self._symbols[key] = Index.unknown(0, max(size, 1) - 1)
        return self._symbols[key]

    def root(self, type_: TensorType) -> Place:
        if type_ not in self._places:
            long = [size for size in type_.held if size != 1]
            point = tuple(self.symbol(("root", d), size) for d, size in enumerate(long))
            counters = iter(point)
            at = [Index() if size == 1 else next(counters) for size in type_.held]
            self._places[type_] = self._place(point, type_.held, at, 0, ())
        return self._places[type_]

    def _place(
        self,
        point: Sequence[Index],
        shape: Shape,
        at: Sequence[Index],
        loops: int,
        guards: tuple[_Guard, ...],
    ) -> Place:
        key = (point, shape, tuple(at), loops, guards)
        return self._places.setdefault(key, Place(*key))

    def steps(self, node: Node, place: Place) -> list[Step]:
        """How `node` reads each of its operands, if a kernel computes it at `place`."""
        steps = self._steps.get((node.form, place))
        if steps is None:
            scope = _Scope(self, node, place)
            steps = list(self._compose(node, place, scope))
            read = {step.operand for step in steps}
            steps += [Step(n, NOWHERE, 0) for n in range(len(node.operands)) if n not in read]
            if not scope.starts:
                self._steps[node.form, place] = steps
        return steps

    def anywhere(self, node: Node, place: Place) -> list[Step]:
        """Each element of each operand once, in an order that has nothing to do with `place`."""
        steps, results = [], max(1, node.results[0].type.size)
        for n, x in enumerate(node.operands):
            scope = _Scope(self, node, place)
            at = [scope.loop(size) for size in x.type.held]
            inner = self._place(place.point, x.type.held, at, place.loops + len(at) + 1, ())
            steps.append(Step(n, inner, x.type.size / results))
        return steps

    def _compose(self, node: Node, place: Place, scope: "_Scope") -> Iterator[Step]:
        def inner(load: Load, guards: tuple[_Guard, ...] = ()) -> Place:
            shape, loops = node.operands[load.operand].type.held, place.loops + len(scope.sizes)
            return self._place(place.point, shape, load.at, loops, place.guards + guards)

        result = node.results[0].type
        if place is NOWHERE or not result.size:
            return
        if node.form.is_pointwise or not node.operands:
            for n, x in enumerate(node.operands):
                yield Step(n, place if x.type.shape == result.shape else inner(Load(n, ())), 1)
            return
        for element in maps.elements(node.op, place.at, scope):
            for load, turns in leaves(element):
                count = math.prod(scope.sizes if load.at else ())
                share = math.prod(_share(*turn) for turn in turns)
                # Both parts of a complex number are one element of it.
                share *= math.prod(result.held) // result.size if turns else 1
                if count * share:
                    guards = tuple((tuple(branch.negatives), side) for branch, side in turns)
                    yield Step(load.operand, inner(load, guards), count * share, len(turns))
        yield from (Step(load.operand, inner(load), 1) for load in scope.starts)


def _share(branch: Branch, side: bool) -> float:
    """How often this side is taken. The bounds of the composed index may settle that."""
    share = branch.share
    if any(index.bounds[0] >= 0 for index in branch.negatives):
        share = 0
    elif all(index.bounds[1] < 0 for index in branch.negatives):
        share = 1
    return share if side else 1 - share


class _Scope:
    """Names unknowns so that two ways to the same element give equal indices."""

    def __init__(self, places: Places, node: Node, place: Place) -> None:
        self._places, self._node, self._place = places, node, place
        self.starts: list[Load] = []
        self.sizes: list[int] = []

    def start(self, load: Load, limit: int) -> Index:
        if limit:
            self.starts.append(load)
        return self._places.symbol((self._node.operands[load.operand], *load.at), limit + 1)

    def loop(self, size: int) -> Index:
        self.sizes.append(size)
        return self._places.symbol(("loop", self._place.loops + len(self.sizes)), size)
