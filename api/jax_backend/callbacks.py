"""JAX's calls back into Python. XLA holds the functions, and compiled code reaches them through it.

Their own FFI targets need a state that only XLA can make. So the calls go to `CARRIER`, which
hands a function the raw buffers, and an adapter stands in for each function.
"""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

from hloom.dialect.image import CustomCall, Image
from hloom.dialect.signature import TensorSpec
from hloom.jax_backend import attributes

TARGETS = ("xla_ffi_python_cpu_callback", "xla_ffi_partitioned_python_cpu_callback")
CARRIER = "xla_buffer_python_cpu_callback"


def adapted(image: Image, functions: Sequence[Callable[..., Any]]) -> list[Callable[..., Any]]:
    found = list(functions)
    for call in image.calls:
        if call.target in TARGETS:
            index = attributes.of(call)["index"]
            found[index] = partial(_call, call, functions[index])
    return found


def _call(call: CustomCall, function: Callable[..., Any], _: object, *buffers: Any) -> None:
    """The function, which is JAX's, checks the types of the user's results."""
    arrays = list(map(_view, (*call.operands, *call.results), buffers))
    operands = [array.copy() for array in arrays[: len(call.operands)]]
    for operand in operands:
        operand.flags.writeable = False
    for result, value in zip(arrays[len(operands) :], function(*operands), strict=True):
        result[...] = value


def _view(spec: TensorSpec, buffer: Any) -> Any:
    return np.ndarray(spec.shape, spec.dtype.numpy, np.asarray(buffer) if spec.bytes else None)
