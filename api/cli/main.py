"""The `hloom` command."""

import sys
from collections.abc import Sequence
from importlib import metadata

from hloom.cli import bench, build, cache, check_rules, console, explain, run

# Each has a docstring for its help, `add_arguments(parser)` and `execute(arguments)`.
_COMMANDS = {
    "run": run,
    "bench": bench,
    "explain": explain,
    "build": build,
    "check-rules": check_rules,
    "cache": cache,
}


def main(argv: Sequence[str] | None = None) -> int:
    parser = console.Parser(prog="hloom", description="A CPU compiler for StableHLO.")
    parser.add_argument("--version", action="version", version=f"hloom {metadata.version('hloom')}")
    subparsers = parser.add_subparsers(dest="command", metavar="COMMAND")
    for name, command in _COMMANDS.items():
        summary = command.__doc__
        command.add_arguments(subparsers.add_parser(name, help=summary, description=summary))
    given = parser.parse_args(argv)
    if given.command is None:
        parser.print_help(sys.stderr)
        return 2
    return console.exit_status("hloom", lambda: _COMMANDS[given.command].execute(given))
