"""How the commands take options and report failure."""

import argparse
import os
import signal
import sys
from collections.abc import Callable
from pathlib import Path
from typing import NoReturn

from hloom.compiler.options import NAMES, Settings
from hloom.compiler.pipeline import Pipeline
from hloom.dialect.errors import Error
from hloom.dialect.passes import Options
from hloom.source import Source


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: error: {message} (see --help)\n")


def add_function(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("file", metavar="FILE", help="MLIR or HLO text, bytecode or an artifact; - for stdin")
    add("--entry", default="main", metavar="NAME", help="the function in it (default: main)")


def add_compile_options(parser: argparse.ArgumentParser, threads: int | None = None) -> None:
    add = parser.add_argument_group("compiler options").add_argument
    summary = f"threads to use (default: {threads or 'HLOOM_NUM_THREADS, else every core'})"
    add("--threads", type=int, default=threads, metavar="N", help=summary)
    add("--fast-math", action="store_true", help="allow rewrites that change IEEE 754 results")
    add("--logistic", default="exp", metavar="exp|tanh", help="how to compute it (default: exp)")
    add(
        "--disable",
        action="extend",
        default=[],
        type=lambda names: names.split(","),
        metavar="NAMES",
        help="optional passes, rules and choices of schedules to leave out, separated by commas",
    )
    add("--target", metavar="NAME", help="tile for avx512, avx2, sse or neon (default: this CPU)")
    add(
        "--load-plugin",
        dest="plugins",
        action="append",
        default=[],
        metavar="FILE.py",
        help="add the rules and passes of a Python file; may be repeated",
    )


def read_settings(given: argparse.Namespace) -> Settings:
    return Settings.of(**{name: getattr(given, name) for name in NAMES})


def read_compile_options(given: argparse.Namespace) -> tuple[Options, Pipeline]:
    settings = read_settings(given)
    return settings.options(), settings.pipeline()


def read_source(name: str) -> Source:
    return Source("<stdin>", sys.stdin.buffer.read()) if name == "-" else Source.of(Path(name))


def exit_status(program: str, command: Callable[[], int]) -> int:
    """Run `command`, and report what a user can cause in one line on stderr."""
    try:
        status = command()
        sys.stdout.flush()
        return status
    except BrokenPipeError:
        return 128 + signal.SIGPIPE
    except (Error, OSError, MemoryError) as error:
        message = " ".join(str(error).splitlines()) or "out of memory"
        print(f"{program}: error: {message}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
    finally:
        try:
            sys.stdout.flush()
        except OSError:
            # Python flushes stdout again at exit, which must not fail too.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
