"""Compiles a program in some configurations, runs it between guards, and judges the results."""

import ctypes
import itertools
import os
import random
import tempfile
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from functools import partial
from unittest import mock

import numpy as np

import hloom
from fuzz import donation, guards
from fuzz.values import Value, mismatches
from hloom.cache import keys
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
    """
    Attributes:
        at_end: Which guard the constants and the arena touch.
        donates: Whether arguments are donated, where a result has their size.
        fixes: Whether every other argument is given once, to `compile`.
        cached: Whether the code is written to the disk cache, and runs as it is read from there.
    """

    target: str = "host"
    threads: int = 1
    disable: tuple = ()
    forced: tuple = ()
    at_end: bool = True
    donates: bool = False
    fixes: bool = False
    cached: bool = False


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
    use = choose([{}] * 4 + [{"donates": True}] * 3 + [{"fixes": True}])
    first = replace(first, **use, cached=rng.random() < 0.2)
    threaded = replace(first, threads=4 - first.threads, at_end=not first.at_end)
    plain = replace(first, disable=() if first.disable else _OPTIONAL)
    if everything:
        uses = [Configuration(**{use: True}) for use in ("donates", "fixes", "cached")]
        return [first, threaded, plain, *uses, *(Configuration(target, 3) for target in _TARGETS)]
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
        with _environment(configuration):
            build = partial(hloom.compile, program.text, **_options(configuration))
            if configuration.cached:
                writer = build()
                for inputs, _ in calls:
                    writer(*inputs)
            executable = build()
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
    """The arguments and results of two calls, whose buffers touch either guard.

    With donation a third call gives the donated arguments up, which the others keep.
    """
    calls, results = [], [x.array for x in expected]
    with _environment(configuration):
        for _ in range(1 + configuration.cached):
            executable, loaded = _compiled(program, configuration)
        callers = [partial(_guarded_call, executable)] * 2
        callers += [partial(donation.call, loaded)] * bool(loaded.image.aliases)
        for n, call in enumerate(callers):
            at_end, poison = n % 2 == 0, _POISONS[n % 2]
            program.rewind()
            with _guarded_arena(loaded, configuration.at_end, poison):
                calls.append(call(program.inputs, results, at_end, poison))
    return calls


def _compiled(program, configuration):
    """What to call, and the runtime's program behind it."""
    options = {**_options(configuration), "fast_math": program.fast_math}
    if configuration.donates:
        loaded = donation.compiled(program, options)
        return loaded, loaded
    build = partial(hloom.compile, program.text, custom_calls=program.callbacks or None, **options)
    if not (configuration.fixes and program.inputs[1:]):
        executable = build()
        return executable, executable._program
    weights = list(enumerate(program.inputs))[1::2]
    with _loading() as loaded:
        executable = build(fixed={n: guards.guarded(x, configuration.at_end) for n, x in weights})
    return lambda *arguments, out: executable(*arguments[::2], out=out), *loaded


def _options(configuration):
    target = replace(_TARGETS[configuration.target], forced=frozenset(configuration.forced))
    return {"threads": configuration.threads, "disable": configuration.disable, "target": target}


@contextmanager
def _environment(configuration):
    """Guards round the constants, and an empty disk cache or none."""

    def allocate(size, _):
        return guards.block(size, configuration.at_end, _POISONS[0])

    with ExitStack() as stack:
        stack.enter_context(mock.patch.object(memory, "allocate", allocate))
        stack.enter_context(mock.patch.dict(os.environ, HLOOM_CACHE=str(int(configuration.cached))))
        if configuration.cached:
            os.environ["HLOOM_CACHE_DIR"] = stack.enter_context(tempfile.TemporaryDirectory())
            # An edit of hloom's source during a long run would silently switch the cache off.
            unedited = {"is_source_unchanged": lambda: True, "_compiler_for_cache": lambda: b"any"}
            stack.enter_context(mock.patch.multiple(keys, **unedited))
        yield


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
