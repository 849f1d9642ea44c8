"""Tuples, futures, tokens and tensor encodings, none of which is left at run time."""

from collections.abc import Iterable, Sequence

from hloom.dialect import constants, graph, hlo
from hloom.dialect.bindings import Block, Module, Operation, Type, Value, ir, stablehlo
from hloom.dialect.dtypes import BOOL

# Ops run in program order, so a token has nothing to say. JAX passes one as this tensor too.
_TOKEN_SHAPE = (0,)
_PASS_THROUGH = ("stablehlo.tuple", "stablehlo.async_done")
ALIASES = "output_operand_aliases"


def tuple_leaves(types: Iterable[Type]) -> list[Type]:
    """The types, with each tuple or future replaced by its elements."""
    leaves = []
    for type_ in types:
        if isinstance(type_, ir.TupleType):
            leaves += tuple_leaves(map(type_.get_type, range(type_.num_types)))
        elif _is_future(type_):
            leaves += tuple_leaves(stablehlo.FutureType(type_).types)
        else:
            leaves.append(type_)
    return leaves


def leaf_types(types: Iterable[Type]) -> list[Type]:
    """The tensors that stand for values of these types, in order."""
    leaves = []
    for type_ in tuple_leaves(types):
        if type_ == stablehlo.TokenType.get():
            leaves.append(BOOL.tensor(_TOKEN_SHAPE))
        elif isinstance(type_, ir.RankedTensorType) and type_.encoding is not None:
            leaves.append(ir.RankedTensorType.get(type_.shape, type_.element_type))
        else:
            leaves.append(type_)
    return leaves


def is_structured(type_: Type) -> bool:
    return leaf_types([type_]) != [type_]


def flatten_structure(module: Module) -> None:
    """Replace each tuple by its tensors and each token by an empty one, and drop encodings."""
    for function in graph.programs(module):
        _keep_token_order(function)
        declared = leaf_types(function.attributes["function_type"].value.results)
        _Flattener().run(function)
        type_ = ir.FunctionType.get(graph.body(function).arguments.types, declared)
        function.attributes["function_type"] = ir.TypeAttr.get(type_)


def _keep_token_order(function: Operation) -> None:
    """An empty tensor orders nothing, but calls with side effects run in program order."""
    for op in graph.walk(function):
        if op.name == "stablehlo.custom_call":
            types = tuple_leaves(value.type for value in (*op.operands, *op.results))
            if stablehlo.TokenType.get() in types:
                op.attributes["has_side_effect"] = ir.BoolAttr.get(True)


class _Flattener:
    def __init__(self) -> None:
        self._leaves: dict[Value, list[Value]] = {}
        # What has been replaced stays until the end, since its values are the keys above.
        self._old_ops: list[Operation] = []
        self._old_arguments: list[tuple[Block, int]] = []

    def run(self, function: Operation) -> None:
        self._block(graph.body(function))
        for op in reversed(self._old_ops):
            op.erase()
        for block, count in self._old_arguments:
            for _ in range(count):
                block.erase_argument(0)
        for name in ("arg_attrs", "res_attrs") if self._leaves else ():
            if name in function.attributes:
                del function.attributes[name]

    def _flat(self, values: Iterable[Value]) -> list[Value]:
        return [leaf for value in values for leaf in self._leaves.get(value, [value])]

    def _bind(self, values: Iterable[Value], leaves: Sequence[Value]) -> None:
        remaining = iter(leaves)
        for value in values:
            if _has_tuple([value]):
                self._leaves[value] = [next(remaining) for _ in leaf_types([value.type])]
            else:
                value.replace_all_uses_with(next(remaining))

    def _block(self, block: Block) -> None:
        arguments = list(block.arguments)
        if _has_tuple(arguments):
            types = leaf_types(value.type for value in arguments)
            self._bind(arguments, [block.add_argument(t, ir.Location.unknown()) for t in types])
            self._old_arguments.append((block, len(arguments)))
        else:
            _retype(arguments)
        for op in graph.operations(block):
            with ir.InsertionPoint(op), op.location:
                leaves = self._replacement(op)
            if leaves is None:
                _retype(op.results)
                for inner in graph.blocks(op):
                    self._block(inner)
            else:
                self._bind(op.results, leaves)
                self._old_ops.append(op)

    def _replacement(self, op: Operation) -> list[Value] | None:
        if op.name in _PASS_THROUGH:
            return self._flat(op.operands)
        if op.name == "stablehlo.async_start":
            return graph.inline(graph.body(op), self._flat(op.operands))
        if op.name in ("stablehlo.after_all", "stablehlo.create_token"):
            return [hlo.full(_TOKEN_SHAPE, False, BOOL)]
        if op.name == "stablehlo.constant" and op.result.type.encoding is not None:
            return [hlo.constant(constants.read(op))]
        if op.name == "stablehlo.get_tuple_element":
            (whole,) = op.operands
            positions = _leaf_positions(whole.type, [graph.integer(op, "index")])
            return [self._leaves[whole][position] for position in positions]
        if not _has_tuple([*op.operands, *op.results]):
            return None
        types = leaf_types(value.type for value in op.results)
        operands, attributes = self._flat(op.operands), graph.attributes(op)
        if ALIASES in attributes:
            attributes[ALIASES] = _flat_aliases(op, has_one_result=len(types) == 1)
        new = ir.Operation.create(op.name, types, operands, attributes, regions=len(op.regions))
        for block, region in zip(graph.blocks(op), new.regions, strict=True):
            block.append_to(region)
            self._block(region.blocks[0])
        return list(new.results)


def _leaf_positions(type_: Type, path: Sequence[int]) -> range:
    """Where, among the leaves of `type_`, lie those of the element that `path` leads to."""
    start = 0
    for index in path:
        start += len(leaf_types(map(type_.get_type, range(index))))
        type_ = type_.get_type(index)
    return range(start, start + len(leaf_types([type_])))


def _flat_aliases(op: Operation, has_one_result: bool) -> ir.ArrayAttr:
    """The aliases of a custom call, between the leaves of its operands and of its results."""
    inputs = ir.TupleType.get_tuple([x.type for x in op.operands])
    output = op.result.type if len(op.results) == 1 else ir.TupleType.get_tuple(op.results.types)
    flat = []
    for alias in map(stablehlo.OutputOperandAlias, op.attributes[ALIASES]):
        operands = _leaf_positions(inputs, [alias.operand_index, *alias.operand_tuple_indices])
        results = _leaf_positions(output, alias.output_tuple_indices)
        flat += [
            stablehlo.OutputOperandAlias.get([] if has_one_result else [result], operand, [])
            for operand, result in zip(operands, results, strict=True)
        ]
    return ir.ArrayAttr.get(flat)


def _has_tuple(values: Iterable[Value]) -> bool:
    return any(isinstance(x.type, ir.TupleType) or _is_future(x.type) for x in values)


def _is_future(type_: Type) -> bool:
    return bool(stablehlo.FutureType.isinstance(type_))


def _retype(values: Iterable[Value]) -> None:
    for value in values:
        value.set_type(*leaf_types([value.type]))
