"""What `run`, `bench` and `explain` are all given: a function, its inputs, and compiler options."""

import argparse
import sys
from collections.abc import Sequence
from pathlib import Path

from hloom.cli import arrays, console, outputs
from hloom.dialect.constants import Array
from hloom.dialect.errors import Error
from hloom.dialect.locks import cached_property
from hloom.runtime import Signature
from hloom.source import Source


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    console.add_function(parser)
    add(
        "-i",
        "--input",
        action="append",
        default=[],
        type=Path,
        metavar="FILE",
        help="the next argument as .npy, or the next several as .npz (default: random inputs)",
    )
    add("--seed", type=int, default=0, metavar="N", help="seed of the random inputs (default: 0)")
    console.add_compile_options(parser)


def add_duration(parser: argparse.ArgumentParser) -> None:
    summary = "how long to keep calling, for each measurement (default: 1)"
    parser.add_argument("--seconds", type=non_negative, default=1.0, metavar="S", help=summary)


def non_negative(text: str) -> float:
    try:
        if 0 <= float(text) < float("inf"):
            return float(text)
    except ValueError:
        pass
    raise argparse.ArgumentTypeError(f"expected a finite number that is not negative, not {text!r}")


class Invocation:
    """The arguments of `add_arguments`, checked and read, for a command that writes `written`."""

    def __init__(self, given: argparse.Namespace, written: Sequence[Path] = ()) -> None:
        outputs.check(written, [given.file, *given.input, *given.plugins])
        if given.seed < 0:
            raise Error(f"the seed cannot be negative, but is {given.seed}")
        self.settings = console.read_settings(given)
        self.options, self.pipeline = self.settings.options(), self.settings.pipeline()
        self.entry: str = given.entry
        self._given = given
        self._loaded = [array for path in given.input for array in arrays.load(path)]

    @cached_property
    def source(self) -> Source:
        return console.read_source(self._given.file)

    def inputs(self, signature: Signature) -> list[Array]:
        if self._given.input or not signature.arguments:
            return arrays.with_narrow_types(self._loaded, signature.arguments)
        if any(spec.is_dynamic for spec in signature.arguments):
            raise Error(f"@{signature.name} has dynamic shapes, so it needs --input")
        seed = self._given.seed
        print(f"hloom: no --input, so using random inputs (seed {seed})", file=sys.stderr)
        return arrays.random(signature.arguments, seed)
