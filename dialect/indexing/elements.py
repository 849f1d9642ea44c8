"""What an index map says: where the element at some index of a result comes from."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple, Protocol, TypeAlias

from hloom.dialect import graph
from hloom.dialect.bindings import Value
from hloom.dialect.graph import Shape
from hloom.dialect.indexing.index import Index


class Load(NamedTuple):
    """The element at `at` of the operand with this number."""

    operand: int
    at: Sequence[Index]


class Branch(NamedTuple):
    """`then` where all of `negatives` are negative, which is in this `share` of the result.

    Only the side that is taken may be read: the index of the other can be out of range.
    """

    negatives: Sequence[Index]
    share: float
    then: "Element"
    otherwise: "Element"


# None is a zero that comes from no operand.
Element: TypeAlias = Load | Branch | None


class Scope(Protocol):
    """Supplies the parts of an operand's index that the result's index does not decide."""

    def start(self, load: Load, limit: int) -> Index:
        """The integer that `load` gives, clamped to lie from zero to `limit`."""

    def loop(self, size: int) -> Index:
        """The counter of a new loop, over which the op reduces."""


class Leaf(NamedTuple):
    """A load, with the branches that lead to it and the side that it takes of each."""

    load: Load
    turns: tuple[tuple[Branch, bool], ...]


def leaves(element: Element, turns: tuple[tuple[Branch, bool], ...] = ()) -> Iterator[Leaf]:
    if isinstance(element, Load):
        yield Leaf(element, turns)
    elif isinstance(element, Branch):
        yield from leaves(element.then, (*turns, (element, True)))
        yield from leaves(element.otherwise, (*turns, (element, False)))


def held_shape(value: Value) -> Shape:
    """The shape that indices into `value` have. A complex number is an innermost pair."""
    return (*graph.shape(value), 2) if graph.dtype(value).is_complex else graph.shape(value)
