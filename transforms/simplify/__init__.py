"""The algebraic simplifier: named rules, driven to a fixpoint."""

from hloom.dialect.bindings import Module
from hloom.dialect.passes import Options, module_pass
from hloom.transforms.simplify.definition import Exactness, Rule, rule, rules_in
from hloom.transforms.simplify.driver import apply_rules
from hloom.transforms.simplify.rules import RULES

__all__ = ["RULES", "Exactness", "Rule", "apply_rules", "rule", "rules_in", "simplify_pass"]


@module_pass("hloom-simplify", optional=True)
def simplify_pass(module: Module, options: Options) -> None:
    """Apply algebraic rules, merge equal ops and remove dead ones."""
    apply_rules(module, RULES, options)
