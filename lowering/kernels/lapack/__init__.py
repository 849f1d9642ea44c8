"""The LAPACK kind: a loop over the batch that calls one routine on each matrix."""

from hloom.dialect import graph, native
from hloom.dialect.native import Var
from hloom.lowering.kernels.emitters import emit
from hloom.lowering.kernels.frame import Kernel
from hloom.lowering.kernels.lapack import blocked
from hloom.lowering.kernels.lapack.library import Library, part
from hloom.lowering.kernels.statements import loop
from hloom.lowering.schedule.lapack import Lapack
from hloom.lowering.vectorize.buffer import Layout
from hloom.transforms.lapack import Array, Call

__all__ = ["blocked"]


@emit.register
def _lapack(schedule: Lapack, kernel: Kernel) -> None:
    anchor = kernel.fusion.anchor
    call, batch = Call.of(anchor), graph.shape(anchor.operands[0])[0]
    with kernel.phase() as frame:
        library = Library(frame, call.dtype)
        outputs = dict(zip(call.results, frame.outputs, strict=True))

        def prepared(number: int, array: Array, matrix: Var) -> Var:
            if array.result is None:
                layout = Layout.of(native.int_type(8), [array.bytes])
                address = frame.scratch(f"argument{number}", layout).pointer
            else:
                address = part(outputs[array.result], array, matrix)
            if array.operand is not None:
                # Routines overwrite their operands, and need them aligned.
                source = part(frame.sources[anchor.operands[array.operand]], array, matrix)
                native.memcpy(address, source, array.bytes)
            return native.offset(address, array.start * array.dtype.bytes)

        with loop(*frame.share(batch)) as matrix:
            arguments = [
                prepared(n, x, matrix) if isinstance(x, Array) else x
                for n, x in enumerate(call.arguments)
            ]
            library.call(call.routine[1:], *arguments)
