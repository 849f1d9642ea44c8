"""Compile a module and run it once."""

import argparse
from dataclasses import replace
from pathlib import Path

import numpy as np

from hloom.cli import arrays, invocation
from hloom.compiler import programs


def add_arguments(parser: argparse.ArgumentParser) -> None:
    invocation.add_arguments(parser)
    parser.add_argument(
        "-o",
        "--output",
        action="append",
        default=[],
        type=Path,
        metavar="FILE",
        help="one .npy for each result, or one .npz for all (default: print the results)",
    )


def execute(given: argparse.Namespace) -> int:
    call = invocation.Invocation(given, given.output)
    program = programs.build(call.source, call.entry, call.settings)
    signature = program.signature
    arrays.check_destinations(given.output, signature)
    returned = program.call(*call.inputs(signature))
    results = returned if isinstance(returned, tuple) else (returned,)
    if given.output:
        arrays.save(given.output, results)
        return 0
    for index, (spec, result) in enumerate(zip(signature.results, results, strict=True)):
        shown = result.astype(np.float32) if spec.dtype.is_narrow_float else result
        type_ = replace(spec, shape=result.shape)
        print(f"result {index}: {type_}\n{np.array2string(shown, threshold=200)}")
    return 0
