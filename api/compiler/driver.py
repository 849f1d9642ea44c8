"""From a user's module to a program that is ready to call."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from typing import TypeVar

from hloom.cache import keys
from hloom.cache.entries import Compiled, complete
from hloom.compiler import entry as entries
from hloom.compiler.loading import Loader, Supplied
from hloom.compiler.pipeline import Pipeline, verify
from hloom.compiler.progress import tracking
from hloom.compiler.reuse import compile_or_reuse
from hloom.compiler.specialization import DynamicProgram, Specialization
from hloom.dialect import constants, graph
from hloom.dialect.bindings import Module, Operation
from hloom.dialect.context import new_context
from hloom.dialect.errors import CompileError
from hloom.dialect.extents import EXTENTS, Extents, LooseBoundsError, UnboundedError
from hloom.dialect.passes import Options
from hloom.dialect.sizes import SizeRule
from hloom.lowering.kernels import emit_kernels, vectorize
from hloom.runtime import Program, build_image
from hloom.runtime.codegen import Codegen
from hloom.runtime.python import memory
from hloom.source import Source
from hloom.transforms.bounded.check import is_sound, require_sound
from hloom.transforms.bounded.hoisting import hoist_constants, large_constants
from hloom.transforms.bounded.labelling import label
from hloom.transforms.bounded.space import Space
from hloom.transforms.fusion import fuse
from hloom.transforms.normalize import inline_and_flatten, mark_imports
from hloom.transforms.normalize.shapes import check_dynamic
from hloom.transforms.prepare import prepare

_Built = TypeVar("_Built")

_SMALL_BYTES = 16 << 10
# A generous guess.
_PARSED_BYTES_PER_SECOND = 50e6
# Only the pages that the true sizes reach are ever touched, but all must be granted.
_MAX_BOUNDED_SCRATCH = 2 << 30


def build(
    source: Source,
    entry: str,
    options: Options,
    pipeline: Pipeline,
    loader: Loader | None = None,
    key: bytes | None = None,
) -> Program | DynamicProgram:
    """Run the pipeline in a context of its own, and load the image with its constants.

    With a `key`, which covers the source, the entry and the options, it uses the disk cache.
    """
    loader = loader or Loader(lambda text: compiled(Source.of(text), "main", options, Pipeline()))

    def attempt(source: Source) -> Program | DynamicProgram:
        with opened(source, entry) as (module, function):
            if EXTENTS in module.operation.attributes:
                raise CompileError(f"the module has the attribute {EXTENTS}, which is hloom's own")
            if not entries.is_dynamic(function):
                return loader.only(_compile(key, source, module, function, options, pipeline))
            signature, bounds = entries.signature(function), entries.bounds(function)
            by_value = entries.global_constants(function)
            inline_and_flatten(module)
            mark_imports(module, options.custom_calls)
            check_dynamic(module, skip_branches=bool(by_value))
            loader.hoisted = [
                memory.aligned_copy(constants.read(op), f"a constant of @{entry}")
                for op, *_ in ([] if pipeline.plugins else large_constants(function))
            ]
        return DynamicProgram(signature, bounds, by_value, options.fixed, build_for)

    def build_for(specialization: Specialization) -> Supplied:
        own = key and keys.digest(key, specialization)
        found = None if pipeline.plugins else complete(own, source.held)
        found = found or specialized(source, entry, options, pipeline, own, specialization)
        return Supplied(loader, found, loader.spares)

    return located(source, attempt)


def compiled(
    source: Source, entry: str, options: Options, pipeline: Pipeline, key: bytes | None = None
) -> Compiled:
    """As `build`, for shapes that are static or have labels, and not loaded."""

    def attempt(options: Options, source: Source) -> Compiled:
        with opened(source, entry) as (module, function):
            return _compile(key, source, module, function, options, pipeline)

    return with_sound_passes(options, lambda options: located(source, partial(attempt, options)))


def specialized(
    source: Source,
    entry: str,
    options: Options,
    pipeline: Pipeline,
    key: bytes | None,
    specialization: Specialization,
) -> Compiled:
    """The image for some shapes. It takes the module's large constants as arguments.

    A plugin may depend on any size or constant, so with one they all stay as they are.
    """

    def attempt(options: Options, source: Source) -> Compiled:
        with opened(source, entry) as (module, function):
            entries.specialize(module, function, specialization)
            if not pipeline.plugins:
                hoist_constants(function)
                hoisted = range(len(specialization.shapes), len(graph.body(function).arguments))
                options = replace(options, fixed=options.fixed.union(hoisted))
            sizes = None
            if specialization.bounds:
                space, function = bound(module, function, specialization.bounds, pipeline)
                returned = graph.yielded(graph.body(function))
                sizes = space.rule(map(space.size, graph.shape(x)) for x in returned)
            return _compile(key, source, module, function, options, pipeline, sizes)

    return with_sound_passes(options, lambda options: located(source, partial(attempt, options)))


def bound(
    module: Module, function: Operation, bounds: Sequence[int], pipeline: Pipeline
) -> tuple[Space, Operation]:
    """The open sizes of `function`, and the function with labels for them that replaces it."""
    if pipeline.plugins:
        raise UnboundedError("a plugin may depend on any size")
    return label(module, function, bounds)


def with_sound_passes(options: Options, attempt: Callable[[Options], _Built]) -> _Built:
    """Leave out each optional pass that turns out to depend on a size that varies."""
    while True:
        try:
            return attempt(options)
        except _UnsoundPassError as error:
            options = replace(options, disable=options.disable | {error.name})


class _UnsoundPassError(Exception):
    def __init__(self, name: str) -> None:
        self.name = name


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
    is_small = source.held.size <= _SMALL_BYTES
    with new_context(is_small=is_small), source.reporting(), tracking() as progress:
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
    sizes: SizeRule | None = None,
) -> Compiled:
    run = partial(lower, module, function, options, pipeline, sizes=sizes)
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
    sizes: SizeRule | None = None,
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
        extents = Extents.of(module.operation)
        may_tighten = bool(extents) and not for_library
        if extents:
            if fuse.name in options.disable:
                raise UnboundedError(f"{fuse.name} is disabled")
            require_sound(graph.walk(function), extents)
        for number, step in enumerate(later, 2):
            progress.enter(f"pass {number} of {len(later) + 1}, {step.name}")
            if step is prepare and not extents:
                # The lowering trusts types, so a faulty rewrite would give wrong values.
                verify(module, "a rewrite")
            if step is vectorize:
                for functions in emit_kernels(module, options):
                    codegen.add(functions)
            else:
                step.run(module, options)
            if step.name == fuse.name:
                extents = Extents()
            elif extents and not all(is_sound(op, extents) for op in graph.walk(function)):
                if step.optional:
                    raise _UnsoundPassError(step.name)
                require_sound(graph.walk(function), extents)
            after(number)
        progress.enter("generating machine code")
        image, arrays = build_image(module, signature, options, codegen)
    if may_tighten and image.scratch_bytes > _MAX_BOUNDED_SCRATCH:
        raise LooseBoundsError(f"the bounds would take {image.scratch_bytes:,} bytes of scratch")
    return Compiled(replace(image, sizes=sizes), arrays)
