"""`hloom-opt`: run passes on a module and print the result, as `mlir-opt` does."""

import argparse
import io
import re
import sys
import time
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Any

from hloom.checking.passes import checking
from hloom.cli import console, outputs, steps
from hloom.cli.diagnostics import Diagnostic, mismatches
from hloom.compiler.pipeline import PASSES, Pipeline
from hloom.dialect import callbacks
from hloom.dialect.bindings import Module
from hloom.dialect.context import new_context
from hloom.dialect.errors import CompileError, Error, location_position
from hloom.source import Source

SPLIT_MARKER = b"// -----"


def main(argv: Sequence[str] | None = None) -> int:
    words = sys.argv[1:] if argv is None else argv
    return console.exit_status("hloom-opt", lambda: _run(*_parse(words)))


def _parser() -> argparse.ArgumentParser:
    parser = console.Parser(
        prog="hloom-opt",
        usage="hloom-opt [options] [passes] [FILE]",
        description="Run passes on a module, in the order given, and print the result.",
        epilog=_pass_help(),
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    add = parser.add_argument
    add("file", nargs="?", default="-", metavar="FILE", help="text or bytecode (default: stdin)")
    add("-o", dest="output", default="-", metavar="FILE", help="where to write (default: stdout)")
    add("--pass-pipeline", metavar="TEXT", help="passes as 'builtin.module(a, b{option=1})'")
    for flag, text in {
        "split-input-file": "process each piece between '// -----' lines on its own",
        "verify-diagnostics": "check diagnostics against expected-error {{...}} comments",
        "list-rules": "print each rule's name, exactness and file, and read no module",
        "rule-statistics": "print how often each rule fired on stderr",
        "check-each": "run the module after each pass, and stop at one that changes a result",
        "emit-bytecode": "write bytecode instead of text",
        "mlir-print-ir-after-all": "print the module on stderr after each pass",
        "mlir-print-debuginfo": "print locations",
        "mlir-print-op-generic": "print ops in the generic form",
        "mlir-timing": "print the time of each pass on stderr",
    }.items():
        add(f"--{flag}", action="store_true", help=text)
    add(
        "--mlir-elide-elementsattrs-if-larger",
        dest="elide",
        type=int,
        metavar="N",
        help="leave out constants of more than N elements",
    )
    console.add_compile_options(parser, threads=1)
    return parser


def _pass_help() -> str:
    def entry(name: str, summary: str, flags: Mapping[str, str]) -> str:
        options = f"\n{'':28}options: {', '.join(flags)}" if flags else ""
        return f"  --{name:23} {summary}{options}"

    return "\n".join(
        [
            "passes, with options as in --hloom-pipeline='threads=2 logistic=tanh':",
            *(entry(step.name, step.summary, step.flags) for step in PASSES),
            entry(steps.WHOLE_PIPELINE, "Run all of the above.", steps.PIPELINE_FLAGS),
            "\nAny other flag names a pass of MLIR or StableHLO, such as --cse.",
        ]
    )


def _parse(words: Sequence[str]) -> tuple[argparse.Namespace, list[steps.Step], Pipeline]:
    """Split the command line into settings and passes. Long flags may have a single dash."""
    parser = _parser()
    settings: list[str] = []
    passes: list[tuple[str, str]] = []
    remaining = iter(words)
    for word in remaining:
        flag = re.fullmatch(r"--?([a-z][\w-]+)(?:=(.*))?", word, re.DOTALL)
        if flag is None:
            settings.append(word)
        elif flag[1] == "pass-pipeline":
            passes.append((flag[1], next(remaining, "") if flag[2] is None else flag[2]))
        elif f"--{flag[1]}" in parser._option_string_actions:
            settings.append(f"--{word.lstrip('-')}")
        else:
            passes.append((flag[1], flag[2] or ""))
    given = parser.parse_args(settings)
    if given.emit_bytecode and given.split_input_file:
        parser.error("--emit-bytecode writes one module, so it excludes --split-input-file")
    base, pipeline = console.read_compile_options(given)
    for name in pipeline.passes:
        if f"--{name}" in parser._option_string_actions or name == steps.WHOLE_PIPELINE:
            raise Error(f"a plugin's pass is named {name}, and so is an option of hloom-opt")
    chosen = [step for name, text in passes for step in steps.from_flag(name, text, base, pipeline)]
    return given, chosen, pipeline


def _run(given: argparse.Namespace, passes: list[steps.Step], pipeline: Pipeline) -> int:
    if given.list_rules:
        _print_rules(pipeline)
        return 0
    if given.output != "-":
        outputs.check([Path(given.output)], [given.file, *given.plugins])
    source = console.read_source(given.file)
    seconds: dict[str, float] = defaultdict(float)
    printed: list[bytes] = []
    failed = False
    for piece in _pieces(source) if given.split_input_file and source.is_text else [source]:
        output, diagnostics = _process(piece, passes, pipeline, given, seconds)
        printed.append(output)
        if given.verify_diagnostics:
            text = piece.data.decode(errors="replace")
            diagnostics = list(mismatches(piece.name, text, diagnostics))
        for diagnostic in diagnostics:
            print(diagnostic, file=sys.stderr)
            failed |= diagnostic.severity == "error"
    if given.mlir_timing:
        _print_times(seconds)
    if given.rule_statistics:
        _print_statistics(pipeline)
    joined = (SPLIT_MARKER + b"\n").join(printed)
    if given.output == "-":
        outputs.write_stdout(joined)
    elif not failed:
        outputs.write([(Path(given.output), joined)])
    return int(failed)


def _pieces(source: Source) -> Iterator[Source]:
    """The parts between markers, each after enough blank lines to keep its line numbers."""
    lines = 0
    for part in re.split(rb"(?m)^[ \t]*" + SPLIT_MARKER + rb"[ \t\r]*$", source.data):
        yield Source(source.name, b"\n" * lines + part)
        lines += part.count(b"\n")


def _process(
    source: Source,
    passes: list[steps.Step],
    pipeline: Pipeline,
    given: argparse.Namespace,
    seconds: dict[str, float],
) -> tuple[bytes, list[Diagnostic]]:
    diagnostics: list[Diagnostic] = []

    def record(emitted: Any) -> None:
        text = source.named(f"{location_position(emitted.location)}: {emitted.message}")
        diagnostics.append(Diagnostic.of(emitted.severity.name.lower(), text, source.name))

    with new_context(), callbacks.diagnostics(record):
        try:
            with source.reporting():
                with _timed(seconds, "parse"):
                    module = source.parse()
                for step in passes:
                    check = checking(module, step.name, step.options, pipeline)
                    with check if given.check_each else nullcontext():
                        _run_step(step, module, given, seconds)
        except CompileError as error:
            return b"", [*diagnostics, Diagnostic.of("error", str(error), source.name)]
        with _timed(seconds, "print"):
            output = _bytecode(module) if given.emit_bytecode else _text(module, given).encode()
    return output, diagnostics


def _run_step(
    step: steps.Step, module: Module, given: argparse.Namespace, seconds: dict[str, float]
) -> None:
    with _timed(seconds, step.name):
        step.run(module)
    if given.mlir_print_ir_after_all:
        header = f"// -----// IR Dump After {step.name} //----- //"
        print(header, _text(module, given), sep="\n", file=sys.stderr)
    with _timed(seconds, "verify"):
        module.operation.verify()


def _text(module: Module, given: argparse.Namespace) -> str:
    text = module.operation.get_asm(
        large_elements_limit=given.elide,
        enable_debug_info=given.mlir_print_debuginfo,
        print_generic_op_form=given.mlir_print_op_generic,
    )
    return f"{text.rstrip()}\n"


def _bytecode(module: Module) -> bytes:
    buffer = io.BytesIO()
    module.operation.write_bytecode(buffer)
    return buffer.getvalue()


@contextmanager
def _timed(seconds: dict[str, float], name: str) -> Iterator[None]:
    start = time.perf_counter()
    yield
    seconds[name] += time.perf_counter() - start


def _print_rules(pipeline: Pipeline) -> None:
    width = max(len(rule.name) for rule in pipeline.rules)
    for rule in pipeline.rules:
        print(f"{rule.name:{width}}  {rule.exactness.value:9}  {Path(rule.file).name}")


def _print_statistics(pipeline: Pipeline) -> None:
    print("Rule statistics", file=sys.stderr)
    counts = sorted(pipeline.fired.items(), key=lambda item: (-item[1], item[0]))
    for name, count in [*counts, ("Total", pipeline.fired.total())]:
        print(f"  {count:8}  {name}", file=sys.stderr)


def _print_times(seconds: dict[str, float]) -> None:
    total = sum(seconds.values())
    print("Execution time report", file=sys.stderr)
    for name, spent in [*seconds.items(), ("Total", total)]:
        print(f"  {spent:8.4f} s ({spent / (total or 1):6.1%})  {name}", file=sys.stderr)
