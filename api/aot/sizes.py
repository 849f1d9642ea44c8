"""The dimensions of a library's arrays that its caller chooses."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass

from hloom.compiler import driver
from hloom.compiler import entry as entries
from hloom.compiler.pipeline import Pipeline
from hloom.compiler.specialization import Specialization
from hloom.dialect import graph
from hloom.dialect.bindings import Module, Operation
from hloom.dialect.errors import CompileError, Error
from hloom.dialect.extents import UnboundedError
from hloom.dialect.sizes import SizeRule
from hloom.runtime import Signature

# An argument's position, and one of its dimensions.
Place = tuple[int, int]


@dataclass(frozen=True)
class Size:
    """A parameter of the C function, which is the input of the rule with this `number`."""

    number: int
    place: Place
    least: int
    bound: int

    @property
    def name(self) -> str:
        return "arg{}_dim{}".format(*self.place)


@dataclass(frozen=True)
class Sizes:
    """The outputs of `rule` are the shapes of the arguments, and then those of the results."""

    free: Sequence[Size]
    rule: SizeRule


def open_places(signature: Signature) -> list[Place]:
    shapes = (spec.shape for spec in signature.arguments)
    return [(i, d) for i, shape in enumerate(shapes) for d, size in enumerate(shape) if size < 0]


def check_stated(signature: Signature, stated: Iterable[Place]) -> None:
    for i, d in sorted(set(stated).difference(open_places(signature))):
        raise Error(
            f"--bound {i}.{d}: argument {i} of @{signature.name} has no dynamic dimension {d}"
        )


def bounded(
    module: Module, function: Operation, stated: Mapping[Place, int], pipeline: Pipeline
) -> tuple[Operation, Sizes]:
    """The function that replaces `function`. Sizes that follow from others need no bound."""
    signature, declared = entries.signature(function), entries.bounds(function)
    places, known = open_places(signature), dict(stated)
    for i, d in places:
        if (limits := declared[i]) and limits[d] >= 0:
            known[i, d] = min(limits[d], known.get((i, d), limits[d]))

    def missing(i: int, d: int) -> CompileError:
        return CompileError(
            f"a library needs a bound for dimension {d} of argument {i} of @{signature.name}, "
            f"which is {signature.arguments[i]}; give it as --bound {i}.{d}=N"
        )

    if not known:
        raise missing(*places[0])
    # Of two sizes that must be equal, the one with the larger bound is computed from the other.
    bounds = [known.get(place, max(known.values()) + 1) for place in places]
    entries.specialize(
        module, function, Specialization(tuple(x.shape for x in signature.arguments))
    )
    try:
        space, function = driver.bound(module, function, bounds, pipeline)
    except UnboundedError as error:
        raise CompileError(f"{error}, so a library needs static shapes") from None
    body = graph.body(function)
    arrays = [*list(body.arguments)[:-1], *graph.yielded(body)]
    rule = space.rule((map(space.size, graph.shape(x)) for x in arrays), only_free=True)
    free = {n: place for n, place in enumerate(places) if n not in space.defined}
    for place in free.values():
        if place not in known:
            raise missing(*place)
    valid = space.example()
    small = _shrunk(rule, valid, free)
    sizes = [
        Size(n, place, min(small[n], _least(rule, valid, n)), bounds[n])
        for n, place in free.items()
    ]
    return function, Sizes(sizes, rule)


def _shrunk(rule: SizeRule, valid: Sequence[int], free: Collection[int]) -> list[int]:
    """Valid inputs of which none can be less. One may have to shrink before another can."""
    sizes, before = list(valid), None
    while sizes != before:
        before = list(sizes)
        for n in free:
            sizes[n] = _least(rule, sizes, n)
    return sizes


def _least(rule: SizeRule, valid: Sequence[int], n: int) -> int:
    """The least that input `n` may be while the others stay as in `valid`."""
    sizes = range(1, valid[n] + 1)
    return next(size for size in sizes if rule.apply([*valid[:n], size, *valid[n + 1 :]]))
