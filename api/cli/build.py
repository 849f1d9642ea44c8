"""Compile a module to a shared library and a C header."""

import argparse
import re
from dataclasses import replace
from pathlib import Path

from hloom import aot
from hloom.cli import console, outputs
from hloom.dialect import target
from hloom.dialect.errors import Error


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    console.add_function(parser)
    add("--name", default="model", help="the name of the C function (default: model)")
    add(
        "-o",
        "--output",
        default=Path(),
        type=Path,
        metavar="DIR",
        help="where to write libNAME.so and NAME.h (default: the current folder)",
    )
    add(
        "--bound",
        action="append",
        default=[],
        type=_bound,
        metavar="ARG.DIM=N",
        help="the greatest size of a dynamic dimension of an argument, as in 0.1=512",
    )
    cpus = ", ".join(target.cpus())
    add("--cpu", metavar="NAME", help=f"one of {cpus} (default: this CPU)")
    console.add_compile_options(parser)


def _bound(text: str) -> tuple[tuple[int, int], int]:
    found = re.fullmatch(r"(\d{1,9})\.(\d{1,9})=([1-9]\d{0,8})", text, re.ASCII)
    if not found:
        raise argparse.ArgumentTypeError(
            f"{text!r} is not of the form ARG.DIM=N, with N from 1 to 999999999"
        )
    return (int(found[1]), int(found[2])), int(found[3])


def execute(given: argparse.Namespace) -> int:
    options, pipeline = console.read_compile_options(given)
    if given.cpu is not None:
        if given.target is not None:
            raise Error("--cpu chooses the tiles too, so it cannot go with --target")
        options = replace(options, target=target.of_cpu(given.cpu))
    if given.output.exists() and not given.output.is_dir():
        raise Error(f"--output must be a folder, but {given.output} is a file")
    source = console.read_source(given.file)
    with aot.build(source, given.entry, given.name, dict(given.bound), options, pipeline) as built:
        given.output.mkdir(parents=True, exist_ok=True)
        contents = {given.output / path.name: path.read_bytes() for path in built}
    outputs.check(list(contents), [given.file, *given.plugins])
    outputs.write(list(contents.items()))
    return 0
