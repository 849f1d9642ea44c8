"""Recognises cumulative ops, which arrive as a padded window as wide as their axis."""

from typing import NamedTuple

from hloom.dialect import folding, graph, views
from hloom.dialect.bindings import Operation, Value
from hloom.transforms import reducers

# On a `reduce_window`: normalisation has found that the number of its init values does not count.
SCAN = "hloom.scan"


class Scan(NamedTuple):
    dimension: int
    is_reversed: bool


def geometry(op: Operation) -> Scan | None:
    """The scan whose prefixes, or suffixes, are the windows of a `reduce_window`."""
    window, shape = views.Window.of(op), graph.shape(op.operands[0])
    wide = [d for d, size in enumerate(window.dimensions) if size != 1]
    if len(wide) != 1 or 0 in shape or window.dimensions[wide[0]] != shape[wide[0]]:
        return None
    if {*window.strides, *window.base_dilations, *window.window_dilations} != {1}:
        return None
    (d,), padding = wide, list(window.padding)
    edges = padding.pop(d)
    if sorted(edges) != [0, shape[d] - 1] or set(padding) - {(0, 0)}:
        return None
    return Scan(d, is_reversed=edges[0] == 0)


def is_scan(op: Operation) -> bool:
    """Whether `op` can run in linear time: the number of init values in a window must not count."""
    if op.name != "stablehlo.reduce_window" or geometry(op) is None:
        return False
    if SCAN in op.attributes:
        return True
    inits = list(op.operands)[len(op.results) :]
    if monoids := reducers.monoids(graph.body(op)):
        return all(map(_is_absorbed, monoids, inits))
    return reducers.are_infinite_identities(graph.body(op), inits)


def _is_absorbed(monoid: str, init: Value) -> bool:
    if monoid in ("and", "or", "maximum", "minimum"):
        return True
    element = folding.splat_element(init)
    return element is not None and bool(element == reducers.identity(monoid, graph.dtype(init)))
