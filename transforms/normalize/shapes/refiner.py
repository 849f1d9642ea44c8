"""The walk that gives each value its shape, from the arguments down."""

from collections.abc import Iterable, Sequence
from typing import Any

from hloom.dialect import callbacks, graph, traits
from hloom.dialect.bindings import Block, Operation, Value, ir
from hloom.dialect.errors import unsupported
from hloom.dialect.graph import Shape
from hloom.transforms.normalize import supported
from hloom.transforms.normalize.decompose import decomposed, has_decomposition
from hloom.transforms.normalize.decompositions.deprecated import DEPRECATED
from hloom.transforms.normalize.shapes.evaluation import Evaluator, data_dependent
from hloom.transforms.normalize.shapes.inference import result_shapes
from hloom.transforms.normalize.shapes.rules import RULES, rule_key, shape_error


def check_known(op: Operation) -> None:
    """Refuse an op that cannot be compiled whatever its shapes."""
    name = op.name
    is_core = supported.is_supported(op) or name == "stablehlo.map"
    is_replaced = rule_key(op) in RULES or name.startswith("chlo.")
    if not (is_core or is_replaced or has_decomposition(op)):
        raise supported.refusal(op)


class Refiner:
    def __init__(self, is_dynamic: bool, known: Evaluator) -> None:
        self._is_dynamic, self._known = is_dynamic, known
        self._diagnostics: list[str] = []

    def function(self, function: Operation) -> None:
        with callbacks.diagnostics(lambda found: self._diagnostics.append(found.message)):
            self.block(graph.body(function))
        declared = function.attributes["function_type"].value.results
        returned = graph.terminator(graph.body(function))
        _check_shapes(returned, declared, map(graph.shape, returned.operands))
        graph.update_function_type(function)

    def replaces(self, op: Operation) -> bool:
        """A subclass may deal with an op, once its operands and its regions have their shapes."""
        return False

    def block(self, block: Block) -> None:
        for op in graph.operations(block)[:-1]:
            check_known(op)
            try:
                with ir.InsertionPoint(op), op.location:
                    self._op(op)
            except ir.MLIRError as error:
                raise shape_error(op, f"is invalid: {error.error_diagnostics[0].message}") from None
            except (ValueError, IndexError, KeyError) as error:
                # Type inference raises these, and so does a custom call of the wrong form.
                cause = self._diagnostics[-1] if self._diagnostics else repr(error)
                raise shape_error(op, f"is invalid: {cause}") from error

    def _op(self, op: Operation) -> None:
        if (taken := self._taken_branch(op)) is not None:
            self.block(taken)
            for inner in graph.operations(taken)[:-1]:
                inner.move_before(op)
            _replace(op, graph.yielded(taken))
            return
        if op.name == "stablehlo.while":
            for block in graph.blocks(op):
                _set_shapes(op, block.arguments, map(graph.shape, op.operands))
        for block in graph.blocks(op):
            self.block(block)
        if self.replaces(op):
            return
        if (key := rule_key(op)) in RULES:
            self.replace(op, RULES[key](op, self._known))
        elif op.name == traits.BARRIER:
            _set_shapes(op, op.results, map(graph.shape, op.operands))
        elif op.name in traits.CONTROL_FLOW:
            _join(op)
        elif any(graph.is_dynamic(result.type) for result in op.results):
            self._infer(op)
        elif self._is_dynamic:
            op.verify()

    def _taken_branch(self, op: Operation) -> Block | None:
        """A branch that is not taken may hold ops for another platform, or invalid shapes."""
        if op.name not in ("stablehlo.if", "stablehlo.case"):
            return None
        if (selector := self._known.integers(op.operands[0])) is None:
            return None
        index = 1 - selector[0] if op.name == "stablehlo.if" else selector[0]
        return graph.blocks(op)[index if 0 <= index < len(op.regions) else -1]

    def _infer(self, op: Operation) -> None:
        if (shapes := result_shapes(op)) is not None:
            _set_shapes(op, op.results, shapes)
            op.verify()
            return
        op.verify()
        if op.name not in DEPRECATED or (values := decomposed(op)) is None:
            raise unsupported(op, "is supported only with a static result shape")
        self.replace(op, values)

    def replace(self, op: Operation, built: Value | Sequence[Value]) -> None:
        values = [built] if isinstance(built, ir.Value) else list(built)
        _verify(op, values)
        # MLIR reuses the memory of erased values, and new ones would be taken for them.
        for inner in graph.walk(op):
            arguments = (x for block in graph.blocks(inner) for x in block.arguments)
            self._known.forget([*inner.results, *arguments])
        _replace(op, values)


def _join(op: Operation) -> None:
    """Give the results of control flow the shapes on which all paths agree."""
    paths = [graph.yielded(block) for block in graph.blocks(op)]
    if op.name == "stablehlo.while":
        paths[0] = list(op.operands)
    first, *others = ([value.type for value in path] for path in paths)
    if any(types != first for types in others):
        raise data_dependent(op)
    _set_shapes(op, op.results, map(graph.shape, paths[0]))


def _check_shapes(op: Operation, types: Iterable[Any], shapes: Iterable[Shape]) -> None:
    for type_, shape in zip(types, shapes, strict=True):
        if isinstance(type_, ir.RankedTensorType) and not graph.admits(type_.shape, shape):
            raise shape_error(op, f"has the shape {shape} where it declares {type_}")


def _set_shapes(op: Operation, values: Sequence[Value], shapes: Iterable[Shape]) -> None:
    for value, shape in zip(values, shapes, strict=True):
        _check_shapes(op, [value.type], [shape])
        if graph.is_dynamic(value.type):
            value.set_type(ir.RankedTensorType.get(list(shape), value.type.element_type))


def _replace(op: Operation, values: Sequence[Value]) -> None:
    _check_shapes(op, [result.type for result in op.results], map(graph.shape, values))
    graph.replace(op, values)


def _verify(op: Operation, values: Sequence[Value]) -> None:
    for value in values:
        if (producer := graph.producer(value)) is not None:
            producer.verify()
    if op.name.endswith(".custom_call"):
        # Nothing has verified the types that a custom call declares.
        for result, value in zip(op.results, values, strict=True):
            if graph.dtype(result) is not graph.dtype(value):
                raise shape_error(op, f"gives {value.type} where it declares {result.type}")
