"""Questions about values, ops, blocks and functions, whatever their dialect."""

import math
from collections.abc import Iterable, Iterator, Mapping, MutableMapping, Sequence

from hloom.dialect import callbacks, dtypes
from hloom.dialect.bindings import Attribute, Block, Module, Operation, Type, Value, func, ir

Shape = tuple[int, ...]

FUSION = "hloom.fusion"


def shape(value: Value) -> Shape:
    return tuple(value.type.shape)


def rank(value: Value) -> int:
    return int(value.type.rank)


def size(value: Value) -> int:
    return math.prod(value.type.shape)


def dtype(value: Value) -> dtypes.DType:
    return dtypes.from_mlir(value.type.element_type)


def size_in_bytes(value: Value) -> int:
    return size(value) * dtype(value).bytes


def is_dynamic(type_: Type) -> bool:
    return isinstance(type_, ir.RankedTensorType) and not type_.has_static_shape


def admits(declared: Sequence[int], actual: Sequence[int]) -> bool:
    """Whether a shape fits a declared one, in which a negative size stands for any."""
    pairs = zip(declared, actual, strict=False)
    return len(declared) == len(actual) and all(size < 0 or size == other for size, other in pairs)


def producer(value: Value, *names: str) -> Operation | None:
    """The op that defines `value`; None for a block argument, or an op not among `names`."""
    owner = value.owner
    if isinstance(owner, ir.Block):
        return None
    op = owner.operation
    return op if not names or op.name in names else None


def users(value: Value) -> list[Operation]:
    """One entry for each use."""
    return [use.owner.operation for use in value.uses]


def is_unused(value: Value) -> bool:
    return next(iter(value.uses), None) is None


def has_one_use(value: Value) -> bool:
    uses = iter(value.uses)
    return next(uses, None) is not None and next(uses, None) is None


def body(op: Operation, region: int = 0) -> Block:
    return op.regions[region].blocks[0]


def operations(block: Block) -> list[Operation]:
    """A snapshot of the block's ops, which stays good while ops are added or erased."""
    return [op.operation for op in block.operations]


def terminator(block: Block) -> Operation:
    try:
        # Indexing from the end would count the ops of the block.
        last: Operation = ir.InsertionPoint.at_block_terminator(block).ref_operation
    except ValueError:
        # MLIR does not know that an op without a dialect, such as `hloom.yield`, ends a block.
        return block.operations[-1].operation
    return last


def yielded(block: Block) -> list[Value]:
    return list(terminator(block).operands)


def blocks(op: Operation) -> list[Block]:
    return [block for region in op.regions for block in region.blocks]


def walk(op: Operation, only: type | None = None) -> list[Operation]:
    """A snapshot of `op` and all ops inside it, each after those it contains.

    `only` is a class of ops, such as `llvm.LoadOp`. Python then never sees the others.
    """
    found: list[Operation] = []
    advance = ir.WalkResult.ADVANCE

    def visit(inner: Operation) -> object:
        found.append(inner)
        return advance

    with callbacks.Guarded(visit, ir.WalkResult.INTERRUPT) as callback:
        op.walk(callback, op_class=only)
    return found


def types(op: Operation) -> set[Type]:
    """The types of all values that `op` and the ops inside it define."""
    inside = walk(op)
    found = {type_ for inner in inside for type_ in inner.results.types}
    nested = (block for inner in inside if len(inner.regions) for block in blocks(inner))
    return found.union(*(block.arguments.types for block in nested))


def captures(op: Operation) -> list[Value]:
    """The values that the regions of `op` use and do not define, in order of first use."""
    if not len(op.regions):
        return []
    inside = walk(op)
    defined = {value for inner in inside for value in inner.results}
    defined |= {value for inner in inside for block in blocks(inner) for value in block.arguments}
    used = (value for inner in inside[:-1] for value in inner.operands)
    return list(dict.fromkeys(value for value in used if value not in defined))


def replace(op: Operation, values: Iterable[Value]) -> None:
    """Send the users of `op` to `values`, and erase it."""
    for result, value in zip(op.results, values, strict=True):
        result.replace_all_uses_with(value)
    op.erase()


def clone(op: Operation, mapping: MutableMapping[Value, Value]) -> Operation:
    """Copy `op` to the insertion point. `mapping` gives its inputs, and gains its results."""
    copy = op.clone().operation
    for inner in walk(copy) if len(copy.regions) else [copy]:
        for position, operand in enumerate(inner.operands):
            if operand in mapping:
                inner.operands[position] = mapping[operand]
    mapping.update(zip(op.results, copy.results, strict=True))
    return copy


