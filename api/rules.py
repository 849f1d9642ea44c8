"""All that the author of a rewrite rule or a pass needs."""

from hloom.checking.checker import RuleError, check_rule
from hloom.dialect import dtypes, graph, hlo, views
from hloom.dialect import patterns as m
from hloom.dialect.bindings import Module, Operation, Value, ir
from hloom.dialect.passes import Options, module_pass
from hloom.transforms.simplify import Exactness, rule

__all__ = [
    "Exactness",
    "Module",
    "Operation",
    "Options",
    "RuleError",
    "Value",
    "check_rule",
    "dtypes",
    "graph",
    "hlo",
    "ir",
    "m",
    "module_pass",
    "rule",
    "views",
]
