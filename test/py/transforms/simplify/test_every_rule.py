"""Checks each built-in rule on its pattern, and on the lit functions that are named after it.

A rule must fire on `@<rule>` and `@<rule>__<variant>`, and not on `@<rule>__not_<why>`.
"""

import re
from collections import defaultdict
from functools import cache
from pathlib import Path

import pytest

from hloom.checking import trial
from hloom.checking.checker import rewritten
from hloom.dialect import graph
from hloom.dialect.context import new_context
from hloom.rules import check_rule
from hloom.source import Source
from hloom.transforms.simplify import RULES

LIT = Path(__file__).parents[3] / "lit" / "transforms" / "simplify"
# The lit functions bring other types to the quick check.
QUICK = {"dtypes": ["f32", "i8"], "samples": 1}
FULL = {"samples": 2}


@cache
def lit_files():
    """For each rule, the names of its functions in each file."""
    found = defaultdict(lambda: defaultdict(list))
    for path in sorted(LIT.rglob("*.mlir")):
        for name in re.findall(r"(?m)^\s*func\.func (?:public )?@(\w+)", path.read_text()):
            found[name.partition("__")[0]][path].append(name)
    return found


def examples(rule):
    """One module, so that it is compiled once, of the functions on which `rule` fires."""
    functions, count = {}, 0
    with new_context():
        for path, names in lit_files()[rule.name].items():
            module = Source.of(path).parse()
            for name in names:
                alone = trial.isolate(module, name)
                fires = rewritten(rule, alone) is not None
                assert fires != ("__not_" in name), f"@{name} in {path.name}: fires is {fires}"
                if fires:
                    functions |= {graph.symbol(f): f.get_asm() for f in graph.functions(alone)}
                    count += 1
    assert count, f"no lit function is named @{rule.name}"
    return "\n".join(functions.values()), count


@pytest.mark.parametrize(
    "effort",
    [pytest.param(QUICK, id="quick"), pytest.param(FULL, id="all", marks=pytest.mark.slow)],
)
@pytest.mark.parametrize("rule", RULES, ids=lambda rule: rule.name)
def test_rule(rule, effort):
    text, count = examples(rule)
    assert check_rule(rule, text, **effort) >= count


def test_every_rule_has_a_near_miss():
    def names(rule):
        return [name for in_file in lit_files()[rule.name].values() for name in in_file]

    assert [r.name for r in RULES if not any("__not_" in name for name in names(r))] == []


def test_names_are_unique():
    assert len({rule.name for rule in RULES}) == len(RULES)
