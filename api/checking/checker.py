"""Tests a rule against the exactness that it declares."""

import itertools
from collections.abc import Iterable, Iterator

import numpy as np

from hloom.checking import inputs, programs, trial
from hloom.checking.trial import Counterexample, Pair
from hloom.compiler.options import require_one_of
from hloom.dialect.bindings import Module, ir
from hloom.dialect.context import new_context
from hloom.dialect.dtypes import DTYPES, DType
from hloom.dialect.errors import Error, UnsupportedError
from hloom.dialect.passes import Options
from hloom.source import Source, SourceLike
from hloom.transforms.normalize import normalize
from hloom.transforms.simplify import Exactness, Rule, apply_rules

_DRAWS_PER_SAMPLE, _DRAWS_PER_EDGE = 8, 2
_EDGES_PER_SAMPLE = 2


class RuleError(Error):
    """A rule fails its check.

    Attributes:
        counterexample: The call that shows it; None if the fault is not in a result.
    """

    def __init__(self, message: str, counterexample: Counterexample | None = None) -> None:
        super().__init__(f"{message}: {counterexample}" if counterexample else message)
        self.counterexample = counterexample


def check_rule(
    rule: Rule,
    examples: SourceLike | Iterable[SourceLike | Source] = (),
    *,
    dtypes: Iterable[str] | None = None,
    samples: int = 6,
    seed: int = 0,
) -> int:
    """Run programs before and after `rule`, and return how many it was checked on.

    Args:
        examples: Modules. Each public function on which the rule fires is checked, along with
            the programs that are built from the rule's pattern.
        dtypes: The element types of the built programs, as MLIR spells them. The default is all.
        samples: How many programs to build for each alternative and type, where the pattern
            leaves a constant, a second type or an attribute open. Each open constant also takes
            twice as many values from the edges of its type, of which there are up to 12.
        seed: Seeds the programs and their inputs.

    Raises:
        RuleError: The rule changes a result by more than it declares, or never fires.
        hloom.Error: The rule loops or raises, or an example cannot be compiled.
    """
    if not isinstance(rule, Rule):
        raise Error(f"check_rule takes a function decorated with @rule, not {rule!r}")
    if samples < 1 or seed < 0:
        raise Error(f"samples must be positive and seed not negative, not {samples} and {seed}")
    names = list(DTYPES if dtypes is None else [dtypes] if isinstance(dtypes, str) else dtypes)
    for name in names:
        require_one_of(DTYPES, name, "element type")
    if isinstance(examples, str | bytes | bytearray | memoryview) or not isinstance(
        examples, Iterable
    ):
        examples = [examples]
    with new_context():
        built = _from_pattern(rule, [DTYPES[name] for name in names], samples, seed)
        count = _check(rule, built, seed)
        for source in map(Source.of, examples):
            with source.reporting():
                count += _check(rule, list(_from_example(rule, source.parse())), seed)
    if not count:
        raise RuleError(
            f"rule {rule.name} never fires, on programs built from its pattern or on an example. "
            "Give an example on which it does."
        )
    return count


def rewritten(rule: Rule, module: Module) -> Module | None:
    """A copy of `module` after `rule` and no other; None if it does not fire."""
    after = trial.copy(module)
    if not apply_rules(after, [rule], Options(fast_math=True)):
        return None
    try:
        after.operation.verify()
    except ir.MLIRError as error:
        raise RuleError(f"rule {rule.name} builds invalid ops: {error}\nfrom:\n{module}") from None
    return after


def _check(rule: Rule, pairs: list[Pair], seed: int) -> int:
    if found := trial.counterexample(pairs, rule.exactness, seed):
        raise RuleError(f"rule {rule.name} is declared {rule.exactness.value}, but is not", found)
    return len(pairs)


def _from_example(rule: Rule, module: Module) -> Iterator[Pair]:
    for name in trial.public_names(module):
        before = trial.isolate(module, name)
        if (after := rewritten(rule, before)) is not None:
            yield Pair(name, before, after)


def _from_pattern(rule: Rule, dtypes: list[DType], samples: int, seed: int) -> list[Pair]:
    rng = np.random.default_rng(seed)
    pairs: list[Pair] = []
    seen: set[str] = set()
    is_fast_math = rule.exactness is Exactness.FAST_MATH

    def draw(term: programs.Term, dtype: DType, wanted: int, edges: dict[int, int]) -> int:
        """Add up to `wanted` new pairs, and return how many constants the term leaves open."""
        open_constants = 0
        for _ in range(wanted * (_DRAWS_PER_EDGE if edges else _DRAWS_PER_SAMPLE)):
            builder = programs.Builder(dtype, is_fast_math, rng, edges)
            if (before := builder.program(term)) is not None:
                open_constants = builder.open_constants
            if before is not None and (text := str(before)) not in seen:
                seen.add(text)
                if (after := rewritten(rule, before)) is not None and _is_supported(before):
                    wanted -= 1
                    pairs.append(Pair(programs.NAME, before, after))
            if not wanted or not builder.has_chosen:
                break
        return open_constants

    for term, dtype in itertools.product(programs.alternatives(rule.pattern), dtypes):
        count = draw(term, dtype, samples, {})
        if count and not is_fast_math:
            # All the constants at an edge together, and then each alone.
            groups = dict.fromkeys([tuple(range(count)), *((i,) for i in range(count))])
            edges = range(min(_EDGES_PER_SAMPLE * samples, len(inputs.edges(dtype))))
            for group, edge in itertools.product(groups, edges):
                draw(term, dtype, 1, dict.fromkeys(group, edge))
    return pairs


def _is_supported(module: Module) -> bool:
    try:
        normalize.run(trial.copy(module), Options())
    except UnsupportedError:
        return False
    return True
