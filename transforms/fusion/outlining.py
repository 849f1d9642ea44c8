"""Turns groups into functions, and calls them where their ops stood."""

import itertools
from collections.abc import Hashable, Sequence

from hloom.dialect import graph
from hloom.dialect.bindings import Attribute, Module, Operation, Value, func, ir
from hloom.transforms.fusion import kinds
from hloom.transforms.fusion.dataflow import Dataflow, Node, Tensor
from hloom.transforms.fusion.groups import Group
from hloom.transforms.fusion.kinds import Kind


class _Kernel:
    """A group as a function.

    Attributes:
        arguments: A tied operand that is read as well is there twice.
        key: Equal for kernels that can share their function.
    """

    def __init__(self, group: Group, is_stage: bool = False) -> None:
        self.group, self.is_stage = group, is_stage
        self.nodes = [group.nodes[at] for at in sorted(group.nodes)]
        self.stages = [_Kernel(stage, is_stage=True) for stage in group.stages]
        anchor = group.anchor
        self.tied = anchor.operands[: anchor.form.tied_operands] if anchor else []
        parts: list[tuple[Hashable, Sequence[Tensor], Sequence[Tensor]]] = [
            *(((node.form, node.forms_fma), self._uses(node), node.results) for node in self.nodes),
            *((self._of_call(stage), stage.arguments, stage.group.roots) for stage in self.stages),
        ]
        numbers: dict[Tensor, int] = {}
        inputs, body = [], []
        for what, uses, results in parts:
            for x in uses:
                if x not in numbers:
                    numbers[x] = len(numbers)
                    inputs.append(x)
            body.append((what, *[numbers[x] for x in uses]))
            for x in results:
                numbers[x] = len(numbers)
        self.arguments: list[Tensor] = [*self.tied, *inputs]
        roots = tuple(numbers[x] for x in group.roots)
        self.key: Hashable = (tuple(body), roots, is_stage, tuple(group.block))

    def _uses(self, node: Node) -> Sequence[Tensor]:
        return [
            *node.operands[len(self.tied) if node is self.group.anchor else 0 :],
            *node.captures,
        ]

    def _of_call(self, stage: "_Kernel") -> Hashable:
        cuts = tuple((axis.parts, axis.dimensions[stage.group]) for axis in self.group.axes)
        return stage.key, cuts, tuple(stage.group.refusals)

    def location(self) -> ir.Location:
        nodes = self.group.all_nodes()
        return ir.Location.fused([nodes[at].op.location for at in sorted(nodes)])


class Outliner:
    """Adds fusions to one module. Equal fusions share a function."""

    def __init__(self, module: Module) -> None:
        self._module = module
        self._callees: dict[Hashable, Attribute] = {}
        taken = {graph.symbol(function) for function in graph.functions(module)}
        self._names = (n for i in itertools.count() if (n := f"fusion_{i}") not in taken)

    def rewrite(self, flow: Dataflow, groups: Sequence[Group]) -> None:
        stored: dict[Tensor, Value] = {}
        for group in groups:
            with ir.InsertionPoint(flow.ops[group.position]):
                self._call(_Kernel(group), stored)
        for x, result in stored.items():
            x.value.replace_all_uses_with(result)
        grouped = {position for group in groups for position in group.all_nodes()}
        for node in reversed(flow.nodes):
            if node.position in grouped and all(graph.is_unused(x.value) for x in node.results):
                node.op.erase()

    def _call(self, kernel: _Kernel, stored: dict[Tensor, Value]) -> Operation:
        """Call the function of `kernel`, and record in `stored` what stands for its roots."""
        group, location = kernel.group, kernel.location()
        callee = self._callees.get(kernel.key)
        if callee is None:
            with location:
                callee = self._callees[kernel.key] = self._function(kernel)
        attributes = {"callee": callee}
        if reasons := dict.fromkeys([*group.refusals, *group.neighbours]):
            attributes[kinds.REFUSALS] = ir.ArrayAttr.get([ir.StringAttr.get(x) for x in reasons])
        operands = [stored.get(x, x.value) for x in kernel.arguments]
        types = [root.type.mlir for root in group.roots]
        call = ir.Operation.create("func.call", types, operands, attributes, loc=location)
        stored.update(zip(group.roots, call.results, strict=True))
        return call

    def _function(self, kernel: _Kernel) -> Attribute:
        group, tied = kernel.group, len(kernel.tied)
        attributes = _attributes(group, kernel.arguments, tied)
        if kernel.is_stage:
            attributes[kinds.STAGE] = ir.UnitAttr.get()
        with ir.InsertionPoint(self._module.body):
            types = ([x.type.mlir for x in xs] for xs in (kernel.arguments, group.roots))
            function = graph.new_function("fusion", next(types), next(types), attributes)
        arguments = list(graph.body(function).arguments)
        inside = dict(zip(kernel.arguments[tied:], arguments[tied:], strict=True))
        with ir.InsertionPoint(graph.body(function)):
            for stage in kernel.stages:
                dimensions = graph.array_attribute(x.dimensions[stage.group] for x in group.axes)
                self._call(stage, inside).attributes[kinds.ROW_DIMS] = dimensions
            for node in kernel.nodes:
                _copy(node, arguments[:tied] if node is group.anchor else (), inside)
            func.ReturnOp([inside[root] for root in group.roots])
        name = next(self._names)
        function.attributes["sym_name"] = ir.StringAttr.get(name)
        return ir.FlatSymbolRefAttr.get(name)


def _copy(node: Node, tied: Sequence[Value], inside: dict[Tensor, Value]) -> None:
    if node.captures:
        copy = graph.clone(node.op, {x.value: inside[x] for x in node.captures})
    else:
        copy = node.op.clone().operation
    operands = copy.operands
    for position, x in enumerate(node.operands):
        operands[position] = tied[position] if position < len(tied) else inside[x]
    if node.forms_fma:
        copy.attributes[kinds.CONTRACT] = ir.UnitAttr.get()
    elif node.name == "stablehlo.multiply" and kinds.CONTRACT in copy.attributes:
        del copy.attributes[kinds.CONTRACT]
    inside.update(zip(node.results, copy.results, strict=True))


def _attributes(group: Group, arguments: Sequence[Tensor], tied: int) -> dict[str, Attribute]:
    attributes = {graph.FUSION: ir.StringAttr.get(group.kind.value)}
    if tied:
        attributes[kinds.TIED] = graph.i64_attribute(tied)
    if group.kind is Kind.ROWS:
        attributes[kinds.ROWS] = graph.array_attribute(axis.parts for axis in group.axes)
        attributes[kinds.BLOCK] = graph.array_attribute(group.block)
    if group.kind is Kind.LOOP:
        pairs = [
            (index, number)
            for index, x in enumerate(arguments)
            if all(read.place.is_identity for read in group.inputs[x])
            for number, root in enumerate(group.roots)
            if root.type.bytes == x.type.bytes
        ]
        if pairs:
            attributes[kinds.OVERWRITES] = graph.array_attribute(itertools.chain(*pairs))
    return attributes
