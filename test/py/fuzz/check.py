"""Compiles a program in some configurations, runs it between guards, and judges the results."""

import ctypes
import itertools
import random
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from functools import partial
from unittest import mock

import numpy as np

import hloom
from fuzz import guards
from fuzz.values import Value, mismatches
from hloom.compiler.loading import Supplied
from hloom.compiler.pipeline import PASSES
from hloom.dialect import abi
from hloom.dialect.target import AVX2, TARGETS, host
from hloom.lowering.schedule.choices import Choice
from hloom.runtime.native import blocks
from hloom.runtime.native.execute import Field
from hloom.runtime.python import memory

_OPTIONAL = tuple(step.name for step in PASSES if step.optional)
# Small caches bring the thresholds of blocking down to the sizes of these programs.
_TARGETS = {
    "host": host(),
    **{name: TARGETS[name] for name in ("avx2", "avx512", "neon")},
    "small caches": replace(AVX2, l1_bytes=8 << 10, l2_bytes=64 << 10),
}
_CHOICES = [choice.value for choice in Choice]
# What share of the schedule's choices may be forced, and what share disabled.
_SHARES = (0, 0.3, 0.6), (0, 0, 0, 0.3)
# NaN or -1 in every type, and a large number in every type.
_POISONS = (0xFF, 0x7B)
# An arena that is planned for bounds can be far larger than what a call touches.
_MAX_POISONED_BYTES = 64 << 20


@dataclass(frozen=True)
class Configuration:
    """`at_end` says which guard the constants and the arena touch."""

    target: str = "host"
    threads: int = 1
    disable: tuple = ()
    forced: tuple = ()
    at_end: bool = True


def configurations(seed, everything=False):
    """One for most seeds, and a second for one in eight."""
    rng = random.Random(f"configuration {seed}")
    choose = rng.choice
    first = Configuration(
        target=choose(["host", *_TARGETS]),
        threads=choose([1, 3]),
        disable=choose([()] * 7 + [_OPTIONAL, ("hloom-simplify",), (choose(_OPTIONAL),)]),
        at_end=choose([True, True, False]),
    )
    # Small programs reach the strategies for large ones only if those are forced.
    forced, disabled = (rng.sample(_CHOICES, int(len(_CHOICES) * choose(x))) for x in _SHARES)
    first = replace(first, forced=tuple(forced), disable=(*first.disable, *disabled))
    threaded = replace(first, threads=4 - first.threads, at_end=not first.at_end)
    plain = replace(first, disable=() if first.disable else _OPTIONAL)
    if everything:
        return [first, threaded, plain, *(Configuration(target, 3) for target in _TARGETS)]
    return [first, *{0: [threaded], 8: [threaded], 16: [plain]}.get(seed % 24, [])]


def check(program, configurations):
    """What is wrong with hloom's results for `program`, or None."""
    expected, earlier = program.expected(), {}
    for configuration in configurations:
        # Neither threads nor the place of the buffers may change a bit.
        peers = replace(configuration, threads=1, at_end=True)
        for arguments, results in _calls(program, expected, configuration):
            with np.errstate(all="ignore"):
                fault = _difference("result", results, expected)
                fault = fault or _difference("argument", arguments, map(Value, program.inputs))
                same = earlier.setdefault(peers, list(map(Value, results)))
                fault = fault or _difference("unrepeatable result", results, same)
            if fault:
                return f"{fault} in {configuration}"
    return None


def check_dynamic(program, configurations):
    """As `check`, for one executable on several shapes."""
    calls = list(program.calls())
    for configuration in configurations:
        with _compiled(program, configuration) as executable:
            for (inputs, expected), poison in zip(calls, itertools.cycle(_POISONS)):
                call = partial(_guarded_call, executable, inputs, [x for x, _ in expected])
                with _loading() as loaded:
                    call(configuration.at_end, poison)
                # The program that served is among those that were loaded for these shapes.
                with ExitStack() as arenas:
                    for each in loaded:
                        arenas.enter_context(_guarded_arena(each, configuration.at_end, poison))
                    _, results = call(not configuration.at_end, poison)
                values = (Value(x, np.full(x.shape, error)) for x, error in expected)
                with np.errstate(all="ignore"):
                    if fault := _difference("result", results, values):
                        return f"{fault} on {[x.shape for x in inputs]} in {configuration}"
    return None


def _calls(program, expected, configuration):
    """The arguments and results of two calls, whose buffers touch either guard."""
    calls, results = [], [x.array for x in expected]
    with _compiled(program, configuration) as executable:
        for at_end, poison in zip((True, False), _POISONS, strict=True):
            with _guarded_arena(executable._program, configuration.at_end, poison):
                calls.append(_guarded_call(executable, program.inputs, results, at_end, poison))
    return calls


@contextmanager
def _compiled(program, configuration):
    def allocate(size, _):
        return guards.block(size, configuration.at_end, _POISONS[0])

    with mock.patch.object(memory, "allocate", allocate):
        yield hloom.compile(
            program.text,
            threads=configuration.threads,
            disable=configuration.disable,
            target=replace(_TARGETS[configuration.target], forced=frozenset(configuration.forced)),
        )


@contextmanager
def _loading():
    """The programs that are loaded, or given new shapes, meanwhile."""
    loaded = set()

    def noting(method):
        return lambda program, *given: loaded.add(program) or method(program, *given)

    with (
        mock.patch.object(Supplied, "__init__", noting(Supplied.__init__)),
        mock.patch.object(Supplied, "within_bounds", noting(Supplied.within_bounds)),
    ):
        yield loaded


def _guarded_call(executable, inputs, results, at_end, poison):
    arguments = [guards.guarded(x, at_end, poison) for x in inputs]
    out = tuple(guards.poisoned_like(x, at_end, poison) for x in results)
    executable(*arguments, out=out if len(out) > 1 else out[0])
    return arguments, out


@contextmanager
def _guarded_arena(program, at_end, poison):
    """Lend the plan an idle arena, which is the one that the next call takes."""
    size = program.image.scratch_bytes
    ctypes.c_size_t.from_address(program.plan.address + Field.KEEPER).value = 0
    arena = guards.block(size + -size % abi.ALIGNMENT, at_end, poison, _MAX_POISONED_BYTES)
    slot = ctypes.c_size_t.from_address(program.plan.address + Field.ARENAS)
    slot.value = memory.address(arena) - blocks.PAGE_OFFSET * (size >= blocks.STAGGERED_BYTES)
    try:
        yield
    finally:
        slot.value = 0


def _difference(kind, arrays, expected):
    for number, (array, value) in enumerate(zip(arrays, expected, strict=True)):
        if (wrong := mismatches(array, value)).any():
            at = tuple(map(int, np.unravel_index(np.argmax(wrong), array.shape)))
            return (
                f"wrong {kind}: number {number} differs in {wrong.sum()} of {array.size} elements, "
                f"first at {at} with {array[at]} for {value.array[at]} ± {value.errors[at]:.3g}"
            )
    return None
