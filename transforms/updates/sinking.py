"""Moves a sum to where its sparse term is made: before a reshape, and into branches."""

from hloom.dialect import graph, hlo
from hloom.dialect.bindings import Block, Operation, Value, ir
from hloom.transforms.updates.ordering import hoist
from hloom.transforms.updates.patches import COST_PER_WINDOW, Expressions, is_zero

_BRANCHES = ("stablehlo.case", "stablehlo.if")


class Sinker:
    def __init__(self) -> None:
        self.has_moved = False
        self._sparse: dict[Block, set[Value]] = {}

    def run(self, block: Block) -> None:
        """The sums that have moved are left unused."""
        for op in graph.operations(block):
            if op.name == "stablehlo.add" and graph.size(op.result) >= COST_PER_WINDOW:
                self._sink(op)

    def _sink(self, add: Operation) -> None:
        lhs, rhs = add.operands
        for total, term in ((lhs, rhs), (rhs, lhs)):
            op = graph.producer(term, "stablehlo.reshape", *_BRANCHES)
            if op is None or op.block != add.block or not graph.has_one_use(term):
                continue
            if not self._is_sparse(term) or self._is_sparse(total):
                continue
            if op.name == "stablehlo.reshape":
                ends = [(op, 0)]
            else:
                ends = [(graph.terminator(x), term.result_number) for x in graph.blocks(op)]
            if hoist([total], op):
                self.has_moved = True
                add.result.replace_all_uses_with(term)
                for end, position in ends:
                    self._add_before(end, position, total, add)
                return

    def _add_before(self, end: Operation, position: int, total: Value, add: Operation) -> None:
        term = end.operands[position]
        with ir.InsertionPoint(end), add.location:
            end.operands[position] = hlo.add(hlo.reshape(total, graph.shape(term)), term)
        self._sink(end.operands[position].owner.operation)

    def _is_sparse(self, value: Value) -> bool:
        op = graph.producer(value)
        if op is None or is_zero(value):
            return op is not None
        if op.name == "stablehlo.reshape":
            return self._is_sparse(op.operands[0])
        if op.name in _BRANCHES:
            ends = map(graph.terminator, graph.blocks(op))
            return all(self._is_sparse(end.operands[value.result_number]) for end in ends)
        if op.block not in self._sparse:
            self._sparse[op.block] = Expressions(op.block).sparse
        return value in self._sparse[op.block]
