"""A lowered module as a Python callable."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from hloom.dialect import abi
from hloom.dialect.bindings import Module
from hloom.dialect.errors import ArgumentError, Error
from hloom.runtime import arguments, memory, trampoline, workers
from hloom.runtime.cores import MAX_THREADS
from hloom.runtime.engine import Engine
from hloom.runtime.plan import Plan
from hloom.runtime.signature import Signature


class Program:
    """Machine code for the entry function `symbol` of a lowered module, which it uses up.

    Attributes:
        call: What calling the program does, as a built-in function that runs no Python for plain
            arrays. It works after the program itself is gone.
        scratch_bytes: The size of the arena that each concurrent call takes.
    """

    def __init__(
        self, module: Module, symbol: str, signature: Signature, threads: int, opt_level: int = 2
    ) -> None:
        if not 1 <= threads <= MAX_THREADS:
            raise Error(f"threads must be from 1 to {MAX_THREADS}, not {threads}")
        needs = abi.take_memory(module)
        self.signature = signature
        self.threads = threads
        self.scratch_bytes = needs.total_bytes(threads)
        purpose = f"a constant of @{signature.name}"
        constants = [memory.aligned_copy(constant, purpose) for constant in needs.constants]
        if threads > 1 and workers.may_call_run(module):
            pool, run = workers.shared_pool(threads)
        else:
            pool, run = 0, trampoline.serial_run()
        polls = abi.POLLS in module.operation.attributes
        engine = Engine(module, [symbol], opt_level)
        entry = engine.addresses[symbol]
        plan = Plan(
            signature, constants, self.scratch_bytes, entry=entry, pool=pool, run=run, polls=polls
        )
        # Two functions rather than one that refers to itself, so that no cycle delays freeing.
        direct = trampoline.native_callable(plan, engine, _decline)
        self.call = trampoline.native_callable(plan, engine, partial(_adapt, signature, direct))

    def __call__(self, *arrays: object, out: object = None) -> Any:
        """One array, or a tuple of them when the function does not have exactly one result."""
        return self.call(*arrays, out=out)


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
