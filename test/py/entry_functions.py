"""Small entry functions built by hand, so that the runtime is tested without the compiler."""

import numpy as np

from hloom.dialect import abi, dtypes, hlo
from hloom.dialect import native as n
from hloom.dialect.bindings import ir, llvm
from hloom.dialect.context import new_context
from hloom.dialect.passes import Options
from hloom.runtime import Program, Signature, TensorSpec, build_image
from hloom.runtime.codegen import Codegen


def spec(shape, dtype=np.float32):
    return TensorSpec(tuple(shape), dtypes.from_numpy(dtype))


def pointer(table, index):
    return n.load(n.offset(table, int(index), n.ptr()), n.ptr())


def program(body, arguments, results, *, task=None, threads=1, arena=0, constants=(), polls=False):
    """`body(buffers, context)` builds the entry function, and may return its status."""
    with new_context():
        module = ir.Module.create()
        attributes = module.operation.attributes
        attributes[abi.ARENA_BYTES] = ir.IntegerAttr.get(n.i64(), arena)
        attributes[abi.WORKER_BYTES] = ir.IntegerAttr.get(n.i64(), 0)
        if polls:
            attributes[abi.POLLS] = ir.UnitAttr.get()
        with ir.InsertionPoint(module.body):
            for constant in constants:
                hlo.constant(constant)
            if task:
                with n.function("task", [n.ptr(), n.i64(), n.i64()]) as parameters:
                    task(*parameters)
            i32 = n.int_type(32)
            with n.function("hloom_main", [n.ptr(), n.ptr()], i32, public=True) as parameters:
                status = body(*parameters)
                llvm.ReturnOp(arg=(status if isinstance(status, n.Var) else n.const(0, i32)).value)
        signature = Signature("main", tuple(arguments), tuple(results))
        n.lower_to_llvm(module)
        with Codegen(module) as codegen:
            return Program(*build_image(module, signature, Options(threads), codegen))


def run_tasks(buffers, context, count):
    pool, run = pointer(context, abi.Context.POOL), pointer(context, abi.Context.RUN)
    n.call(run, [pool, n.function_address("task"), buffers, count])


def identity(*specs):
    """Copies each argument to a result by way of the arena."""

    def body(buffers, context):
        arena = pointer(context, abi.Context.ARENA)
        for index, each in enumerate(specs):
            n.memcpy(arena, pointer(buffers, index), each.bytes)
            n.memcpy(pointer(buffers, len(specs) + index), arena, each.bytes)

    return program(body, specs, specs, arena=max((each.bytes for each in specs), default=0))


def reverse(size, threads=1):
    """Reverses a vector, one task an element. It would go wrong in place."""

    def task(buffers, index, _):
        element = n.load(n.offset(pointer(buffers, 0), size - 1 - index, n.f32()), n.f32())
        n.store(element, n.offset(pointer(buffers, 1), index, n.f32()))

    def body(buffers, context):
        run_tasks(buffers, context, n.const(size, n.i64()))

    return program(body, [spec([size])], [spec([size])], task=task, threads=threads)
