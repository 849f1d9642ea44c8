"""The LAPACK kind: a loop over the batch that calls one routine on each matrix."""

from hloom.dialect import abi, graph, native
from hloom.dialect.bindings import Operation, ir, llvm
from hloom.dialect.native import Var
from hloom.lowering.kernels.emitters import emit
from hloom.lowering.kernels.frame import Kernel
from hloom.lowering.schedule.lapack import Lapack
from hloom.lowering.vectorize.buffer import Buffer, Layout
from hloom.transforms.lapack import Argument, Array, Call


@emit.register
def _lapack(schedule: Lapack, kernel: Kernel) -> None:
    anchor = kernel.fusion.anchor
    call, batch = Call.of(anchor), graph.shape(anchor.operands[0])[0]
    symbol = _declare(kernel.fusion.function.parent, call)
    with kernel.phase() as frame:
        inputs = [frame.sources[x] for x in anchor.operands]
        outputs = dict(zip(call.results, frame.outputs, strict=True))

        def fixed(number: int, argument: Argument) -> Var | None:
            """The address of an argument that is at the same place for every matrix."""
            if not isinstance(argument, Array):
                return _scalar(argument, call)
            if argument.result is not None:
                return None
            layout = Layout.of(native.int_type(8), [argument.bytes])
            return frame.scratch(f"argument{number}", layout).pointer

        addresses = [fixed(*each) for each in enumerate(call.arguments)]

        def one_matrix(index: Var) -> None:
            def part(buffer: object, array: Array) -> Var:
                assert isinstance(buffer, Buffer)
                return native.offset(buffer.pointer, index * array.bytes)

            def prepared(array: Argument, address: Var | None) -> Var:
                if isinstance(array, Array):
                    if array.result is not None:
                        address = part(outputs[array.result], array)
                    if array.operand is not None:
                        source = part(inputs[array.operand], array)
                        # Routines overwrite their operands, and need them aligned.
                        assert address is not None
                        native.memcpy(address, source, array.bytes)
                        return native.offset(address, array.start * array.dtype.bytes)
                assert address is not None
                return address

            native.call(symbol, list(map(prepared, call.arguments, addresses)))

        native.for_(*frame.share(batch), 1, one_matrix)


def _scalar(value: str | int | float, call: Call) -> Var:
    """Fortran takes every argument by address."""
    address = native.alloca(16, alignment=16)
    if isinstance(value, str):
        native.store(native.const(ord(value), native.int_type(8)), address)
    elif isinstance(value, int):
        native.store(native.const(value, native.int_type(32)), address)
    else:
        part = call.dtype.part
        native.store(native.const(value, part.mlir), address)
        native.store(native.const(0, part.mlir), native.offset(address, part.bytes))
    return address


def _declare(module: Operation, call: Call) -> str:
    """Declare the routine once, list it on the module, and return its symbol."""
    symbol = abi.LAPACK_PREFIX + call.routine
    listed = list(module.attributes[abi.LAPACK]) if abi.LAPACK in module.attributes else []
    if (name := ir.StringAttr.get(call.routine)) not in listed:
        module.attributes[abi.LAPACK] = ir.ArrayAttr.get([*listed, name])
        parameters = [native.ptr()] * len(call.arguments)
        type_ = llvm.FunctionType.get(ir.Type.parse("!llvm.void"), parameters)
        llvm.LLVMFuncOp(symbol, ir.TypeAttr.get(type_), no_unwind=True)
    return symbol
