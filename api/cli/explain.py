"""Show where the time of a module goes, kernel by kernel."""

import argparse
from pathlib import Path

from hloom.cli import invocation, outputs
from hloom.explain import page, text
from hloom.explain.profile import profile


def add_arguments(parser: argparse.ArgumentParser) -> None:
    invocation.add_arguments(parser)
    invocation.add_duration(parser)
    summary = "write the whole report as one HTML page (default: print the kernel table)"
    parser.add_argument("-o", "--output", type=Path, metavar="FILE", help=summary)


def execute(given: argparse.Namespace) -> int:
    call = invocation.Invocation(given, [given.output] if given.output else [])
    subject = call.source, call.entry, call.options, call.pipeline, call.inputs, given.seconds
    if given.output is None:
        print(text.kernel_table(profile(*subject, with_code=False)))
        return 0
    outputs.write([(given.output, page.render(profile(*subject, with_code=True)).encode())])
    return 0
