"""The last step: launches and copies become calls, and everything becomes the LLVM dialect."""

from hloom.dialect import abi, graph, native
from hloom.dialect.bindings import Module, Operation, ir
from hloom.dialect.native import Var
from hloom.dialect.passes import Options, module_pass
from hloom.lowering import ops

_COPY_TASK = "hloom.copy_task"
_COPY_TASK_BYTES = 128 << 10


@module_pass("hloom-to-llvm")
def to_llvm(module: Module, options: Options) -> None:
    """Lower the entry function and its kernels to the LLVM dialect."""
    is_threaded = False
    for function in graph.operations(module.body):
        if function.name == "llvm.func" and graph.symbol(function).startswith(abi.ENTRY_PREFIX):
            is_threaded |= _lower_entry(function, options)
            if abi.INLINES not in module.operation.attributes:
                for flag in ops.GLUE:
                    function.attributes[flag] = ir.UnitAttr.get()
    if is_threaded:
        module.operation.attributes[abi.THREADED] = ir.UnitAttr.get()
        with ir.InsertionPoint(module.body):
            _build_copy_task()
    native.lower_to_llvm(module)


def _lower_entry(function: Operation, options: Options) -> bool:
    """Returns whether any copy is shared among threads."""
    closure = None
    for op in graph.walk(function):
        if op.name not in (ops.LAUNCH, ops.COPY):
            continue
        operands = [Var(operand) for operand in op.operands]
        with ir.InsertionPoint(op), op.location:
            if op.name == ops.LAUNCH:
                native.call(ops.launcher(op.attributes["callee"].value), operands)
            else:
                (destination, source, context, *true), most = operands, graph.integer(op, "bytes")
                size = true[0] if true else native.const(most, native.i64())
                if most < 2 * _COPY_TASK_BYTES or options.threads == 1:
                    native.memcpy(destination, source, size)
                else:
                    if closure is None:
                        with ir.InsertionPoint.at_block_begin(graph.body(function)):
                            closure = native.alloca(24)
                    tasks = ((size if true else most) + _COPY_TASK_BYTES - 1) // _COPY_TASK_BYTES
                    ops.run_tasks(context, _COPY_TASK, closure, [destination, source, size], tasks)
        op.erase()
    return closure is not None


def _build_copy_task() -> None:
    with native.function(_COPY_TASK, ops.task_parameters()) as (closure, index, _):
        start = index * _COPY_TASK_BYTES
        size = native.load(native.offset(closure, 16), native.i64())
        destination, source = (native.offset(native.field(closure, n), start) for n in range(2))
        native.memcpy(destination, source, (size - start).min(_COPY_TASK_BYTES))
