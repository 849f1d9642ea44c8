"""The ops and types that the lowering takes, and the check that a module has no others."""

import math
import re
from collections.abc import Iterable, Mapping

from hloom.dialect import constants, dtypes, extents, graph, imports, traits
from hloom.dialect.bindings import Module, Operation, Type, ir
from hloom.dialect.dtypes import DType
from hloom.dialect.errors import UnsupportedError, unsupported
from hloom.transforms import fourier, lapack

_OTHERS = """
    composite constant convolution dot_general iota reduce reduce_window return scatter sort"""

SUPPORTED_OPS = (
    traits.ELEMENTWISE
    | traits.DATA_MOVEMENT
    | traits.CONTROL_FLOW
    | {f"stablehlo.{name}" for name in _OTHERS.split()}
    | {"func.func", "func.return", traits.BARRIER}
)

_CALLBACK_HINT = (
    "a module that calls back into Python, as jax.debug.print and jax.pure_callback do, "
    "runs only under JAX. Use hloom.jit or hloom.install"
)

# Beyond any address space, and far enough below 2^63 that sums of offsets cannot overflow.
MAX_TENSOR_BYTES = 1 << 48
# NumPy allows 64 dimensions, and some decompositions double their number.
MAX_RANK = 32


def check_ranks(module: Module, types: Iterable[Type]) -> None:
    """This comes early, since many steps take time quadratic in the rank."""
    deep = {t for t in types if getattr(t, "has_rank", False) and t.rank > MAX_RANK}
    for op in graph.walk(module.operation) if deep else ():
        arguments = (value for block in graph.blocks(op) for value in block.arguments)
        if found := deep & {value.type for value in (*op.results, *arguments)}:
            rank = max(type_.rank for type_ in found)
            raise unsupported(op, f"uses a tensor of rank {rank}, but the limit is {MAX_RANK}")


def check_supported(module: Module) -> None:
    ops = graph.walk(module.operation)[:-1]
    # Ops come first: that an op is unknown says more than that it makes a token.
    for op in ops:
        if not is_supported(op):
            raise refusal(op)
    faults = {type_: type_fault(type_, dtypes.DTYPES) for type_ in graph.types(module.operation)}
    for op in ops if any(faults.values()) else ():
        arguments = (value for block in graph.blocks(op) for value in block.arguments)
        for value in (*op.results, *arguments):
            if fault := faults[value.type]:
                raise unsupported(op, f"uses {value.type}, but {fault}")
    for op in ops:
        if lapack.is_call(op):
            lapack.Call.of(op)
        if fourier.is_call(op):
            fourier.check(op)
        if op.name == "stablehlo.constant" and not constants.is_dense(op):
            raise unsupported(
                op, "is supported only with a dense<...> or dense_resource<...> value"
            )


def is_supported(op: Operation) -> bool:
    calls = (fourier.is_call, lapack.is_call, imports.is_import)
    if op.name in extents.OPS:
        return bool(extents.Extents.of(op))
    return op.name in SUPPORTED_OPS or any(is_call(op) for is_call in calls)


def refusal(op: Operation) -> UnsupportedError:
    if op.name == "stablehlo.custom_call":
        target = op.attributes["call_target_name"].value
        hint = f": {_CALLBACK_HINT}" if re.fullmatch(r"xla_\w*python_\w*callback", target) else ""
        return unsupported(op, f"@{target} is not supported{hint}")
    return unsupported(op)


def type_fault(type_: Type, known: Mapping[str, DType] = dtypes.ALL) -> str | None:
    if not isinstance(type_, ir.RankedTensorType):
        return "only ranked tensors are supported"
    if not type_.has_static_shape:
        return "its shape is not static"
    dtype = known.get(str(type_.element_type))
    if dtype is None:
        return f"the element type {type_.element_type} is not supported"
    if math.prod(size or 1 for size in type_.shape) * dtype.bytes > MAX_TENSOR_BYTES:
        return "no machine can hold a tensor of that shape"
    return None
