"""From a user's module to a program that is ready to call."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import TypeVar

from hloom.cache import keys
from hloom.cache.entries import Compiled, complete
from hloom.compiler import entry as entries
from hloom.compiler.pipeline import Pipeline
from hloom.compiler.progress import tracking
from hloom.compiler.reuse import compile_or_reuse
from hloom.compiler.specialization import DynamicProgram, Specialization
from hloom.dialect.bindings import Module, Operation
from hloom.dialect.context import new_context
from hloom.dialect.errors import CompileError
from hloom.dialect.passes import Options
from hloom.lowering.kernels import emit_kernels, vectorize
from hloom.runtime import Program, build_image
from hloom.runtime.codegen import Codegen
from hloom.source import Source
from hloom.transforms.normalize import inline_and_flatten, mark_imports
from hloom.transforms.normalize.shapes import check_dynamic

_Built = TypeVar("_Built")

# A generous guess.
_PARSED_BYTES_PER_SECOND = 50e6


def build(
    source: Source,
    entry: str,
    options: Options,
    pipeline: Pipeline,
    load: Callable[..., Program] = Program,
    key: bytes | None = None,
) -> Program | DynamicProgram:
    """Run the pipeline in a context of its own, and `load` the image with its constants.

    With a `key`, which covers the source, the entry and the options, it uses the disk cache.
    """

    def attempt(source: Source) -> Program | DynamicProgram:
        with opened(source, entry) as (module, function):
            if not entries.is_dynamic(function):
                return load(*_compile(key, source, module, function, options, pipeline))
            signature, bounds = entries.signature(function), entries.bounds(function)
            by_value = entries.global_constants(function)
            inline_and_flatten(module)
            mark_imports(module, options.custom_calls)
            check_dynamic(module, skip_branches=bool(by_value))
        return DynamicProgram(signature, bounds, by_value, build_for)

    def build_for(specialization: Specialization) -> Program:
        own = key and keys.digest(key, specialization)
        found = None if pipeline.plugins else complete(own, source.held)
        return load(*found or compiled(source, entry, options, pipeline, own, specialization))

    return located(source, attempt)


def compiled(
    source: Source,
    entry: str,
    options: Options,
    pipeline: Pipeline,
    key: bytes | None,
    specialization: Specialization | None = None,
) -> Compiled:
    """As `build`, for shapes that are static or that `specialization` gives, and not loaded."""

    def attempt(source: Source) -> Compiled:
        with opened(source, entry) as (module, function):
            if specialization is not None:
                entries.specialize(module, function, specialization)
            return _compile(key, source, module, function, options, pipeline)

    return located(source, attempt)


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


def _compile(
    key: bytes | None,
    source: Source,
    module: Module,
    function: Operation,
    options: Options,
    pipeline: Pipeline,
) -> Compiled:
    run = partial(lower, module, function, options, pipeline)
    if key is None:
        return run()
    return compile_or_reuse(key, source, module, pipeline.plugin_passes(options), run)


def lower(
    module: Module,
    function: Operation,
    options: Options,
    pipeline: Pipeline,
    after: Callable[[int], None] = lambda _: None,
    *,
    for_library: bool = False,
) -> Compiled:
    """The image of `module`, whose one public function is `function`.

    `after` is told the number of each pass that is done.
    """
    normalize, *later = pipeline.enabled(options)
    codegen = Codegen(module, options.target.cpu, options.threads, for_library=for_library)
    with tracking() as progress, codegen:
        progress.enter(f"pass 1 of {len(later) + 1}, {normalize.name}")
        normalize.run(module, options)
        signature = entries.signature(function)
        entries.rename_to_main(module, function)
        after(1)
        for number, step in enumerate(later, 2):
            progress.enter(f"pass {number} of {len(later) + 1}, {step.name}")
            if step is vectorize:
                for functions in emit_kernels(module, options):
                    codegen.add(functions)
            else:
                step.run(module, options)
            after(number)
        progress.enter("generating machine code")
        return Compiled(*build_image(module, signature, options, codegen))
