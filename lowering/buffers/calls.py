"""Calls out of an entry function, to the targets of custom calls."""

from collections.abc import Sequence

from hloom.dialect import abi, graph, imports, native
from hloom.dialect.bindings import Attribute, Module, Operation, ir, llvm
from hloom.dialect.native import Var


class Calls:
    """Equal calls share an entry of `abi.CALLS`."""

    def __init__(self, module: Module) -> None:
        self._module = module
        self._indices: dict[Attribute, int] = {}

    def call(self, op: Operation, pointers: Sequence[Var], table: Var, context: Var) -> Var:
        """Whether the target of `op` succeeds on `pointers`, for which `table` has room."""
        i32, described = native.int_type(32), op.attributes[imports.IMPORT]
        if described[0].value == imports.ENTROPY:
            size = native.const(graph.size_in_bytes(op.result), native.i64())
            return native.c_call("getentropy", [*pointers, size], i32).eq(0)
        is_new = described not in self._indices
        function, data = abi.call_symbols(self._indices.setdefault(described, len(self._indices)))
        if is_new:
            with ir.InsertionPoint(self._module.body):
                type_ = llvm.FunctionType.get(i32, [native.ptr()] * 3)
                llvm.LLVMFuncOp(function, ir.TypeAttr.get(type_), no_unwind=True)
                native.declare_address(data)
        for index, pointer in enumerate(pointers):
            native.store(pointer, native.offset(table, index, native.ptr()))
        arguments = [native.function_address(data), table, native.field(context, abi.Context.HOST)]
        return native.call(function, arguments, i32)[0].eq(0)

    def list_on_module(self) -> None:
        if self._indices:
            self._module.operation.attributes[abi.CALLS] = ir.ArrayAttr.get(list(self._indices))
