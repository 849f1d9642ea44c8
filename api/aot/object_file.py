"""A lowered module as the linker's inputs: its code, and apart from that its large constants."""

import ctypes
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from hloom.aot import wrapper
from hloom.dialect import abi, graph, native
from hloom.dialect.bindings import ExecutionEngine, Module, ir
from hloom.dialect.constants import Array
from hloom.dialect.errors import CompileError, Error
from hloom.dialect.passes import Options
from hloom.lowering.to_llvm import set_cpu
from hloom.runtime import Signature, pool

# The engine adds a wrapper for each public function. In a section apart, the linker can drop them.
_SECTION = ".text.hloom"


def write_constants(constants: Iterable[Array], path: Path) -> int:
    """Write each constant after a cache line that holds the distance to the next; count them."""
    count = 0
    with path.open("wb") as file:
        for constant in constants:
            padding = -constant.nbytes % abi.ALIGNMENT
            distance = np.int64(abi.ALIGNMENT + constant.nbytes + padding)
            file.write(distance.tobytes().ljust(abi.ALIGNMENT, b"\0"))
            file.write(np.ascontiguousarray(constant).reshape(-1).view(np.uint8).data)
            file.write(bytes(padding))
            count += 1
    return count


def write_code(
    module: Module,
    name: str,
    signature: Signature,
    options: Options,
    scratch_bytes: int,
    constant_count: int,
    path: Path,
) -> None:
    """Add the pool and the C function `name` to `module`, and write its machine code."""
    symbols = ir.SymbolTable(module.operation)
    symbols[wrapper.ENTRY].attributes["linkage"] = ir.Attribute.parse("#llvm.linkage<internal>")
    with ir.InsertionPoint(module.body):
        pool.build_pool()
        function = wrapper.build(signature, options.threads, scratch_bytes, constant_count)
    if name in symbols:
        ir.SymbolTable.replace_all_symbol_uses(name, f"{name}.internal", module.operation)
        ir.SymbolTable.set_symbol_name(symbols[name], f"{name}.internal")
    ir.SymbolTable.set_symbol_name(function, name)
    native.lower_to_llvm(module)
    if options.target.cpu is not None:
        set_cpu(module, options.target.cpu)
    for op in graph.operations(module.body):
        if op.name == "llvm.func" and len(op.regions[0].blocks):
            op.attributes["section"] = ir.StringAttr.get(_SECTION)
    engine = ExecutionEngine(module, opt_level=2, enable_pic=True)
    # The engine links the code before it gives it up. Nothing runs, so any address will do.
    for symbol in wrapper.LINKED_STATICALLY:
        engine.raw_register_runtime(symbol, ctypes.c_void_p(1))
    if not engine.raw_lookup(name):
        raise CompileError("the generated code calls a function that the C library lacks")
    engine.dump_to_object_file(str(path))
    if not path.exists():
        raise Error(f"cannot write the machine code to {path}")
