"""An image as a Python callable."""

import ctypes
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from hloom.dialect import abi
from hloom.dialect.errors import ArgumentError, ExecutionError
from hloom.dialect.image import Image
from hloom.dialect.signature import Signature
from hloom.runtime.native import execute
from hloom.runtime.plan import Plan
from hloom.runtime.python import arguments, callbacks, memory, trampoline
from hloom.runtime.python.memory import Array
from hloom.runtime.python.spares import Spares
from hloom.runtime.python.table import Table


class Program:
    """A loaded image, with copies of those of its constants that calls read.

    Attributes:
        call: What calling the program does, as a built-in function that runs no Python for plain
            arrays. It never writes an argument, and works after the program itself is gone.
        call_at: A built-in function of one buffer, such as an `array.array("Q")`, with the address
            of each argument and then of each result. They must be as `dialect.abi` says, which
            nothing checks. A result in `image.aliases` may have the address of its argument.
    """

    def __init__(
        self,
        image: Image,
        constants: Sequence[Array],
        custom_calls: Mapping[str, Callable[..., Any]] | None = None,
        spares: Spares | None = None,
    ) -> None:
        self.image = image
        self.signature = signature = image.signature
        bind = partial(callbacks.bind_by_target, custom_calls or {})
        self.plan = Plan(image, bind, None if spares is None else spares.arenas)
        purpose = f"a constant of @{signature.name}"
        pairs = list(zip(image.constants, constants, strict=True))
        if image.prepared_bytes:
            _prepare(image, self.plan, [None if x.is_kept else array for x, array in pairs])
        kept = [memory.aligned_copy(array, purpose) if x.is_kept else None for x, array in pairs]
        self._kept, self._spares = kept, spares
        self._fail = partial(_fail, signature.name, image.scratch_bytes)
        table = Table(signature, self.plan, kept, spares)
        self.call = self._call(signature, table)
        refuse = partial(_refuse_addresses, signature)
        self.call_at = trampoline.built_in(trampoline.CALL_AT, table, refuse, self._fail)

    def called_as(self, signature: Signature, supplied: Sequence[Array]) -> Callable[..., Any]:
        """`call`, without the last arguments, and with true sizes in place of any labels."""
        table = Table(signature, self.plan, self._kept, self._spares, supplied)
        given = signature.arguments[: len(signature.arguments) - len(supplied)]
        return self._call(replace(signature, arguments=given), table)

    def _call(self, signature: Signature, table: Table) -> Callable[..., Any]:
        # Two functions rather than one that refers to itself, so that no cycle delays freeing.
        direct = trampoline.built_in(trampoline.CALL, table, _decline, self._fail)
        adapt = partial(_adapt, signature, direct)
        return trampoline.built_in(trampoline.CALL, table, adapt, self._fail)

    def __call__(self, *arrays: object, out: object = None) -> Any:
        """One array, or a tuple of them when the function does not have exactly one result."""
        return self.call(*arrays, out=out)


def _prepare(image: Image, plan: Plan, constants: Sequence[Array | None]) -> None:
    dense = [None if x is None else np.ascontiguousarray(x) for x in constants]
    addresses = np.array([0 if x is None else memory.address(x) for x in dense], np.uint64)
    prepare = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_size_t, ctypes.c_size_t)
    if prepare(trampoline.functions()[execute.PREPARE])(plan.address, memory.address(addresses)):
        size = image.prepared_bytes + image.scratch_bytes
        raise memory.exhausted(size, f"the prepared constants of @{image.signature.name}")


def _fail(name: str, scratch_bytes: int, status: int) -> None:
    if status == abi.Status.OUT_OF_MEMORY:
        raise memory.exhausted(scratch_bytes, f"the scratch memory of @{name}")
    raise ExecutionError(f"a custom call of @{name} failed")


def _refuse_addresses(signature: Signature, /, *_: object, **__: object) -> None:
    count = len(signature.arguments) + len(signature.results)
    raise ArgumentError(f"@{signature.name} takes one buffer of {count} addresses")


def _decline(*arrays: object, out: object = None) -> None:
    return None


def _adapt(
    signature: Signature,
    direct: Callable[..., Any],
    /,
    *values: object,
    out: object = None,
    **unknown: object,
) -> Any:
    """Make a call that the trampoline would not take as it was, or say what is wrong with it."""
    if unknown:
        raise ArgumentError(
            f"@{signature.name} takes its arguments by position, but got {next(iter(unknown))}="
        )
    arrays = arguments.convert_arguments(signature, values)
    if out is None:
        return direct(*arrays)
    targets = arguments.check_out(signature, out)
    plain = tuple(map(np.asarray, targets))
    if direct(*arrays, out=plain) is None:
        arguments.check_disjoint(signature, plain)
        results = direct(*arrays)
        for target, result in zip(plain, [results] if len(plain) == 1 else results, strict=True):
            np.copyto(target, result)
    return targets[0] if len(targets) == 1 else targets
