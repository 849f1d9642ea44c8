"""StableHLO text from what only JAX can read: its own objects, MHLO, HLO and `sdy` bytecode.

Importing this file imports JAX. The IR here belongs to jaxlib's bindings, not to hloom's.
"""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np

from hloom.dialect.errors import CompileError, UnsupportedError
from hloom.source.jax_private import get, jax, lowering_of

# isort: split
from jax.interpreters import mlir
from jaxlib.mlir import ir as jax_ir

from hloom.source import xla_ops

__all__ = ["from_bytecode", "from_hlo", "from_object", "from_xla_dialects"]

ir: Any = jax_ir

# XLA prints a large constant like this, and reads it back with made-up elements.
_ELIDED_CONSTANT = re.compile(r"\bconstant\(\s*\{\s*\.\.\.\s*\}")


def from_object(source: object) -> bytes | None:
    """The module of a `Lowered`, `Traced` or `Exported`, whose `main` takes all its arguments."""
    if isinstance(source, jax.stages.Traced):
        source = source.lower()
    if isinstance(source, jax.stages.Lowered):
        return _from_lowered(source)
    if not isinstance(source, jax.export.Exported):
        return None
    platforms = source.platforms
    index = platforms.index("cpu") if "cpu" in platforms else 0
    with get("make_ir_context")():
        module = get("mlir.deserialize_portable_artifact")(
            source.mlir_module_serialized, ir.Context.current
        )
        fixed = []
        if len(platforms) > 1:
            # It has 64 bits if JAX's integers had when the function was exported.
            width = _main(module).regions[0].blocks[0].arguments[0].type.element_type.width
            fixed.append(np.array(index, f"int{width}"))
        return _with_arguments(module, fixed, source.in_avals, source.module_kept_var_idx)


def _from_lowered(lowered: Any) -> bytes:
    fixed, avals, kept, has_ref = lowering_of(lowered)
    if has_ref:
        raise UnsupportedError(
            "a jax.Ref from outside the function is not supported. "
            "Pass its value in, and return the new one"
        )
    kept = [i - len(fixed) for i in kept[len(fixed) :]]
    module = lowered.compiler_ir()
    if not fixed and len(kept) == len(avals):
        return _text(module)
    with module.context:
        copy = module.operation.clone(ip=False)
        return _with_arguments(copy, fixed, avals[len(fixed) :], kept)


def _with_arguments(
    module: Any, fixed: Sequence[Any], avals: Sequence[Any], kept: Sequence[int]
) -> bytes:
    """Make constants of the first arguments of `main`, and put back those that JAX has dropped."""
    main = _main(module)
    block = main.regions[0].blocks[0]
    old = list(block.arguments)
    # Tokens come between the two. They serve only ops that hloom refuses.
    if len(old) != len(fixed) + len(kept) or (not fixed and len(kept) == len(avals)):
        return _text(module)
    with ir.Location.unknown(), ir.InsertionPoint.at_block_begin(block):
        for argument, value in zip(old, fixed, strict=False):
            argument.replace_all_uses_with(mlir.ir_constant(_physical(value)))
        used = dict(zip(kept, old[len(fixed) :], strict=True))
        for position, aval in enumerate(avals):
            type_ = used[position].type if position in used else _tensor_type(aval)
            argument = block.add_argument(type_, ir.Location.unknown())
            if position in used:
                used[position].replace_all_uses_with(argument)
    for _ in old:
        block.erase_argument(0)
    inputs = [argument.type for argument in block.arguments]
    results = main.attributes["function_type"].value.results
    main.attributes["function_type"] = ir.TypeAttr.get(ir.FunctionType.get(inputs, results))
    if "arg_attrs" in main.attributes:
        del main.attributes["arg_attrs"]
    return _text(module)


def _main(module: Any) -> Any:
    return ir.SymbolTable(module.operation)["main"]


def _physical(value: Any) -> Any:
    is_key = jax.numpy.issubdtype(value.dtype, jax.dtypes.prng_key)
    return np.asarray(jax.random.key_data(value) if is_key else value)


def _tensor_type(aval: Any) -> Any:
    physical = get("physical_aval")(aval)
    open_size = ir.ShapedType.get_dynamic_size()
    shape = [size if isinstance(size, int) else open_size for size in physical.shape]
    return ir.RankedTensorType.get(shape, mlir.dtype_to_ir_type(physical.dtype))


def from_xla_dialects(text: bytes, name: str) -> bytes:
    with _reading(name, "MHLO"):
        return _portable(ir.Module.parse(text), name)


def from_hlo(data: bytes, name: str) -> bytes:
    text = data.decode(errors="replace")
    if elided := _ELIDED_CONSTANT.search(text):
        line = text.count("\n", 0, elided.start()) + 1
        raise CompileError(
            f"{name}:{line}:1: the elements of a constant were left out when this HLO was printed. "
            "Print it with print_large_constants, or pass the StableHLO instead"
        )
    with _reading(name, "HLO"):
        proto = get("hlo_module_from_text")(text).as_serialized_hlo_module_proto()
        return _portable(ir.Module.parse(get("mlir.hlo_to_stablehlo")(proto)), name)


def _portable(module: Any, name: str) -> bytes:
    """The module as text with no MHLO in it, and of `sdy` only hints."""
    has_mhlo = xla_ops.replace_all(module, name)
    module.operation.verify()
    if has_mhlo:
        module = ir.Module.parse(get("mlir.mhlo_to_stablehlo")(mlir.module_to_bytecode(module)))
    return _text(module)


def from_bytecode(data: bytes, name: str, is_artifact: bool) -> bytes:
    with _reading(name, "bytecode"):
        if is_artifact:
            return _text(get("mlir.deserialize_portable_artifact")(data, ir.Context.current))
        return _text(ir.Module.parse(data))


@contextmanager
def _reading(name: str, form: str) -> Iterator[None]:
    try:
        with get("make_ir_context")():
            yield
    except ir.MLIRError as error:
        found = re.search(r'"-":(\d+:\d+): (.*)', str(error))
        place, cause = (f"{name}:{found[1]}", found[2]) if found else (name, str(error))
        raise CompileError(f"{place}: {cause}") from None
    except jax.errors.JaxRuntimeError as error:
        raise CompileError(f"{name} is not valid {form}: {error}") from None


def _text(module: Any) -> bytes:
    text: bytes = module.operation.get_asm(binary=True, enable_debug_info=True)
    return text
