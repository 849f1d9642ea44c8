"""Compiling ahead of time, to a shared library and its C header."""

import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path

from hloom.aot import header, linker, names, sizes, wrapper
from hloom.aot.sizes import Place
from hloom.compiler import driver
from hloom.compiler import entry as entries
from hloom.compiler.pipeline import Pipeline
from hloom.dialect import target
from hloom.dialect.errors import CompileError
from hloom.dialect.image import Image
from hloom.dialect.passes import Options
from hloom.runtime import resident
from hloom.source import Source


@contextmanager
def build(
    source: Source,
    entry: str,
    name: str,
    bounds: Mapping[Place, int],
    options: Options,
    pipeline: Pipeline,
) -> Iterator[list[Path]]:
    """The library and the header of the C function `name`, as temporary files."""
    names.check(name)
    with tempfile.TemporaryDirectory(prefix="hloom-") as temporary:
        folder = Path(temporary)

        def attempt(options: Options) -> tuple[Image, header.Interface]:
            return driver.located(
                source, partial(_compile, entry, bounds, options, pipeline, folder)
            )

        image, interface = driver.with_sound_passes(options, attempt)
        # It runs before the CPU is known to be new enough.
        runtime = resident.object_file(
            partial(wrapper.build, name, image, interface.sizes),
            target.oldest_cpu(),
            for_library=True,
        )
        library = linker.link(name, [*image.objects, runtime], folder)
        declarations = folder / f"{name}.h"
        declarations.write_text(
            header.text(name, interface, source.name, options, image.scratch_bytes)
        )
        yield [library, declarations]


def _compile(
    entry: str,
    bounds: Mapping[Place, int],
    options: Options,
    pipeline: Pipeline,
    folder: Path,
    source: Source,
) -> tuple[Image, header.Interface]:
    """Compile the function, and write its constants into `folder`."""
    with driver.opened(source, entry) as (module, function):
        if entries.global_constants(function):
            raise CompileError(
                f"@{entry} takes a platform index or a size that must be known at compile time; "
                "export it for the CPU alone"
            )
        declared, labels, open_sizes = entries.signature(function), header.labels(function), None
        sizes.check_stated(declared, bounds)
        if sizes.open_places(declared):
            function, open_sizes = sizes.bounded(module, function, bounds, pipeline)
        image, constants = driver.lower(module, function, options, pipeline, for_library=True)
        if image.routines:
            raise CompileError(
                f"@{entry} calls LAPACK, which a library that needs only libc and libm cannot do; "
                "run it with hloom.compile, or leave the linear algebra to the caller"
            )
        linker.write_constants(constants, folder)
    signature = replace(
        image.signature, arguments=image.signature.arguments[: len(declared.arguments)]
    )
    return image, header.Interface(signature, labels, open_sizes)
