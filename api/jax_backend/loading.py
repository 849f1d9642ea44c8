"""Registering the stub's target, and loading an image when XLA compiles or deserialises a stub."""

import ctypes
from array import array
from collections.abc import Mapping
from functools import cache, partial
from typing import Any

from hloom.dialect.image import CustomCall, Image
from hloom.jax_backend import ffi, handler, results, stub, targets
from hloom.jax_backend.ffi import Api, Frame, word_at
from hloom.runtime import resident
from hloom.runtime.plan import Binding, Plan
from hloom.runtime.python import trampoline
from hloom.source.jax_private import jax

_Handler = ctypes.CFUNCTYPE(ctypes.c_void_p, ctypes.c_void_p)
_ApiFunction = ctypes.CFUNCTYPE(ctypes.c_void_p, ctypes.c_char_p)

# XLA asks for the type's identity before it would assign one, so it is this word's own address.
_type_id = ctypes.c_int64()
_type_id.value = ctypes.addressof(_type_id)
resident.keep_forever(_type_id)


def register() -> None:
    functions = _functions()
    state = {
        "type_id": ctypes.addressof(_type_id),
        "type_info": ffi.Blocks().words(*ffi.sized(functions[handler.DELETE])),
    }
    stages = {"instantiate": functions[handler.INSTANTIATE], "execute": functions[handler.EXECUTE]}
    jax.ffi.register_ffi_type(stub.TARGET, _capsules(state))
    jax.ffi.register_ffi_target(stub.TARGET, _capsules(stages))
    _let_raise(jax.errors.JaxRuntimeError)


def _let_raise(error: Any) -> None:
    """Have XLA's errors made in Python code, where an exception that is pending takes their place.

    That is how an interrupted call both fails, so that it has no results, and raises Ctrl-C's.
    """
    original = error.__init__
    error.__init__ = lambda *args, **kwargs: original(*args, **kwargs)


def _capsules(addresses: Mapping[str, int]) -> Any:
    capsule: Any = jax.ffi.pycapsule
    return {name: capsule(ctypes.c_void_p(x)) for name, x in addresses.items()}


@cache
def _functions() -> Mapping[str, int]:
    load = _Handler(_instantiate)
    resident.keep_forever(load)
    symbols = {
        handler.TYPE_ID: ctypes.addressof(_type_id),
        handler.LOAD: ctypes.cast(load, ctypes.c_void_p).value or 0,
    }
    return resident.load("jax", handler.build, {**trampoline.functions(), **symbols})


def _instantiate(frame: int) -> int | None:
    """An error, or else XLA now owns the program."""
    api = word_at(frame + Frame.API)

    def call(function: Api, *fields: int) -> int | None:
        record = array("Q", ffi.sized(*fields)).tobytes()
        error: int | None = _ApiFunction(word_at(api + function))(record)
        return error

    try:
        span = word_at(word_at(frame + Frame.ATTRIBUTES))
        data = ctypes.string_at(word_at(span), word_at(span + ffi.WORD))
        program = _load(Image.from_bytes(data), api)
    except BaseException as error:  # ctypes would drop it, and XLA would go on with no program.
        message = ctypes.create_string_buffer(f"hloom: {error!r}".encode())
        return call(Api.ERROR_CREATE, ctypes.addressof(message), ffi.Code.INTERNAL)
    context = word_at(frame + Frame.CONTEXT)
    return call(Api.STATE_SET, context, ffi.Stage.INSTANTIATE, ctypes.addressof(_type_id), program)


def _load(image: Image, api: int) -> int:
    """The address of a new `handler.Program`."""
    blocks = ffi.Blocks()
    plan = Plan(image, partial(_bind, blocks, api))
    large = results.prepare_for(image)
    counts = len(image.signature.arguments), len(large)
    return blocks.words(plan.detach(), *counts, *(word for pair in large for word in pair))


def _bind(blocks: ffi.Blocks, api: int, call: CustomCall) -> Binding:
    return Binding(_functions()[handler.FORWARD], targets.record(blocks, _with_futures(api), call))


@cache
def _with_futures(api: int) -> int:
    """A lasting copy of XLA's table of functions, whose futures are the handler's."""
    table = array("Q", ctypes.string_at(api, word_at(api)))
    for function, name in handler.FUTURES.items():
        table[function // ffi.WORD] = _functions()[name]
    return ffi.Blocks().words(*table)