def outermost(op: Operation | None = None) -> Operation:
    """The module that holds `op`, or else the insertion point."""
    found: Operation = ir.InsertionPoint.current.block.owner.operation if op is None else op
    while found.parent is not None:
        found = found.parent
    return found


def decomposition(composite: Operation) -> Operation:
    symbols = ir.SymbolTable(outermost(composite))
    function: Operation = symbols[composite.attributes["decomposition"].value].operation
    return function


def rebuilt(
    op: Operation,
    operands: Iterable[Value],
    sizes: Sequence[int],
    changes: Mapping[str, Attribute] | None = None,
) -> Value:
    """A copy of an op with one result, on other operands and with another shape."""
    operands = list(operands)
    copy = clone(op, {})
    for position, operand in enumerate(operands):
        copy.operands[position] = operand
    for name, attribute in (changes or {}).items():
        copy.attributes[name] = attribute
    copy.result.set_type(dtype(op.result).tensor(sizes))
    return copy.result


def inline(block: Block, arguments: Sequence[Value]) -> list[Value]:
    """Copy the ops of `block` to the insertion point, and return what it yields."""
    mapping = dict(zip(block.arguments, arguments, strict=True))
    for op in operations(block)[:-1]:
        clone(op, mapping)
    return [mapping.get(value, value) for value in yielded(block)]


def erase_dead(block: Block) -> None:
    """Erase the ops of `block` that have no use: no result that is read, and no side effect."""
    for op in reversed(operations(block)[:-1]):
        if len(op.results) and all(map(is_unused, op.results)):
            inside = walk(op) if len(op.regions) else [op]
            if not any(flag(inner, "has_side_effect") for inner in inside):
                op.erase()


def add_argument(function: Operation, type_: Type, location: ir.Location) -> Value:
    """A new last argument. `update_function_type` has to follow."""
    if "arg_attrs" in function.attributes:
        attributes = [*function.attributes["arg_attrs"], ir.DictAttr.get({})]
        function.attributes["arg_attrs"] = ir.ArrayAttr.get(attributes)
    return body(function).add_argument(type_, location)


def functions(module: Module) -> Iterator[Operation]:
    return (op for op in operations(module.body) if op.name == "func.func")


def is_fusion(function: Operation) -> bool:
    return FUSION in function.attributes


def is_public(function: Operation) -> bool:
    attributes = function.attributes
    return "sym_visibility" not in attributes or attributes["sym_visibility"].value == "public"


def programs(module: Module) -> list[Operation]:
    """The functions with a body that are not fusions."""
    return [f for f in functions(module) if not is_fusion(f) and len(f.regions[0].blocks)]


def symbol(function: Operation) -> str:
    return str(function.attributes["sym_name"].value)


def new_function(
    name: str, inputs: Sequence[Type], outputs: Sequence[Type], attributes: Mapping[str, Attribute]
) -> Operation:
    """A private function with an empty entry block, at the insertion point."""
    function = func.FuncOp(name, (list(inputs), list(outputs)), visibility="private")
    function.add_entry_block()
    for key, value in attributes.items():
        function.attributes[key] = value
    operation: Operation = function.operation
    return operation


def update_function_type(function: Operation) -> None:
    """Have a function declare the types that its body takes and returns."""
    block = body(function)
    type_ = ir.FunctionType.get(block.arguments.types, [value.type for value in yielded(block)])
    function.attributes["function_type"] = ir.TypeAttr.get(type_)


def attributes(op: Operation) -> dict[str, Attribute]:
    return {name: op.attributes[name] for name in op.attributes}


def integer(op: Operation, name: str) -> int:
    return int(op.attributes[name].value)


def integers(op: Operation, name: str, default: Sequence[int] = ()) -> Shape:
    """An attribute that is a list of integers, or `default` if it is absent."""
    attribute = op.attributes.get(name)
    # By position: an attribute's iterator ends in a C++ exception, which costs more than the rest.
    return tuple(
        default if attribute is None else map(attribute.__getitem__, range(len(attribute)))
    )


def flag(op: Operation, name: str) -> bool:
    """A boolean attribute that is false when absent."""
    return name in op.attributes and bool(op.attributes[name].value)


def i64_attribute(value: int) -> Attribute:
    return ir.IntegerAttr.get(ir.IntegerType.get_signless(64), value)


def array_attribute(values: Iterable[int]) -> Attribute:
    return ir.DenseI64ArrayAttr.get([int(value) for value in values])
