"""Calls from compiled code to the FFI targets that are registered with XLA, JAX's and users'."""

import re
from collections.abc import Iterable
from typing import Any

from hloom.dialect import dtypes
from hloom.dialect.errors import Error, UnsupportedError
from hloom.dialect.image import CustomCall
from hloom.dialect.signature import TensorSpec
from hloom.jax_backend import attributes, callbacks, ffi
from hloom.runtime.lapack import capsule_address
from hloom.source import jax_private
from hloom.source.jax_private import jax

_TARGET = re.compile(rb'stablehlo\.custom_call @"?([^"(]+)')


def of(text: bytes) -> frozenset[str]:
    """The targets in a module's text that compiled code can call."""
    named = {name.decode() for name in _TARGET.findall(text)}
    registered = _registered() if named else {}
    return frozenset(
        name
        for name in named & set(registered)
        if name in callbacks.TARGETS or _is_stateless(name, registered[name])
    )


def require_whole_bytes(name: str, calls: Iterable[CustomCall]) -> None:
    """A handler expects sub-byte elements to be packed, and an image gives each a byte."""
    for call in (call for call in calls if call.target not in callbacks.TARGETS):
        for spec in (*call.operands, *call.results):
            if spec.dtype.name in dtypes.SUB_BYTE:
                raise UnsupportedError(f"{name}: the FFI handler @{call.target} cannot take {spec}")


def _registered() -> dict[str, Any]:
    found: dict[str, Any] = jax_private.get("custom_call_targets")("Host")
    return found


def _is_stateless(name: str, stages: object) -> bool:
    """XLA does not show the stage that makes a state, but lets only equal stages be registered."""
    if not isinstance(stages, dict):
        return False
    try:
        jax.ffi.register_ffi_target(name, stages)
    except jax.errors.JaxRuntimeError:
        return False
    return True


def record(blocks: ffi.Blocks, api: int, call: CustomCall) -> int:
    """The address of a `handler.Call`."""
    is_callback = call.target in callbacks.TARGETS
    stages = _registered().get(callbacks.CARRIER if is_callback else call.target)
    if not isinstance(stages, dict):
        raise Error(f"no FFI handler is registered for @{call.target}")
    kinds = blocks.integers(*[ffi.BUFFER_KIND] * max(len(call.operands), len(call.results)))
    frame = ffi.sized(
        api,
        0,
        ffi.Stage.EXECUTE,
        *ffi.sized(len(call.operands), kinds, 0),
        *ffi.sized(len(call.results), kinds, 0),
        *attributes.encode(blocks, attributes.of(call)),
    )
    describe = _as_bytes if is_callback else _as_typed
    buffers = (
        word
        for dtype, shape in map(describe, (*call.operands, *call.results))
        for word in ffi.sized(dtype, 0, len(shape), blocks.words(*shape))
    )
    no_future = 0
    return blocks.words(*frame, no_future, capsule_address(stages["execute"]), *buffers)


def _as_bytes(spec: TensorSpec) -> tuple[int, tuple[int, ...]]:
    return ffi.DATA_TYPES["ui8"], (spec.bytes,)


def _as_typed(spec: TensorSpec) -> tuple[int, tuple[int, ...]]:
    is_token = spec.dtype.is_bool and spec.shape == (0,)
    return (ffi.TOKEN, ()) if is_token else (ffi.DATA_TYPES[spec.dtype.name], spec.shape)
