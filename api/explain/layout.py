"""A layered drawing of an acyclic graph, in Sugiyama's manner."""

import itertools
import statistics
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

NODE_WIDTH, NODE_HEIGHT = 148, 44
_LAYER_HEIGHT = 70
_GAP = 12
_SWEEPS = 6
# Routing every edge through every layer that it crosses would be quadratic.
_MAX_ROUTED_LAYERS = 12


class Edge(NamedTuple):
    """`bends` are the centres of its places in the layers between, or None if it is too long."""

    source: int
    target: int
    bends: list[tuple[int, int]] | None


class Layout(NamedTuple):
    width: int
    height: int
    centres: list[tuple[int, int]]
    edges: list[Edge]


@dataclass(eq=False)
class _Place:
    """Room in a layer for a node, or for an edge to pass."""

    layer: int
    width: int
    x: float = 0
    above: list["_Place"] = field(default_factory=list)
    below: list["_Place"] = field(default_factory=list)


def lay_out(producers: Sequence[Sequence[int]]) -> Layout:
    """`producers` lists, for each node, the earlier nodes that have an edge to it."""
    nodes = [_Place(layer, NODE_WIDTH) for layer in _layers(producers)]
    places, routes = list(nodes), {}
    pairs = [(source, target) for target, sources in enumerate(producers) for source in sources]
    for source, target in pairs:
        between = range(nodes[source].layer + 1, nodes[target].layer)
        if len(between) <= _MAX_ROUTED_LAYERS:
            route = routes[source, target] = [_Place(layer, 0) for layer in between]
            places += route
            for upper, lower in itertools.pairwise([nodes[source], *route, nodes[target]]):
                upper.below.append(lower)
                lower.above.append(upper)
    layers: list[list[_Place]] = [[] for _ in range(max((p.layer for p in nodes), default=-1) + 1)]
    for place in places:
        layers[place.layer].append(place)
    for sweep in range(2 * _SWEEPS + 1):
        for layer in layers[:: -1 if sweep % 2 else 1]:
            _arrange(layer, upwards=bool(sweep % 2), is_last=sweep >= _SWEEPS)
    left = min((p.x - p.width / 2 for p in places), default=0) - _GAP
    right = max((p.x + p.width / 2 for p in places), default=0) + _GAP

    def centre(place: _Place) -> tuple[int, int]:
        return round(place.x - left), place.layer * _LAYER_HEIGHT + _LAYER_HEIGHT // 2

    edges = [Edge(*p, list(map(centre, routes[p])) if p in routes else None) for p in pairs]
    return Layout(round(right - left), len(layers) * _LAYER_HEIGHT, list(map(centre, nodes)), edges)


def _layers(producers: Sequence[Sequence[int]]) -> list[int]:
    """Each node below its producers, and then as near to its consumers as shortens its edges."""
    layers: list[int] = []
    consumers: list[list[int]] = [[] for _ in producers]
    for node, sources in enumerate(producers):
        layers.append(max((layers[source] + 1 for source in sources), default=0))
        for source in sources:
            consumers[source].append(node)
    for node in reversed(range(len(layers))):
        if consumers[node] and len(consumers[node]) >= len(producers[node]):
            layers[node] = min(layers[consumer] for consumer in consumers[node]) - 1
    return layers


def _arrange(layer: list[_Place], upwards: bool, is_last: bool) -> None:
    """Move each place as near to the mean of its neighbours as the others in its layer allow.

    The last sweeps keep the order and heed both sides, so that the drawing does not drift.
    """

    def wish(place: _Place) -> float:
        neighbours = (
            place.above + place.below if is_last else place.below if upwards else place.above
        )
        return statistics.fmean(other.x for other in neighbours) if neighbours else place.x

    wishes = {place: wish(place) for place in layer}
    if not is_last:
        layer.sort(key=wishes.__getitem__)
    ends = itertools.accumulate(place.width + _GAP for place in layer)
    offsets = [end - place.width / 2 for end, place in zip(ends, layer, strict=True)]
    # Less their offsets, the positions only need to ascend: pool the adjacent violators.
    pools: list[tuple[float, int]] = []
    for place, offset in zip(layer, offsets, strict=True):
        total, count = wishes[place] - offset, 1
        while pools and pools[-1][0] / pools[-1][1] > total / count:
            total, count = total + pools[-1][0], count + pools.pop()[1]
        pools.append((total, count))
    shifts = (total / count for total, count in pools for _ in range(count))
    for place, offset, shift in zip(layer, offsets, shifts, strict=True):
        place.x = offset + shift
