"""Compile a module and run it once."""

import argparse
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np

from hloom import compiler
from hloom.cli import arrays, console
from hloom.dialect.errors import Error
from hloom.runtime import default_threads


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("file", metavar="FILE", help="MLIR text, bytecode or a portable artifact; - for stdin")
    add("--entry", default="main", metavar="NAME", help="the function to run (default: main)")
    add(
        "-i",
        "--input",
        action="append",
        default=[],
        type=Path,
        metavar="FILE",
        help="the next argument as .npy, or the next several as .npz (default: random inputs)",
    )
    add(
        "-o",
        "--output",
        action="append",
        default=[],
        type=Path,
        metavar="FILE",
        help="one .npy for each result, or one .npz for all (default: print the results)",
    )
    add("--seed", type=int, default=0, metavar="N", help="seed of the random inputs (default: 0)")
    console.add_compile_options(parser, default_threads="HLOOM_NUM_THREADS, else every core")


def execute(given: argparse.Namespace) -> int:
    if given.seed < 0:
        raise Error(f"the seed cannot be negative, but is {given.seed}")
    threads = default_threads() if given.threads is None else given.threads
    options, pipeline = console.read_compile_options(given, threads)
    loaded = [array for path in given.input for array in arrays.load(path)]
    program = compiler.build(console.read_source(given.file), given.entry, options, pipeline)
    signature = program.signature
    arrays.check_destinations(given.output, signature)
    if given.input or not signature.arguments:
        inputs = arrays.with_narrow_types(loaded, signature.arguments)
    elif any(spec.is_dynamic for spec in signature.arguments):
        raise Error(f"@{signature.name} has dynamic shapes, so it needs --input")
    else:
        print(f"hloom: no --input, so using random inputs (seed {given.seed})", file=sys.stderr)
        inputs = arrays.random(signature.arguments, given.seed)
    returned = program.call(*inputs)
    results = returned if isinstance(returned, tuple) else (returned,)
    if given.output:
        arrays.save(given.output, results)
        return 0
    for index, (spec, result) in enumerate(zip(signature.results, results, strict=True)):
        shown = result.astype(np.float32) if spec.dtype.is_narrow_float else result
        type_ = replace(spec, shape=result.shape)
        print(f"result {index}: {type_}\n{np.array2string(shown, threshold=200)}")
    return 0
