"""Vectorises linalg: computes the elements of a tensor at a symbolic index, a lane for each.

A tensor that is not in memory is computed by running the body of its `linalg.generic`, whose
reads lead on to other tensors. That is all the fusing there is. A value that is the same in every
lane stays a scalar.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeAlias

from hloom.dialect import graph, native
from hloom.dialect.bindings import Block, Operation, Value, arith, ir
from hloom.dialect.indexing.index import Index
from hloom.dialect.native import Var
from hloom.lowering.to_linalg.builder import LIMIT
from hloom.lowering.vectorize import shuffles
from hloom.lowering.vectorize.buffer import Buffer

# Where the elements of a tensor come from: memory, or the kernel that is being built.
Source: TypeAlias = Buffer | Callable[[Sequence[Index]], Var]


class Condition(NamedTuple):
    """That each of these indices is negative."""

    negatives: tuple[Index, ...]


@dataclass
class Trace:
    """What an evaluation did, for the kernel to choose its loops by."""

    loads: list[tuple[Buffer, Index]] = field(default_factory=list)
    reads: list[tuple[Value, Sequence[Index]]] = field(default_factory=list)
    conditions: list[Index] = field(default_factory=list)
    indices_as_data: list[Index] = field(default_factory=list)
    ops: list[str] = field(default_factory=list)


_Scalars: TypeAlias = dict[Value, Any]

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
    return lhs + rhs if isinstance(expr, ir.AffineAddExpr) else lhs * rhs.constant


def operand_index(generic: Operation, operand: int, loops: Sequence[Index]) -> list[Index]:
    exprs = generic.attributes["indexing_maps"][operand].value.results
    return [apply_map(expr, loops) for expr in exprs]


class Evaluator:
    """Builds at the insertion point, and reuses what it built. Use one for each block of code."""

    def __init__(self, sources: Mapping[Value, Source], trace: Trace | None = None) -> None:
        self._sources = sources
        self.trace = trace or Trace()
        self._known: dict[tuple[Value, tuple[Index, ...]], Var] = {}
        self._mask: Var | None = None

    def read(self, tensor: Value, index: Sequence[Index]) -> Var:
        key = (tensor, tuple(index))
        known = self._known.get(key)
        if known is None:
            known = self._known[key] = self._compute(tensor, index)
        return known

    def read_operand(self, generic: Operation, operand: int, loops: Sequence[Index]) -> Var:
        return self.read(generic.operands[operand], operand_index(generic, operand, loops))

    def call(self, block: Block, arguments: Sequence[Var]) -> list[Var]:
        """Run a reducer or a comparator on vectors."""
        return self._run(block, dict(zip(block.arguments, arguments, strict=True)), ())

    def scalar(self, value: Value) -> Any:
        """A scalar or an index that the fusion computes outside any generic."""
        op = value.owner.operation
        return self._op(op, {operand: self.scalar(operand) for operand in _scalars(op)}, ())

    def _compute(self, tensor: Value, index: Sequence[Index]) -> Var:
        source = self._sources.get(tensor)
        if isinstance(source, Buffer):
            offset = source.offset(index)
            self.trace.loads.append((source, offset))
            self.trace.reads.append((tensor, index))
            return source.load(offset, self._mask)
        if source is not None:
            return source(index)
        op = tensor.owner.operation
        if op.name == "tensor.empty":
            return native.const(0, tensor.type.element_type)
        block = graph.body(op)
        scalars: _Scalars = {}
        for operand in range(len(op.operands) - 1):
            scalars[block.arguments[operand]] = self.read_operand(op, operand, index)
        return self._run(block, scalars, index)[0]

    def _run(self, block: Block, scalars: _Scalars, loops: Sequence[Index]) -> list[Var]:
        *ops, terminator = graph.operations(block)
        for op in ops:
            scalars[op.result] = self._op(op, scalars, loops)
        return [scalars[value] for value in terminator.operands]

    def _op(self, op: Operation, scalars: _Scalars, loops: Sequence[Index]) -> Any:
        name = op.name
        if name == "linalg.index":
            return loops[graph.integer(op, "dim")]
        if name == "tensor.extract":
            tensor, *index = op.operands
            return self.read(tensor, [scalars[i] for i in index])
        if name == "scf.if":
            return self._choose(op, scalars, loops)
        operands = [scalars[operand] for operand in op.operands]
        if operands and not isinstance(operands[0], Var):
            return self._symbolic(op, *operands)
        type_ = op.result.type
        if isinstance(type_, ir.IndexType):
            if name == "arith.constant":
                return Index(graph.integer(op, "value"))
            x = operands[0]
            return Index.of(x if x.lanes else x.resize(64), 0, graph.integer(op, LIMIT))
        self.trace.ops.append(name)
        lanes = next((x.lanes for x in operands if x.lanes), None)
        widened = ir.Operation.create(
            name,
            [native.vector_of(type_, lanes)],
            [native.splat(x, lanes).value for x in operands],
            dict(op.attributes.items()),
        )
        return Var(widened.result)

    def _symbolic(self, op: Operation, lhs: Any, rhs: Any = None) -> Index | Condition | Var:
        if op.name == "arith.index_cast":
            self.trace.indices_as_data.append(lhs)
            built: Var = lhs.build(op.result.type.width)
            return built
        if op.name == "arith.andi":
            return Condition(lhs.negatives + rhs.negatives)
        if op.name == "arith.cmpi":
            is_less = graph.integer(op, "predicate") == arith.CmpIPredicate.slt
            return Condition((lhs - rhs if is_less else rhs - lhs - 1,))
        return _INDEX_OPS[op.name](lhs, rhs)

    def _choose(self, op: Operation, scalars: _Scalars, loops: Sequence[Index]) -> Var:
        negatives: tuple[Index, ...] = scalars[op.operands[0]].negatives
        self.trace.conditions += negatives
        then, otherwise = graph.blocks(op)
        decided = [(negative, _negative_lanes(negative)) for negative in negatives]
        if any(lanes is not None and not any(lanes) for _, lanes in decided):
            return self._run(otherwise, scalars, loops)[0]
        open_ = [(negative, lanes) for negative, lanes in decided if not (lanes and all(lanes))]
        if not open_:
            return self._run(then, scalars, loops)[0]
        uniform = [negative for negative, _ in open_ if negative.width is None]
        varying = [(negative, lanes) for negative, lanes in open_ if negative.width]

        def inside() -> Var:
            if not varying:
                return self._run(then, scalars, loops)[0]
            if all(lanes for _, lanes in varying) and self._can_compress(scalars):
                taken = map(all, zip(*(lanes or () for _, lanes in varying), strict=True))
                return self._compressed(op, list(taken), scalars)
            return self._masked(op, _all_negative([n for n, _ in varying]), scalars, loops)

        if not uniform:
            return inside()
        lanes = next((x.width for x in scalars.values() if isinstance(x, Index) and x.width), None)
        return native.if_(
            _all_negative(uniform),
            lambda: [native.splat(self._nested(self._mask, inside), lanes)],
            lambda: [native.splat(self._branch(otherwise, self._mask, scalars, loops), lanes)],
            [native.vector_of(op.result.type, lanes)],
        )[0]

    def _nested(self, mask: Var | None, build: Callable[[], Var]) -> Var:
        """What is built under a condition must not be reused outside it."""
        known, outer = self._known, self._mask
        self._known, self._mask = dict(known), mask
        result = build()
        self._known, self._mask = known, outer
        return result

    def _branch(
        self, block: Block, mask: Var | None, scalars: _Scalars, loops: Sequence[Index]
    ) -> Var:
        return self._nested(mask, lambda: self._run(block, dict(scalars), loops)[0])

    def _masked(self, op: Operation, mask: Var, scalars: _Scalars, loops: Sequence[Index]) -> Var:
        """Both branches in all lanes, each reading only where it is taken."""
        values = [
            self._branch(block, lanes if self._mask is None else lanes & self._mask, scalars, loops)
            for block, lanes in zip(graph.blocks(op), (mask, ~mask), strict=True)
        ]
        return native.select(mask, *(native.splat(x, mask.lanes) for x in values))

    def _can_compress(self, scalars: _Scalars) -> bool:
        is_scattered = any(isinstance(x, Index) and x.is_scattered for x in scalars.values())
        return self._mask is None and not is_scattered

    def _compressed(self, op: Operation, taken: Sequence[bool], scalars: _Scalars) -> Var:
        """Each branch in just the lanes that take it, which are known."""
        parts, order = [], []
        for block, wanted in zip(graph.blocks(op), (True, False), strict=True):
            lanes = [lane for lane, is_taken in enumerate(taken) if is_taken == wanted]
            if lanes:
                indices = {k: x.take(lanes) for k, x in scalars.items() if isinstance(x, Index)}
                parts.append(native.splat(self._run(block, indices, ())[0], len(lanes)))
                order += lanes
        return shuffles.concatenate(parts).shuffle([order.index(i) for i in range(len(order))])


def _scalars(op: Operation) -> list[Value]:
    return [x for x in op.operands if not isinstance(x.type, ir.RankedTensorType)]


def _negative_lanes(index: Index) -> list[bool] | None:
    """Which lanes are negative, if that is known. One entry stands for all lanes."""
    low, high = index.bounds
    if high < 0 or low >= 0:
        return [high < 0]
    low, high = Index(index.constant, index.terms).bounds
    if index.lanes and all(high + x < 0 or low + x >= 0 for x in index.lanes):
        return [high + x < 0 for x in index.lanes]
    return None


def _all_negative(indices: Sequence[Index]) -> Var:
    result = indices[0].build_narrow() < 0
    for index in indices[1:]:
        result &= index.build_narrow() < 0
    return result
