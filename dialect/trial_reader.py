"""The script that `rehearsal.py` runs: reads bytecode from stdin, with limits on time and memory.

Arguments: the size, `artifact` or `bytecode`, and then `library` and the path of MLIR's C API, or
`jaxlib` and the import path. It imports neither hloom nor the bindings, which would take several
times as long as all the rest.
"""

import contextlib
import ctypes
import mmap
import os
import resource
import stat
import sys
from importlib import import_module

_ADDRESS = ctypes.c_void_p
_PRINTED_ELEMENTS = 8


class _Library:
    def __init__(self, path: str) -> None:
        self._library, call = ctypes.CDLL(path), self._call
        self._ignore = ctypes.CFUNCTYPE(None)(lambda: None)
        registry = call("mlirDialectRegistryCreate")
        call("mlirRegisterAllDialects", registry)
        for name in ("stablehlo", "torch"):
            call(
                "mlirDialectHandleInsertDialect", call(f"mlirGetDialectHandle__{name}__"), registry
            )
        self._context = context = call("mlirContextCreateWithRegistry", registry, False)
        call("mlirContextSetAllowUnregisteredDialects", context, True)
        # As in `context.py`, this pass loads CHLO.
        call("mlirRegisterAllStablehloPasses")
        manager = call("mlirPassManagerCreate", context)
        root = call("mlirPassManagerGetAsOpPassManager", manager)
        passes = b"func.func(stablehlo-complex-math-expander)"
        call("mlirOpPassManagerAddPipeline", root, passes, len(passes), self._ignore, None)
        empty = call("mlirModuleCreateEmpty", call("mlirLocationUnknownGet", context))
        call("mlirPassManagerRunOnOp", manager, call("mlirModuleGetOperation", empty))

    def _call(self, name: str, *arguments: object) -> int:
        """Every handle, size and flag of the C API passes as one word."""
        function = self._library[name]
        function.restype, function.argtypes = _ADDRESS, [_ADDRESS] * len(arguments)
        return int(function(*arguments) or 0)

    def read(self, pages: mmap.mmap, is_artifact: bool) -> None:
        call, context = self._call, self._context
        data = ctypes.addressof(ctypes.c_char.from_buffer(pages)), len(pages)
        if is_artifact:
            module = call("stablehloDeserializePortableArtifactNoError", *data, context)
        else:
            module = call("mlirModuleCreateParse", context, *data)
        if module:
            # Printing touches every attribute, which parsing alone does not.
            flags = call("mlirOpPrintingFlagsCreate")
            call("mlirOpPrintingFlagsElideLargeElementsAttrs", flags, _PRINTED_ELEMENTS)
            call("mlirOpPrintingFlagsElideLargeResourceString", flags, _PRINTED_ELEMENTS)
            call("mlirOpPrintingFlagsEnableDebugInfo", flags, True, False)
            discard = ctypes.CDLL(None).getpid
            op = call("mlirModuleGetOperation", module)
            call("mlirOperationPrintWithFlags", op, flags, discard, None)


class _Jaxlib:
    def __init__(self, *path: str) -> None:
        sys.path[:] = path
        self._xla = import_module("jaxlib._jax").mlir
        self._ir = ir = import_module("jaxlib.mlir.ir")
        registry = ir.DialectRegistry()
        import_module("jaxlib.mlir._mlir_libs._jax_mlir_ext").register_dialects(registry)
        self._context = context = ir.Context()
        context.enable_multithreading(False)
        context.append_dialect_registry(registry)
        context.load_all_available_dialects()
        for name in ("_chlo", "_sdy", "_stablehlo"):
            import_module(f"jaxlib.mlir._mlir_libs.{name}").register_dialect(context)
        import_module("jaxlib.mlir._mlir_libs._mlirHlo").register_mhlo_dialect(context)

    def read(self, pages: mmap.mmap, is_artifact: bool) -> None:
        parse = self._xla.deserialize_portable_artifact if is_artifact else self._ir.Module.parse
        with contextlib.suppress(Exception):
            parse(pages[:], self._context).operation.get_asm(
                binary=True, large_elements_limit=_PRINTED_ELEMENTS, enable_debug_info=True
            )


def _input(size: int) -> mmap.mmap:
    if stat.S_ISREG(os.fstat(0).st_mode):
        return mmap.mmap(0, size, access=mmap.ACCESS_COPY)
    pages = mmap.mmap(-1, size)
    pages.write(sys.stdin.buffer.read())
    return pages


def _limit(size: int) -> None:
    with open("/proc/self/statm") as statm:
        used = int(statm.read().split()[0]) * resource.getpagesize()
    limits = {
        resource.RLIMIT_CORE: 0,
        resource.RLIMIT_CPU: int(os.times().user) + 10 + (size >> 20),
        resource.RLIMIT_AS: used + (1 << 30) + 64 * size,
    }
    for kind, limit in limits.items():
        soft, _ = resource.getrlimit(kind)
        resource.setrlimit(kind, (limit if soft < 0 else min(limit, soft),) * 2)


def _main(size: str, form: str, kind: str, *paths: str) -> None:
    reader = _Jaxlib(*paths) if kind == "jaxlib" else _Library(*paths)
    pages = _input(int(size))
    _limit(len(pages))
    os.write(1, b"started\n")
    reader.read(pages, form == "artifact")
    os.write(1, b"survived\n")
    os._exit(0)


if __name__ == "__main__":
    _main(*sys.argv[1:])
