"""A fusion in linalg form."""

from collections.abc import Sequence
from typing import TypeVar

from hloom.dialect import graph
from hloom.dialect.bindings import Operation, Value, ir
from hloom.dialect.errors import unsupported
from hloom.dialect.extents import Extents
from hloom.dialect.locks import cached_property
from hloom.lowering import ops
from hloom.transforms.fusion import kinds

_CAST = "builtin.unrealized_conversion_cast"

T = TypeVar("T")


class Fusion:
    """Seen past the casts at its edges.

    Attributes:
        inputs: The arguments as its ops read them, as `roots` are the results as they compute them.
    """

    def __init__(self, function: Operation) -> None:
        self.function = function
        self.ops = graph.operations(graph.body(function))[:-1]
        self.kind = kinds.of_fusion(function)
        self.has_anchor = any(ops.ANCHOR in op.attributes for op in self.ops)
        if self.kind in kinds.WITH_EPILOGUE and not self.has_anchor:
            # There was nothing to reduce, so the results are just the init values.
            self.kind = kinds.Kind.LOOP
        for op in self.ops:
            if op.name.startswith("stablehlo.") and ops.ANCHOR not in op.attributes:
                raise unsupported(op, "is not in linalg form: run hloom-to-linalg first")
        self.arguments: list[Value] = list(graph.body(function).arguments)
        self.results = graph.yielded(graph.body(function))
        held = {op.operands[0]: op.result for op in reversed(self.ops) if op.name == _CAST}
        self.inputs: list[Value] = [held.get(argument, argument) for argument in self.arguments]
        casts = [graph.producer(result, _CAST) for result in self.results]
        pairs = zip(self.results, casts, strict=True)
        self.roots = [result if cast is None else cast.operands[0] for result, cast in pairs]

    def sources(self, memory: Sequence[T]) -> dict[Value, T]:
        """Where each input is, given where each argument is."""
        return dict(zip([*self.arguments, *self.inputs], [*memory, *memory], strict=True))

    @cached_property
    def extents(self) -> Extents:
        return Extents.of(self.function)

    @cached_property
    def anchor(self) -> Operation:
        """The one op that is not a map."""
        return next(op for op in self.ops if ops.ANCHOR in op.attributes)

    @cached_property
    def stages(self) -> list["Fusion"]:
        """What each op of a row kernel calls."""
        symbols = ir.SymbolTable(self.function.parent)
        return [Fusion(symbols[call.attributes["callee"].value].operation) for call in self.ops]
