"""Choosing the function to compile, and reading its signature."""

from hloom.compiler.specialization import Specialization
from hloom.dialect import dtypes, graph, hlo
from hloom.dialect.bindings import Module, Operation, Type, ir, stablehlo
from hloom.dialect.errors import CompileError, unsupported
from hloom.dialect.graph import Shape
from hloom.runtime import Signature, TensorSpec
from hloom.transforms import prepare
from hloom.transforms.normalize import inline_and_flatten
from hloom.transforms.normalize.encodings import DECLARED_TYPE
from hloom.transforms.normalize.structure import leaf_types, tuple_leaves

MAIN = "main"


def select(module: Module, entry: str) -> Operation:
    """Leave `entry` as the only public function, so that normalisation drops the rest."""
    # What `hloom-opt` prints may have been through that pass.
    prepare.undo(module)
    functions = {graph.symbol(function): function for function in graph.programs(module)}
    if not isinstance(entry, str) or entry not in functions:
        public = [name for name, function in functions.items() if graph.is_public(function)]
        names = ", ".join(f"@{name}" for name in public or functions)
        present = f"it has {names}" if names else "it defines none"
        raise CompileError(f"the module has no function @{entry}; {present}")
    for function in graph.functions(module):
        function.attributes["sym_visibility"] = ir.StringAttr.get("private")
    functions[entry].attributes["sym_visibility"] = ir.StringAttr.get("public")
    return functions[entry]


def rename_to_main(module: Module, function: Operation) -> None:
    """Give the entry a name that is a valid native symbol. Nothing may refer to it."""
    name = graph.symbol(function)
    for other in graph.functions(module):
        if name != MAIN and graph.symbol(other) == MAIN:
            for user in graph.functions(module):
                ir.SymbolTable.replace_all_symbol_uses(MAIN, name, user)
            ir.SymbolTable.set_symbol_name(other, name)
    ir.SymbolTable.set_symbol_name(function, MAIN)


def signature(function: Operation) -> Signature:
    key = DECLARED_TYPE if DECLARED_TYPE in function.attributes else "function_type"
    type_ = function.attributes[key].value
    distinct = dict.fromkeys([*type_.inputs, *type_.results])
    specs = {x: [_spec(function, leaf) for leaf in leaf_types([x])] for x in distinct}
    arguments, results = (
        tuple(spec for x in types for spec in specs[x]) for types in (type_.inputs, type_.results)
    )
    return Signature(graph.symbol(function), arguments, results)


def is_dynamic(function: Operation) -> bool:
    inputs = leaf_types(set(function.attributes["function_type"].value.inputs))
    return any(map(graph.is_dynamic, inputs)) or bool(global_constants(function))


def global_constants(function: Operation) -> list[int]:
    """The arguments that JAX has marked as known at compile time, such as the platform index."""
    if "arg_attrs" not in function.attributes:
        return []
    types = graph.body(function).arguments.types
    return [
        len(leaf_types(types[:i]))
        for i, attributes in enumerate(function.attributes["arg_attrs"])
        if "jax.global_constant" in attributes and str(types[i]) in ("tensor<i32>", "tensor<i64>")
    ]


def bounds(function: Operation) -> list[Shape | None]:
    """The largest sizes that each argument may have, negative where there is no limit."""
    encodings = (
        getattr(t, "encoding", None) for t in tuple_leaves(graph.body(function).arguments.types)
    )
    return [
        tuple(stablehlo.TypeExtensions(e).bounds)
        if str(e).startswith("#stablehlo.bounds")
        else None
        for e in encodings
    ]


def specialize(module: Module, function: Operation, specialization: Specialization) -> None:
    """Give the arguments their shapes, which normalisation carries through the function."""
    inline_and_flatten(module)
    block = graph.body(function)
    for argument, shape in zip(block.arguments, specialization.shapes, strict=True):
        argument.set_type(graph.dtype(argument).tensor(shape))
    for i, value in specialization.values:
        with ir.InsertionPoint.at_block_begin(block):
            block.arguments[i].replace_all_uses_with(hlo.full_like(block.arguments[i], value))


def _spec(function: Operation, type_: Type) -> TensorSpec:
    if not isinstance(type_, ir.RankedTensorType) or str(type_.element_type) not in dtypes.ALL:
        raise unsupported(function, f"uses {type_}, which is not supported")
    return TensorSpec(tuple(type_.shape), dtypes.from_mlir(type_.element_type))
