"""Runs linalg at a symbolic index.

A tensor that is not in memory is computed by running the body of its `linalg.generic`, whose
reads lead on to other tensors. That is all the fusing there is. Indices and conditions on them are
worked out here; what becomes of data is up to a subclass.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Generic, NamedTuple, TypeAlias, TypeVar

from hloom.dialect import graph
from hloom.dialect.bindings import Block, Operation, Type, Value, arith, ir
from hloom.dialect.indexing.index import Index
from hloom.lowering.to_linalg.builder import LIMIT
from hloom.lowering.vectorize.buffer import Layout

Data = TypeVar("Data")
Memory = TypeVar("Memory", bound=Layout)

# For each value of a body: data, an `Index` or a `Condition`.
Scalars: TypeAlias = dict[Value, Any]
# An index that must be negative, and the lanes in which it is, if that is known.
Test: TypeAlias = tuple[Index, list[bool] | None]


class Condition(NamedTuple):
    """That each of these indices is negative."""

    negatives: tuple[Index, ...]


@dataclass
class Trace(Generic[Memory]):
    """What a run did. `reads` has the tensor and the index of each load."""

    loads: list[tuple[Memory, Index]] = field(default_factory=list)
    reads: list[tuple[Value, Sequence[Index]]] = field(default_factory=list)
    conditions: list[Index] = field(default_factory=list)
    indices_as_data: list[Index] = field(default_factory=list)
    ops: list[str] = field(default_factory=list)


_INDEX_OPS: dict[str, Callable[[Index, Index], Index]] = {
    "arith.addi": lambda a, b: a + b,
    "arith.subi": lambda a, b: a - b,
    "arith.muli": lambda a, b: a * b.constant,
    "arith.divui": lambda a, b: a // b.constant,
    "arith.remui": lambda a, b: a % b.constant,
}


def apply_map(expr: Any, loops: Sequence[Index]) -> Index:
    if isinstance(expr, ir.AffineDimExpr):
        return loops[int(expr.position)]
    if isinstance(expr, ir.AffineConstantExpr):
        return Index(expr.value)
    lhs, rhs = apply_map(expr.lhs, loops), apply_map(expr.rhs, loops)
    if isinstance(expr, ir.AffineModExpr):
        return lhs  # Only a dimension's own size is ever the divisor.
    return lhs + rhs if isinstance(expr, ir.AffineAddExpr) else lhs * rhs.constant


def operand_index(generic: Operation, operand: int, loops: Sequence[Index]) -> list[Index]:
    exprs = generic.attributes["indexing_maps"][operand].value.results
    return [apply_map(expr, loops) for expr in exprs]


class Interpreter(ABC, Generic[Data, Memory]):
    """Computes each element once. A source is memory, or a function of the index."""

    def __init__(self, sources: Mapping[Value, Memory | Callable[[Sequence[Index]], Data]]) -> None:
        self._sources = sources
        self.trace: Trace[Memory] = Trace()
        self._known: dict[tuple[Value, tuple[Index, ...]], Data] = {}

    @abstractmethod
    def _load(self, memory: Memory, offset: Index) -> Data: ...

    @abstractmethod
    def _zero(self, element: Type) -> Data: ...

    @abstractmethod
    def _apply(self, op: Operation, operands: Sequence[Data]) -> Data: ...

    @abstractmethod
    def _as_index(self, x: Data, limit: int) -> Index: ...

    @abstractmethod
    def _as_data(self, index: Index, bits: int) -> Data: ...

    @abstractmethod
    def _undecided(
        self, op: Operation, tests: Sequence[Test], scalars: Scalars, loops: Sequence[Index]
    ) -> Data:
        """An `scf.if` whose branch the bounds of the indices do not settle."""

    def read(self, tensor: Value, index: Sequence[Index]) -> Data:
        key = (tensor, tuple(index))
        if key not in self._known:
            self._known[key] = self._compute(tensor, index)
        return self._known[key]

    def read_operand(self, generic: Operation, operand: int, loops: Sequence[Index]) -> Data:
        return self.read(generic.operands[operand], operand_index(generic, operand, loops))

    def call(self, block: Block, arguments: Sequence[Data]) -> list[Data]:
        """Run a reducer or a comparator."""
        return self._run(block, dict(zip(block.arguments, arguments, strict=True)), ())

    def scalar(self, value: Value) -> Any:
        """A scalar or an index that the fusion computes outside any generic."""
        op = value.owner.operation
        operands = (x for x in op.operands if not isinstance(x.type, ir.RankedTensorType))
        return self._op(op, {operand: self.scalar(operand) for operand in operands}, ())

    def _compute(self, tensor: Value, index: Sequence[Index]) -> Data:
        source = self._sources.get(tensor)
        if callable(source):
            return source(index)
        if source is not None:
            offset = source.offset(index)
            self.trace.loads.append((source, offset))
            self.trace.reads.append((tensor, index))
            return self._load(source, offset)
        op = tensor.owner.operation
        if op.name == "tensor.empty":
            return self._zero(tensor.type.element_type)
        block = graph.body(op)
        scalars: Scalars = {}
        for operand in range(len(op.operands) - 1):
            scalars[block.arguments[operand]] = self.read_operand(op, operand, index)
        return self._run(block, scalars, index)[0]

    def _run(self, block: Block, scalars: Scalars, loops: Sequence[Index]) -> list[Data]:
        *ops, terminator = graph.operations(block)
        for op in ops:
            scalars[op.result] = self._op(op, scalars, loops)
        return [scalars[value] for value in terminator.operands]

    def _op(self, op: Operation, scalars: Scalars, loops: Sequence[Index]) -> Any:
        name = op.name
        if name == "linalg.index":
            return loops[graph.integer(op, "dim")]
        if name == "tensor.extract":
            tensor, *index = op.operands
            return self.read(tensor, [scalars[i] for i in index])
        if name == "scf.if":
            return self._choose(op, scalars, loops)
        operands = [scalars[operand] for operand in op.operands]
        if operands and isinstance(operands[0], Index | Condition):
            return self._symbolic(op, *operands)
        if isinstance(op.result.type, ir.IndexType):
            if name == "arith.constant":
                return Index(graph.integer(op, "value"))
            return self._as_index(operands[0], graph.integer(op, LIMIT))
        self.trace.ops.append(name)
        return self._apply(op, operands)

    def _symbolic(self, op: Operation, lhs: Any, rhs: Any = None) -> Index | Condition | Data:
        if op.name == "arith.index_cast":
            self.trace.indices_as_data.append(lhs)
            return self._as_data(lhs, op.result.type.width)
        if op.name == "arith.andi":
            return Condition(lhs.negatives + rhs.negatives)
        if op.name == "arith.cmpi":
            is_less = graph.integer(op, "predicate") == arith.CmpIPredicate.slt
            return Condition((lhs - rhs if is_less else rhs - lhs - 1,))
        return _INDEX_OPS[op.name](lhs, rhs)

    def _choose(self, op: Operation, scalars: Scalars, loops: Sequence[Index]) -> Data:
        negatives: tuple[Index, ...] = scalars[op.operands[0]].negatives
        self.trace.conditions += negatives
        then, otherwise = graph.blocks(op)
        tests = [(x, _negative_lanes(x)) for x in map(_uniform_if_alike, negatives)]
        if any(lanes is not None and not any(lanes) for _, lanes in tests):
            return self._run(otherwise, scalars, loops)[0]
        if open_ := [(negative, lanes) for negative, lanes in tests if not (lanes and all(lanes))]:
            return self._undecided(op, open_, scalars, loops)
        return self._run(then, scalars, loops)[0]

    def _conditionally(self, build: Callable[[], Data]) -> Data:
        """What is computed under a condition must not be reused outside it."""
        known, self._known = self._known, dict(self._known)
        result = build()
        self._known = known
        return result


def _uniform_if_alike(index: Index) -> Index:
    """The first lane, if all have its sign because it moves in steps that jump over them."""
    if not index.lanes or not index.terms or index.is_scattered:
        return index
    step = math.gcd(*(n for _, n in index.terms))
    are_alike = len({(index.constant + lane) // step for lane in index.lanes}) == 1
    return index.uniform_part if are_alike else index


def _negative_lanes(index: Index) -> list[bool] | None:
    """Which lanes are negative, if that is known. One entry stands for all lanes."""
    low, high = index.bounds
    if high < 0 or low >= 0:
        return [high < 0]
    low, high = Index(index.constant, index.terms).bounds
    if index.lanes and all(high + x < 0 or low + x >= 0 for x in index.lanes):
        return [high + x < 0 for x in index.lanes]
    return None
