"""From a user's module to an executable."""

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import TypeVar

from hloom import entry as entries
from hloom.dialect import abi
from hloom.dialect.bindings import Module, Operation
from hloom.dialect.context import new_context
from hloom.dialect.errors import CompileError
from hloom.dialect.passes import Options
from hloom.dialect.target import Target
from hloom.executable import Executable
from hloom.options import checked_options
from hloom.pipeline import Pipeline
from hloom.plugins import PluginLike, load
from hloom.progress import tracking
from hloom.runtime import Program, Signature, default_threads
from hloom.source import Source, SourceLike
from hloom.specialization import DynamicProgram, Specialization
from hloom.storage.origin import Origin
from hloom.storage.recipe import Recipe
from hloom.transforms.normalize import inline_and_flatten
from hloom.transforms.normalize.shapes import check_dynamic

_Built = TypeVar("_Built")

# Generous guesses at how long MLIR's parser and LLVM take. LLVM's work grows with the number of
# ops that the passes built, and so with their time.
_PARSED_BYTES_PER_SECOND = 50e6
_LLVM_SECONDS_PER_PASS_SECOND = 3


def compile(
    source: SourceLike,
    entry: str = "main",
    threads: int | None = None,
    fast_math: bool = False,
    logistic: str = "exp",
    disable: Iterable[str] = (),
    *,
    target: str | Target | None = None,
    plugins: PluginLike | Iterable[PluginLike] = (),
) -> Executable:
    """Compile a function of a StableHLO module for this CPU.

    Args:
        source: MLIR text, bytes (text, bytecode or a portable artifact), or the Path of a file.
        entry: The name of the function.
        threads: How many threads a call may use. The default is `HLOOM_NUM_THREADS`, or else
            the cores that this process may use.
        fast_math: Allow rewrites that do not keep IEEE 754 results.
        logistic: Compute the logistic function through "exp" or through "tanh".
        disable: Names of optional passes and of simplifier rules to leave out.
        target: Tile for "avx512", "avx2", "sse" or "neon" instead of for this CPU.
        plugins: More rules and passes for this compilation: paths of Python files, modules, or
            the rules and passes themselves.

    Raises:
        hloom.Error: An option or a plugin is wrong, or the module is invalid or unsupported.
    """
    count = default_threads() if threads is None else threads
    pipeline = Pipeline(load(plugins))
    options = checked_options(count, fast_math, logistic, disable, target, pipeline)
    module = Source.of(source)
    program = build(module, entry, options, pipeline)
    recipe = Recipe(
        name=module.name,
        entry=entry,
        threads=None if threads is None else options.threads,
        fast_math=options.fast_math,
        logistic=options.logistic,
        disable=tuple(sorted(options.disable)),
        target=None if target is None else options.target.instruction_set,
        plugins=tuple((plugin.name, plugin.source) for plugin in pipeline.plugins),
    )
    return Executable(program, Origin(module.held, recipe))


def build(
    source: Source, entry: str, options: Options, pipeline: Pipeline
) -> Program | DynamicProgram:
    """Run the pipeline in a context of its own, and load the result."""
    return located(source, partial(_build, entry=entry, options=options, pipeline=pipeline))


def located(source: Source, attempt: Callable[[Source], _Built]) -> _Built:
    """Make an attempt whose error, if it fails, names a line of the module."""
    try:
        return attempt(source)
    except CompileError as error:
        bare = source.without_locations()
        if bare is source:
            raise
        origin = re.match(r"(.*?:\d+:\d+): ", str(error))
        # An op keeps only its `loc(...)`, which need not name a line of the module, or any line.
        try:
            attempt(bare)
        except CompileError as placed:
            elsewhere = origin and not str(placed).startswith(origin[0])
            error.args = (f"{placed} (from {origin[1]})" if origin and elsewhere else str(placed),)
        raise


@contextmanager
def opened(source: Source, entry: str) -> Iterator[tuple[Module, Operation]]:
    """The module in a context of its own, and `entry` as its one public function."""
    with new_context(), source.reporting(), tracking() as progress:
        progress.enter("reading the module", source.held.size / _PARSED_BYTES_PER_SECOND)
        module = source.parse()
        yield module, entries.select(module, entry)


def _build(
    source: Source, entry: str, options: Options, pipeline: Pipeline
) -> Program | DynamicProgram:
    with opened(source, entry) as (module, function):
        if not entries.is_dynamic(function):
            return lower(module, function, options, pipeline)
        signature, bounds = entries.signature(function), entries.bounds(function)
        by_value = entries.global_constants(function)
        inline_and_flatten(module)
        check_dynamic(module, skip_branches=bool(by_value))

    def build_for(specialization: Specialization) -> Program:
        return located(source, partial(_specialize, entry, options, pipeline, specialization))

    return DynamicProgram(signature, bounds, by_value, build_for)


def _specialize(
    entry: str, options: Options, pipeline: Pipeline, specialization: Specialization, source: Source
) -> Program:
    with opened(source, entry) as (module, function):
        entries.specialize(module, function, specialization)
        return lower(module, function, options, pipeline)


def lower(module: Module, function: Operation, options: Options, pipeline: Pipeline) -> Program:
    """Run the pipeline on `module`, whose one public function is `function`, and load it."""
    with tracking() as progress:
        signature = run_passes(module, function, options, pipeline)
        progress.enter("generating machine code", _LLVM_SECONDS_PER_PASS_SECOND * progress.seconds)
        return Program(module, abi.ENTRY_PREFIX + entries.MAIN, signature, options.threads)


def run_passes(
    module: Module, function: Operation, options: Options, pipeline: Pipeline
) -> Signature:
    """Take `module` down to the LLVM dialect, with `function` as its main function."""
    normalize, *later = pipeline.enabled(options)
    with tracking() as progress:
        progress.enter(f"pass 1 of {len(later) + 1}, {normalize.name}")
        normalize.run(module, options)
        signature = entries.signature(function)
        entries.rename_to_main(module, function)
        for number, step in enumerate(later, 2):
            progress.enter(f"pass {number} of {len(later) + 1}, {step.name}")
            step.run(module, options)
    return signature
