"""Compiling ahead of time, to a shared library and its C header."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from hloom.aot import header, linker, names, wrapper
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
    source: Source, entry: str, name: str, options: Options, pipeline: Pipeline
) -> Iterator[list[Path]]:
    """The library and the header of the C function `name`, as temporary files."""
    names.check(name)
    with tempfile.TemporaryDirectory(prefix="hloom-") as temporary:
        folder = Path(temporary)
        image, labels = driver.located(source, partial(_compile, entry, options, pipeline, folder))
        # It runs before the CPU is known to be new enough.
        runtime = resident.object_file(
            partial(wrapper.build, name, image), target.oldest_cpu(), for_library=True
        )
        library = linker.link(name, [*image.objects, runtime], folder)
        text = header.text(name, image.signature, labels, source.name, options, image.scratch_bytes)
        declarations = folder / f"{name}.h"
        declarations.write_text(text)
        yield [library, declarations]


def _compile(
    entry: str, options: Options, pipeline: Pipeline, folder: Path, source: Source
) -> tuple[Image, header.Labels]:
    """Compile the function, and write its constants into `folder`."""
    with driver.opened(source, entry) as (module, function):
        if entries.global_constants(function):
            raise CompileError(
                f"@{entry} takes a platform index or a size that must be known at compile time; "
                "export it for the CPU alone, with static shapes"
            )
        for index, spec in enumerate(entries.signature(function).arguments):
            if spec.is_dynamic:
                raise CompileError(
                    f"a library needs static shapes, but argument {index} of @{entry} is {spec}; "
                    "export the function with the shapes that it will be called with"
                )
        labels = header.Labels.of(function)
        image, constants = driver.lower(module, function, options, pipeline, for_library=True)
        if image.routines:
            raise CompileError(
                f"@{entry} calls LAPACK, which a library that needs only libc and libm cannot do; "
                "run it with hloom.compile, or leave the linear algebra to the caller"
            )
        linker.write_constants(constants, folder)
    return image, labels
