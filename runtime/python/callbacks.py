"""Python functions as the targets of custom calls."""

import ctypes
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np

from hloom.dialect.errors import Error, ExecutionError
from hloom.dialect.image import CustomCall
from hloom.dialect.signature import TensorSpec
from hloom.dialect.views import inverse
from hloom.runtime.plan import Binding
from hloom.runtime.python import arguments, trampoline
from hloom.runtime.python.memory import Array


def checked(functions: object) -> dict[str, Callable[..., Any]]:
    """A copy of what a user gave as `custom_calls`."""
    functions = {} if functions is None else functions
    if isinstance(functions, Mapping) and all(
        isinstance(target, str) and callable(function) for target, function in functions.items()
    ):
        return dict(functions)
    raise Error("custom_calls must map the names of targets to functions")


def bind_addresses(function: Callable[[int, int], object]) -> Binding:
    """Call `function(buffers, host)`. Its exception stops the program, and stays set."""
    return Binding(trampoline.functions()[trampoline.CALL_BACK], id(function), function)


def bind_by_target(functions: Mapping[str, Callable[..., Any]], call: CustomCall) -> Binding:
    if call.target not in functions:
        raise Error(f"no function is given for the custom call @{call.target}")
    return bind_addresses(partial(_call, call, functions[call.target]))


def views(call: CustomCall, buffers: int) -> tuple[list[Array], list[Array]]:
    """The operands and the results of `call`, which are valid only until it returns."""
    specs = [*call.operands, *call.results]
    addresses = (ctypes.c_size_t * len(specs)).from_address(buffers)
    arrays = list(map(_view, specs, call.layouts, addresses))
    return arrays[: len(call.operands)], arrays[len(call.operands) :]


def _view(spec: TensorSpec, layout: Sequence[int], address: int) -> Array:
    memory: Any = (ctypes.c_char * spec.bytes).from_address(address) if spec.bytes else bytearray()
    order = layout[::-1]
    stored: Array = np.ndarray([spec.shape[d] for d in order], spec.dtype.numpy, memory)
    return stored.transpose(inverse(order))


def _call(call: CustomCall, function: Callable[..., Any], buffers: int, _: int) -> None:
    """The function gets copies, which it may keep or change."""
    operands, results = views(call, buffers)
    returned = function(*(operand.copy() for operand in operands))
    for index, (result, value) in enumerate(zip(results, _listed(call, returned), strict=True)):
        place = f"result {index} of the custom call @{call.target}"
        result[...] = arguments.convert(value, call.results[index], place)


def _listed(call: CustomCall, returned: object) -> Sequence[object]:
    count = len(call.results)
    if not count:
        return []
    values = returned if isinstance(returned, tuple | list) else [returned]
    if len(values) != count:
        raise ExecutionError(
            f"the function for the custom call @{call.target} returned {len(values)} "
            f"{'value' if len(values) == 1 else 'values'}, and not {count}"
        )
    return values
