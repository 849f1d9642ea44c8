"""Choosing the function to compile, and reading its signature."""

from hloom.dialect import dtypes, graph
from hloom.dialect.bindings import Module, Operation, Type, ir
from hloom.dialect.errors import CompileError
from hloom.runtime import Signature, TensorSpec

MAIN = "main"


def select(module: Module, entry: str) -> Operation:
    """Leave `entry` as the only public function, so that normalisation drops the rest."""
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
    type_ = function.attributes["function_type"].value
    arguments, results = (tuple(map(_spec, types)) for types in (type_.inputs, type_.results))
    return Signature(graph.symbol(function), arguments, results)


def _spec(type_: Type) -> TensorSpec:
    return TensorSpec(tuple(type_.shape), dtypes.from_mlir(type_.element_type))
