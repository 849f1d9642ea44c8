"""Recognises attention however it is spelt, and makes it one op, which never stores its scores."""

import itertools
from collections.abc import Iterator

from hloom.dialect import graph, hlo, traits
from hloom.dialect.bindings import Module, Operation, Value, ir
from hloom.dialect.passes import Options, module_pass
from hloom.transforms.attention import factors, formula, masks
from hloom.transforms.attention.composite import Attributes
from hloom.transforms.attention.dimensions import Dimensions, extent
from hloom.transforms.attention.factors import MismatchError
from hloom.transforms.attention.formula import Formula
from hloom.transforms.attention.reference import Reference, Sides
from hloom.transforms.fusion import blocks

# On a dot whose operand is a softmax or an exponential: why it is not attention.
REFUSAL = "hloom.not_attention"
# A block of longer queries or values leaves the cache. Contractions cut those into pieces.
_MAX_FEATURES = 1024


@module_pass("hloom-match-attention", optional=True)
def match_attention(module: Module, options: Options) -> None:
    """Make a composite of each product, softmax and product."""
    references = _References(module)
    for block in blocks.program_blocks(module):
        dots = [op for op in graph.operations(block) if op.name == "stablehlo.dot_general"]
        matches = 0
        for dot in dots:
            if match := _match(dot):
                with ir.InsertionPoint(match.last), dot.location:
                    match.replace(references)
                matches += 1
        if matches:
            graph.erase_dead(block)


def _match(dot: Operation) -> "_Match | None":
    reasons: list[MismatchError] = []
    for side in range(2):
        try:
            for found in formula.find(dot, side):
                try:
                    return _Match(found)
                except MismatchError as reason:
                    reasons.append(reason)
        except MismatchError as reason:
            reasons.append(reason)
    if reasons:
        dot.attributes[REFUSAL] = ir.StringAttr.get(str(reasons[0]))
    return None


class _References:
    """Names decompositions. Equal layers share one, and so later share a kernel."""

    def __init__(self, module: Module) -> None:
        self.body = module.body
        self._known: dict[str, str] = {}
        taken = {graph.symbol(function) for function in graph.functions(module)}
        self._names = (n for i in itertools.count() if (n := f"attention_{i}") not in taken)

    def share(self, function: Operation) -> str:
        text = function.get_asm(use_local_scope=True, assume_verified=True)
        if text in self._known:
            function.erase()
        else:
            self._known[text] = next(self._names)
            function.attributes["sym_name"] = ir.StringAttr.get(self._known[text])
        return self._known[text]


class _Match:
    """A formula that one op can replace. Raises `MismatchError` for any other."""

    def __init__(self, found: Formula) -> None:
        self._formula = found
        self._ops = {*found.inner_ops, *found.row_ops, found.last}
        if any(op.block != found.second.block for op in self._ops):
            raise MismatchError("a part of it is outside a loop or a branch")
        if not all(graph.size(x) for op in (found.first, found.second) for x in op.operands):
            raise MismatchError("it is empty")
        if any(graph.size(op.result) != graph.size(found.scores) for op in found.softmax_ops):
            raise MismatchError("a broadcast repeats the scores inside the softmax")
        self._check_uses()
        self._dims = dims = Dimensions(found)
        if max(extent(dims.depth), extent(dims.width)) > _MAX_FEATURES:
            raise MismatchError(f"a query or a value has over {_MAX_FEATURES} elements")
        if any(op.block != found.second.block for op in dims.outputs):
            dims.outputs = []
        self.last = dims.outputs[-1] if dims.outputs else found.last
        self._readers = list(self._early_readers())

    def _check_uses(self) -> None:
        found = self._formula
        for op in found.inner_ops:
            if not self._ops.issuperset(graph.users(op.result)):
                raise MismatchError(f"something else needs the result of {op.name}")
        for op in (found.second, *found.weight_ops):
            if sum(graph.producer(x) in self._ops for x in op.operands) != 1:
                raise MismatchError(f"{op.name} is not linear in the softmax")
        users = (user for op in found.row_ops for user in graph.users(op.result))
        self._has_statistics = not self._ops.issuperset(users)
        if self._has_statistics and (found.masked_sum is not None or len(found.guards) == 1):
            raise MismatchError("something else needs a sum that treats empty rows its own way")

    def _early_readers(self) -> Iterator[Operation]:
        """The ops that need a maximum or a sum, and stand before the place of the composite."""
        if not self._has_statistics:
            return
        ops = graph.operations(self.last.block)
        late: set[Value] = {self._formula.peak.result, self._formula.total.result}
        replaced = {*self._formula.inner_ops, self._formula.last, *self._dims.outputs}
        replaced |= {self._formula.peak, self._formula.total}
        for op in ops[ops.index(self._formula.peak) : ops.index(self.last) + 1]:
            needed = late.intersection([*op.operands, *graph.captures(op)])
            if op in replaced:
                if any(graph.producer(x) not in self._ops for x in needed):
                    raise MismatchError(f"{op.name} needs the maximum or the sum a second time")
            elif needed:
                if traits.has_side_effect(op) or op.name in traits.CONTROL_FLOW:
                    raise MismatchError(f"{op.name} needs the maximum or the sum early")
                late.update(op.results)
                yield op

    def replace(self, references: _References) -> None:
        found, dims = self._formula, self._dims
        outer = [*dims.batch, *dims.rows]
        order = [factor for factor in dims.strides(self.last.result) if factor in outer]
        permutation = tuple(outer.index(factor) for factor in order)
        attributes = Attributes(
            permutation,
            divides_result=bool(found.result_ops),
            zeroes_empty_rows=len(found.guards) == 2,
            filters_weights=masks.filters(found),
            selects_mask=masks.selects(found),
            adds_mask=masks.adds(found),
        )
        composite = self._composite(attributes, references)
        replacements = [(self.last.result, order + dims.width)]
        if self._has_statistics:
            replacements += [(found.peak.result, outer), (found.total.result, outer)]
        for result, (old, held) in zip(composite.results, replacements, strict=True):
            new = factors.restored(result, held, dims.strides(old), graph.shape(old))
            old.replace_all_uses_with(new)
        for reader in self._readers:
            reader.move_before(self.last)
        self._erase()

    def _composite(self, attributes: Attributes, references: _References) -> Operation:
        dims, sides = self._dims, Sides(self._formula)
        batch, rows = ([[factor] for factor in group] for group in (dims.batch, dims.rows))
        layouts = [*rows, dims.depth], [dims.keys, dims.depth], [dims.keys, dims.width]
        operands = [
            factors.arranged(x, strides, [*batch, *layout])
            for (x, strides), layout in zip(dims.operands, layouts, strict=True)
        ]
        operands += sides.inputs
        with ir.InsertionPoint(references.body):
            function = graph.new_function("attention", [x.type for x in operands], [], {})
        with ir.InsertionPoint(graph.body(function)):
            Reference(self._formula, dims, sides, function).build(attributes, self._has_statistics)
        graph.erase_dead(graph.body(function))
        graph.update_function_type(function)
        types = [x.type for x in graph.yielded(graph.body(function))]
        entries = {
            "name": ir.StringAttr.get(traits.ATTENTION),
            "composite_attributes": attributes.attribute(),
            "decomposition": ir.FlatSymbolRefAttr.get(references.share(function)),
        }
        return hlo.create("composite", operands, types, entries)

    def _erase(self) -> None:
        values = {op.result for op in (*self._ops, *self._dims.outputs)}
        while dead := list(filter(graph.is_unused, values)):
            values.difference_update(dead)
            for value in dead:
                value.owner.erase()
