"""Turns groups into functions, and calls them where their ops stood."""

import itertools
from collections.abc import Mapping, Sequence

from hloom.dialect import graph
from hloom.dialect.bindings import Attribute, Block, Module, Operation, Value, func, ir
from hloom.transforms.fusion import kinds
from hloom.transforms.fusion.groups import Group
from hloom.transforms.fusion.kinds import Kind


class Outliner:
    """Adds fusions to one module. Equal fusions share a function."""

    def __init__(self, module: Module) -> None:
        self._module = module
        self._functions: dict[str, str] = {}
        taken = {graph.symbol(function) for function in graph.functions(module)}
        self._names = (n for i in itertools.count() if (n := f"fusion_{i}") not in taken)

    def rewrite(self, block: Block, groups: Sequence[Group]) -> None:
        ops = graph.operations(block)
        stored: dict[Value, Value] = {}
        for group in groups:
            with ir.InsertionPoint(ops[group.position]):
                self._call(group, stored)
        for value, result in stored.items():
            value.replace_all_uses_with(result)
        grouped = {position for group in groups for position in group.all_ops()}
        for position, op in reversed(list(enumerate(ops))):
            if position in grouped and all(map(graph.is_unused, op.results)):
                op.erase()

    def _call(self, group: Group, stored: dict[Value, Value], is_stage: bool = False) -> None:
        """Call the function of `group`, and record in `stored` what stands for its roots."""
        ops = [op for _, op in sorted(group.all_ops().items())]
        tied = _tied(group)
        inputs = _inputs(group, ops, len(tied))
        with ir.Location.fused([op.location for op in ops]):
            attributes = _attributes(group, [*tied, *inputs], len(tied))
            if is_stage:
                attributes[kinds.STAGE] = ir.UnitAttr.get()
            function = self._function([*tied, *inputs], group.roots, attributes)
            arguments = list(graph.body(function).arguments)
            with ir.InsertionPoint(graph.body(function)):
                mapping = dict(zip(inputs, arguments[len(tied) :], strict=True))
                for stage in group.stages:
                    self._call(stage, mapping, is_stage=True)
                for op in () if group.stages else ops:
                    copy = graph.clone(op, mapping)
                    for index in range(len(tied) if op is group.anchor else 0):
                        copy.operands[index] = arguments[index]
                func.ReturnOp([mapping[root] for root in group.roots])
            operands = [stored.get(value, value) for value in (*tied, *inputs)]
            call = func.CallOp([root.type for root in group.roots], self._share(function), operands)
        if group.refusals:
            reasons = [ir.StringAttr.get(reason) for reason in group.refusals]
            call.attributes[kinds.REFUSALS] = ir.ArrayAttr.get(reasons)
        stored.update(zip(group.roots, call.results, strict=True))

    def _function(
        self, inputs: Sequence[Value], roots: Sequence[Value], attributes: Mapping[str, Attribute]
    ) -> Operation:
        with ir.InsertionPoint(self._module.body):
            types = [value.type for value in inputs], [root.type for root in roots]
            return graph.new_function("fusion", *types, attributes)

    def _share(self, function: Operation) -> str:
        """Name `function`, or erase it and return the name of its equal."""
        text = function.get_asm(use_local_scope=True, assume_verified=True)
        if text in self._functions:
            function.erase()
        else:
            self._functions[text] = next(self._names)
            function.attributes["sym_name"] = ir.StringAttr.get(self._functions[text])
        return self._functions[text]


def _tied(group: Group) -> list[Value]:
    if group.anchor is None:
        return []
    return list(group.anchor.operands)[: kinds.tied_operands(group.anchor)]


def _inputs(group: Group, ops: Sequence[Operation], tied: int) -> list[Value]:
    """What the group reads. A tied operand that is read as well gets a second argument."""
    if group.stages:
        stored = {root for stage in group.stages for root in stage.roots}
        needs = (_inputs(stage, list(stage.ops.values())[::-1], 0) for stage in group.stages)
        return list(dict.fromkeys(x for values in needs for x in values if x not in stored))
    computed = {result for op in ops for result in op.results}
    used = (
        value
        for op in ops
        for value in (*list(op.operands)[tied if op is group.anchor else 0 :], *graph.captures(op))
    )
    return list(dict.fromkeys(value for value in used if value not in computed))


def _attributes(group: Group, arguments: Sequence[Value], tied: int) -> dict[str, Attribute]:
    attributes = {graph.FUSION: ir.StringAttr.get(group.kind.value)}
    if tied:
        attributes[kinds.TIED] = graph.i64_attribute(tied)
    if group.kind is Kind.ROWS:
        attributes[kinds.ROW_DIMS] = graph.i64_attribute(group.row_dims)
    if group.kind is Kind.LOOP:
        pairs = [
            (index, number)
            for index, value in enumerate(arguments)
            if all(read.is_identity for read in group.inputs[value])
            for number, root in enumerate(group.roots)
            if graph.size_in_bytes(root) == graph.size_in_bytes(value)
        ]
        if pairs:
            attributes[kinds.OVERWRITES] = graph.array_attribute(itertools.chain(*pairs))
    return attributes
