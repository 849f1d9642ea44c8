"""The functions and globals of a module: their addresses, their linkage and their CPU."""

from collections.abc import Callable

from hloom.dialect import graph, target
from hloom.dialect.bindings import Attribute, Module, Operation, ir, llvm
from hloom.dialect.native.values import Var, int_type, ptr


def function_address(name: str) -> Var:
    return Var(llvm.AddressOfOp(ptr(), name).result)


def external(name: str) -> Var:
    """The address that the loader gives to `name`."""
    define_once(name, lambda: declare_address(name))
    return function_address(name)


def declare_address(name: str) -> None:
    llvm.GlobalOp(llvm.ArrayType.get(int_type(8), 0), name, linkage("external"))


def define_once(name: str, define: Callable[[], object]) -> None:
    """Run `define` at the top of the module that is being built, unless that has `name`."""
    module = graph.outermost()
    if name not in ir.SymbolTable(module):
        with ir.InsertionPoint.at_block_begin(graph.body(module)):
            define()


def linkage(name: str) -> Attribute:
    return ir.Attribute.parse(f"#llvm.linkage<{name}>")


def set_linkage(op: Operation, name: str) -> None:
    op.attributes["linkage"] = linkage(name)


def is_public(op: Operation) -> bool:
    return bool(op.attributes["linkage"] == linkage("external"))


def set_cpu(module: Module, cpu: str) -> None:
    """Have LLVM compile each function of `module` for `cpu` instead of for the host."""
    baseline = "neon" if target.of_cpu(cpu).instruction_set == "neon" else "sse2"
    # A function that lists no features gets the host's. Any list replaces those, and LLVM then adds
    # the features of the CPU.
    features = ir.Attribute.parse(f'#llvm.target_features<["+{baseline}"]>')
    for function in graph.operations(module.body):
        if function.name == "llvm.func":
            function.attributes["target_cpu"] = ir.StringAttr.get(cpu)
            function.attributes["target_features"] = features
