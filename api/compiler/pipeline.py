"""The passes of a compilation, in order."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from inspect import getfile, unwrap

from hloom.compiler.plugins import Plugin
from hloom.dialect import graph
from hloom.dialect.bindings import Attribute, Module, ir
from hloom.dialect.errors import CompileError, Error, describe_exception
from hloom.dialect.passes import Options, Pass
from hloom.lowering.buffers import plan_buffers
from hloom.lowering.kernels import vectorize
from hloom.lowering.packing import pack_weights
from hloom.lowering.schedule import schedule
from hloom.lowering.schedule.choices import Choice
from hloom.lowering.to_linalg import to_linalg
from hloom.lowering.to_llvm import to_llvm
from hloom.transforms.attention import match_attention
from hloom.transforms.contractions.batch_products import batch_products
from hloom.transforms.contractions.expansions import sink_expansions
from hloom.transforms.contractions.layouts import assign_layouts
from hloom.transforms.contractions.phases import split_phases
from hloom.transforms.expand_gather import expand_gather
from hloom.transforms.expand_logistic import expand_logistic
from hloom.transforms.fixed import split_fixed
from hloom.transforms.fusion import fuse, outline
from hloom.transforms.normalize import normalize
from hloom.transforms.partition import partition
from hloom.transforms.prepare import prepare
from hloom.transforms.simplify import RULES, Rule, apply_rules, simplify_pass
from hloom.transforms.updates import localize_updates

PASSES: tuple[Pass, ...] = (
    normalize,
    simplify_pass,
    batch_products,
    localize_updates,
    assign_layouts,
    split_phases,
    expand_logistic,
    match_attention,
    sink_expansions,
    pack_weights,
    split_fixed,
    prepare,
    fuse,
    expand_gather,
    outline,
    partition,
    to_linalg,
    schedule,
    plan_buffers,
    vectorize,
    to_llvm,
)


class Pipeline:
    """The built-in passes and rules, with those of some plugins. Each compilation has its own.

    Attributes:
        rules: The plugins' rules, which are tried first, and the built-in ones.
        passes: Every pass by name.
        fired: How often each rule has fired in this pipeline.
    """

    def __init__(self, plugins: Sequence[Plugin] = ()) -> None:
        self.plugins = tuple(plugins)
        self.fired: Counter[str] = Counter()
        added = _additions(plugins)
        self._added_rules = {rule.name: rule for rule in added if isinstance(rule, Rule)}
        self._added_passes = [_guarded(step) for step in added if isinstance(step, Pass)]
        self.rules = (*self._added_rules.values(), *RULES)
        self.passes = {step.name: step for step in (*PASSES, *self._added_passes)}
        self.passes[simplify_pass.name] = replace(simplify_pass, run=self._simplify)

    def enabled(self, options: Options) -> list[Pass]:
        """The passes to run, in order. A plugin may build any op, so normalisation follows it."""
        steps = []
        for step in PASSES:
            if step.name not in options.disable:
                steps.append(self.passes[step.name])
                if step is normalize:
                    added = [new for new in self._added_passes if new.name not in options.disable]
                    steps += [*added, normalize] if added else []
                elif step is simplify_pass and self._added_rules.keys() - options.disable:
                    steps.append(normalize)
        return steps

    def plugin_passes(self, options: Options) -> int:
        """How many of the `enabled` passes it takes until no plugin has anything left to do."""
        names = {step.name for step in self._added_passes}
        names |= {simplify_pass.name} if self._added_rules else set()
        steps = enumerate(self.enabled(options), 1)
        return max((number for number, step in steps if step.name in names), default=0)

    def optional_names(self) -> list[str]:
        """The passes, rules and choices of the schedule that `disable` may name."""
        passes = [name for name, step in self.passes.items() if step.optional]
        return passes + [rule.name for rule in self.rules] + [choice.value for choice in Choice]

    def _simplify(self, module: Module, options: Options) -> None:
        fired = apply_rules(module, self.rules, options, verified=self._added_rules)
        self.fired += fired
        if added := sorted(fired.keys() & self._added_rules):
            verify(module, f"rule {' or '.join(added)}")


def _additions(plugins: Sequence[Plugin]) -> list[Rule | Pass]:
    """The plugins' rules and passes, without those that one merely imports from elsewhere."""
    if not plugins:
        return []
    built_in: list[Rule | Pass] = [*PASSES, *RULES]
    known = {member.name: (member, "hloom") for member in built_in}
    added = []
    for plugin in plugins:
        members: list[Rule | Pass] = [*plugin.rules, *plugin.passes]
        for member in members:
            if member.name not in known:
                known[member.name] = member, f"plugin {plugin.name}"
                added.append(member)
            elif known[member.name][0] is not member:
                owner = known[member.name][1]
                raise Error(f"plugin {plugin.name} defines {member.name}, and so does {owner}")
    return added


def _guarded(step: Pass) -> Pass:
    """A plugin's pass, whose faults are reported in its name before they can do harm."""

    def run(module: Module, options: Options) -> None:
        interface = _interface(module)
        try:
            step.run(module, options)
        except Error:
            raise
        except Exception as error:
            cause = describe_exception(error, getfile(unwrap(step.run)))
            raise CompileError(f"pass {step.name} raised {cause}") from error
        verify(module, f"pass {step.name}")
        if _interface(module) != interface:
            raise CompileError(f"pass {step.name} changes the names or types of public functions")

    return replace(step, run=run, optional=True)


def _interface(module: Module) -> dict[str, Attribute]:
    public = filter(graph.is_public, graph.programs(module))
    return {graph.symbol(function): function.attributes["function_type"] for function in public}


def verify(module: Module, author: str) -> None:
    try:
        module.operation.verify()
    except ir.MLIRError as error:
        cause = "; ".join(found.message for found in error.error_diagnostics)
        raise CompileError(f"{author} leaves an invalid module: {cause}") from None
