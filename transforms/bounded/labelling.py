"""Gives a function with dynamic shapes static ones, in which labels stand for what varies."""

from collections.abc import Sequence
from contextlib import suppress

from hloom.dialect import graph, traits
from hloom.dialect.bindings import Module, Operation, Value, ir
from hloom.dialect.errors import CompileError
from hloom.dialect.extents import UnboundedError
from hloom.transforms.bounded import check, rules
from hloom.transforms.bounded.builder import Builder
from hloom.transforms.bounded.known import KnownSizes
from hloom.transforms.bounded.merges import sink_merges
from hloom.transforms.bounded.space import Dim, Restart, Space
from hloom.transforms.normalize.scalar_ops import legalize_scalar_ops
from hloom.transforms.normalize.shapes.refiner import Refiner
from hloom.transforms.normalize.shapes.rules import rule_key

# Each teaches one fact about the sizes.
MAX_RESTARTS = 200
_INDEXING = {f"stablehlo.{x}" for x in ("dynamic_slice", "gather", "get_dimension_size", "scatter")}


def label(module: Module, function: Operation, bounds: Sequence[int]) -> tuple[Space, Operation]:
    """Replace `function`, whose calls are inlined. `bounds` has one for each `?` of its arguments.

    Raises:
        UnboundedError: It has to be compiled for each shape.
    """
    legalize_scalar_ops(module)
    shapes = (getattr(type_, "shape", ()) for type_ in graph.types(module.operation))
    space = Space(bounds, (size for shape in shapes for size in shape if size > 0))
    _assume(function, space)
    # Donation goes with these: the runtime would copy an argument that is kept by its label's size.
    if "arg_attrs" in function.attributes:
        del function.attributes["arg_attrs"]
    for _ in range(MAX_RESTARTS):
        with ir.InsertionPoint(function):
            attempt = function.clone().operation
        space.start()
        try:
            with suppress(Restart):
                _label(attempt, space)
                function.erase()
                return space, attempt
        except CompileError as error:
            raise UnboundedError(str(error)) from None
        attempt.erase()
    raise UnboundedError("the module relates too many of its arguments' sizes")


def limit_indices(build: Builder, function: Operation) -> None:
    """For a function that was built on labels: keep each index within the true size."""
    labeller = _Labeller(build)
    for op in graph.walk(function):
        if op.name in _INDEXING:
            with ir.InsertionPoint(op), op.location:
                labeller.replaces(op)


def _declared(function: Operation, space: Space) -> dict[Value, list[Dim]]:
    inputs = iter(space.inputs)
    arguments = graph.body(function).arguments
    return {x: [next(inputs) if n < 0 else n for n in graph.shape(x)] for x in arguments}


def _assume(function: Operation, space: Space) -> None:
    """JAX asserts how the sizes of the arguments are related. Knowing that saves attempts."""
    known = KnownSizes(space, _declared(function, space).get)
    for op in graph.operations(graph.body(function)):
        if rule_key(op) == "@shape_assertion" and (holds := known.sizes(op.operands[0])):
            space.require(holds[0])


def _label(function: Operation, space: Space) -> None:
    block, declared = graph.body(function), _declared(function, space)
    build = Builder(space, function)
    for argument, shape in declared.items():
        argument.set_type(graph.dtype(argument).tensor(build.labels(shape)))
    _Labeller(build).function(function)
    build.finish(function.parent)
    graph.update_function_type(function)
    graph.erase_dead(block)
    sink_merges(block, space.extents)
    check.require_sound(graph.walk(function), space.extents)


class _Labeller(Refiner):
    def __init__(self, build: Builder) -> None:
        self._build, self._sizes = build, KnownSizes(build.space, build.shape)
        super().__init__(is_dynamic=True, known=self._sizes)

    def replaces(self, op: Operation) -> bool:
        key, site = rule_key(op), rules.Site(op, self._build, self._sizes)
        rule = rules.alike if traits.is_elementwise(op) else rules.RULES.get(key)
        varies = any(graph.is_dynamic(x.type) for x in op.results) or key == "@shape_assertion"
        if rule is None or not (varies or self._build.space.extents.touches(op)):
            return False
        if (built := rule(site)) is not None:
            self.replace(op, built)
        return built is not None
