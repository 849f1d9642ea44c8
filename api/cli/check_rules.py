"""Test the rules of a plugin against the exactness that they declare."""

import argparse
from pathlib import Path

from hloom.checking.checker import check_rule
from hloom.compiler import plugins
from hloom.compiler.options import require_one_of
from hloom.compiler.pipeline import Pipeline
from hloom.dialect.dtypes import DTYPES
from hloom.dialect.errors import Error
from hloom.source import Source


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("plugin", metavar="FILE.py", help="the file that defines the rules")
    add("--rule", action="append", metavar="NAME", help="a rule to check (default: all)")
    add(
        "--example",
        action="append",
        default=[],
        type=Path,
        metavar="FILE",
        help="a module whose public functions are checked too",
    )
    add(
        "--dtypes",
        type=lambda names: names.split(","),
        metavar="NAMES",
        help="element types to build programs of, such as f32,i8 (default: all)",
    )
    add("--seed", type=int, default=0, metavar="N", help="seed of programs and inputs (default: 0)")


def execute(given: argparse.Namespace) -> int:
    (plugin,) = Pipeline(plugins.load(given.plugin)).plugins
    rules = {rule.name: rule for rule in plugin.rules}
    if not rules:
        raise Error(f"plugin {plugin.name} has no rules; hloom-opt --check-each checks passes")
    for name in given.rule or ():
        require_one_of(rules, name, "rule")
    for name in given.dtypes or ():
        require_one_of(DTYPES, name, "element type")
    examples = [Source.of(path) for path in given.example]
    failed = False
    for rule in map(rules.__getitem__, given.rule or rules):
        try:
            count = check_rule(rule, examples, dtypes=given.dtypes, seed=given.seed)
            print(f"ok: {rule.name} is {rule.exactness.value} on {count} programs", flush=True)
        except Error as error:
            print(f"FAILED: {error}", flush=True)
            failed = True
    return int(failed)
