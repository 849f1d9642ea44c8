"""Vectorises linalg: builds the elements of a tensor at a symbolic index, a lane for each.

A value that is the same in every lane stays a scalar.
"""

from collections.abc import Callable, Sequence
from typing import TypeAlias

from hloom.dialect import graph, native, views
from hloom.dialect.bindings import Block, Operation, Type, ir
from hloom.dialect.indexing.index import Index
from hloom.dialect.native import Var
from hloom.lowering.vectorize import shuffles
from hloom.lowering.vectorize.buffer import Buffer
from hloom.lowering.vectorize.interpreter import Interpreter, Scalars, Test

# Where the elements of a tensor come from: memory, or the kernel that is being built.
Source: TypeAlias = Buffer | Callable[[Sequence[Index]], Var]


class Evaluator(Interpreter[Var, Buffer]):
    """Builds at the insertion point, and reuses what it built. Use one for each block of code."""

    _mask: Var | None = None

    def _load(self, memory: Buffer, offset: Index) -> Var:
        return memory.load(offset, self._mask)

    def _zero(self, element: Type) -> Var:
        return native.const(0, element)

    def _apply(self, op: Operation, operands: Sequence[Var]) -> Var:
        lanes = next((x.lanes for x in operands if x.lanes), None)
        widened = ir.Operation.create(
            op.name,
            [native.vector_of(op.result.type, lanes)],
            [native.splat(x, lanes).value for x in operands],
            dict(op.attributes.items()),
        )
        return Var(widened.result)

    def _as_index(self, x: Var, limit: int) -> Index:
        return Index.of(x if x.lanes else x.resize(64), 0, limit)

    def _as_data(self, index: Index, bits: int) -> Var:
        return index.build(bits)

    def _undecided(
        self, op: Operation, tests: Sequence[Test], scalars: Scalars, loops: Sequence[Index]
    ) -> Var:
        then, otherwise = graph.blocks(op)
        uniform = [negative for negative, _ in tests if negative.width is None]
        varying = [(negative, lanes) for negative, lanes in tests if negative.width]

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
            lambda: [native.splat(self._conditionally(inside), lanes)],
            lambda: [native.splat(self._branch(otherwise, self._mask, scalars, loops), lanes)],
            [native.vector_of(op.result.type, lanes)],
        )[0]

    def _branch(
        self, block: Block, mask: Var | None, scalars: Scalars, loops: Sequence[Index]
    ) -> Var:
        outer, self._mask = self._mask, mask
        result = self._conditionally(lambda: self._run(block, dict(scalars), loops)[0])
        self._mask = outer
        return result

    def _masked(self, op: Operation, mask: Var, scalars: Scalars, loops: Sequence[Index]) -> Var:
        """Both branches in all lanes, each reading only where it is taken."""
        values = [
            self._branch(block, lanes if self._mask is None else lanes & self._mask, scalars, loops)
            for block, lanes in zip(graph.blocks(op), (mask, ~mask), strict=True)
        ]
        return native.select(mask, *(native.splat(x, mask.lanes) for x in values))

    def _can_compress(self, scalars: Scalars) -> bool:
        is_scattered = any(isinstance(x, Index) and x.is_scattered for x in scalars.values())
        return self._mask is None and not is_scattered

    def _compressed(self, op: Operation, taken: Sequence[bool], scalars: Scalars) -> Var:
        """Each branch in just the lanes that take it, which are known."""
        parts, order = [], []
        for block, wanted in zip(graph.blocks(op), (True, False), strict=True):
            lanes = [lane for lane, is_taken in enumerate(taken) if is_taken == wanted]
            if lanes:
                indices = {k: x.take(lanes) for k, x in scalars.items() if isinstance(x, Index)}
                parts.append(native.splat(self._run(block, indices, ())[0], len(lanes)))
                order += lanes
        return shuffles.concatenate(parts).shuffle(views.inverse(order))


def _all_negative(indices: Sequence[Index]) -> Var:
    result = indices[0].build_narrow() < 0
    for index in indices[1:]:
        result &= index.build_narrow() < 0
    return result
