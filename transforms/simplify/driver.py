"""Drives rules to a fixpoint, along with CSE and the removal of dead code."""

from collections import Counter, deque
from collections.abc import Collection, Iterable
from functools import lru_cache
from typing import Any

from hloom.dialect import folding, graph
from hloom.dialect import patterns as m
from hloom.dialect.bindings import Module, Operation, Value, ir
from hloom.dialect.errors import CompileError, Error, describe_exception, source_position
from hloom.dialect.extents import Extents
from hloom.dialect.passes import Options
from hloom.transforms.bounded.check import is_sound_rewrite
from hloom.transforms.simplify.definition import Exactness, Rule
from hloom.transforms.simplify.worklist import Node, Worklist

# A rule may carry an op along the whole program, but a longer line of rewrites is a cycle. The
# second limit stops rules that multiply ops, whose lines stay short.
_GENERATIONS_PER_OP = 2
_REWRITES_PER_OP = 50
_SMALLEST_BUDGET_IN_OPS = 100


def apply_rules(
    module: Module, rules: Iterable[Rule], options: Options, verified: Collection[str] = ()
) -> Counter[str]:
    """Rewrite every program of `module` until no rule applies, and count how often each fired.

    Where several rules match an op, the first that does not decline wins. MLIR verifies what
    the rules named in `verified` build, before any other rule can see it.

    Raises:
        CompileError: A rule loops, raises, or returns values that cannot replace its root.
    """
    index = _index(tuple(rules), options.disable, options.fast_math)
    fired: Counter[str] = Counter()
    for function in graph.programs(module):
        with folding.remembering() as splats:
            fired += _Driver(function, index, verified, splats).run()
    return fired


@lru_cache(maxsize=4)
def _index(rules: tuple[Rule, ...], disable: frozenset[str], fast_math: bool) -> m.Index[Rule]:
    """An index learns as it is asked, which takes longer than simplifying a small module."""
    return m.Index(
        (rule.pattern, rule)
        for rule in rules
        if rule.name not in disable and (fast_math or rule.exactness is not Exactness.FAST_MATH)
    )


class _Driver:
    def __init__(
        self,
        function: Operation,
        index: m.Index[Rule],
        verified: Collection[str],
        splats: dict[Value, Any],
    ) -> None:
        self._index, self._verified, self._splats = index, verified, splats
        self._worklist, self._extents = Worklist(function), Extents.of(function)
        self._dynamic_types = {
            type_
            for type_ in graph.types(function)
            if isinstance(type_, ir.ShapedType) and not type_.has_static_shape
        }
        self._size = len(self._worklist.nodes()) + _SMALLEST_BUDGET_IN_OPS
        self._fired: Counter[str] = Counter()
        self._recent: deque[str] = deque(maxlen=_SMALLEST_BUDGET_IN_OPS)
        # Rules build here. That shows which ops are new, and lets a rule decline at any point.
        self._draft = ir.Module.create()
        self._draft_block = self._draft.body
        self._draft_end = ir.InsertionPoint(self._draft_block)

    def run(self) -> Counter[str]:
        # Programs repeat their constants and broadcasts. Merged first, each is rewritten once.
        self._worklist.merge_all()
        # A change queues only its neighbours, while a pattern or a predicate may look further.
        # So the fixpoint is reached only once every possible root was visited after the last one.
        settled: set[Node] = set()
        while self._drain(settled):
            for node in self._worklist.nodes():
                if node not in settled and self._index.candidates(node.name):
                    self._worklist.push(node)
        return self._fired

    def _drain(self, settled: set[Node]) -> bool:
        worklist, changed = self._worklist, False
        while (node := worklist.pop()) is not None:
            if (
                worklist.erase_if_dead(node)
                or worklist.merge_with_equal(node)
                or self._rewrite(node)
            ):
                changed = True
                settled.clear()
                self._splats.clear()
            else:
                settled.add(node)
        return changed

    def _rewrite(self, node: Node) -> bool:
        for rule in self._index.candidates(node.name, self._worklist.producers(node)):
            try:
                values = self._replacement(rule, node) if self._is_static(node) else None
            except Error:
                raise
            except Exception as error:
                cause = describe_exception(error, rule.file)
                raise _fault(rule, node, f"raised {cause}") from error
            if values is not None:
                self._apply(rule, node, values)
                return True
        return False

    def _is_static(self, node: Node) -> bool:
        """Builders need static shapes, which a module has only once it is normalised."""
        return not self._dynamic_types or self._dynamic_types.isdisjoint(
            value.type for value in (*node.op.operands, *node.results)
        )

    def _replacement(self, rule: Rule, node: Node) -> list[Value] | None:
        """What `rule` makes of the first match that it accepts. Its new ops are in the draft."""
        for result in node.results:
            for match in rule.pattern.matches(result):
                values = None
                try:
                    with self._draft_end, node.op.location:
                        built = rule.replacement(node.op, match)
                    if built is not None:
                        ops = graph.operations(self._draft_block)
                        if not self._extents or is_sound_rewrite(node.op, ops, self._extents):
                            values = _checked(rule, node, built, ops)
                finally:
                    if values is None and len(self._draft_block.operations):
                        self._splats.clear()
                        for op in reversed(graph.operations(self._draft_block)):
                            op.erase()
                if values is not None:
                    return values
        return None

    def _apply(self, rule: Rule, node: Node, values: list[Value]) -> None:
        ops = graph.operations(self._draft_block)
        self._worklist.insert(ops, node)
        self._count(rule, node)
        for op in ops if rule.name in self._verified else ():
            try:
                op.verify()
            except ir.MLIRError as error:
                cause = "; ".join(found.message for found in error.error_diagnostics)
                raise _fault(rule, node, f"builds an invalid op: {cause}") from None
        self._worklist.replace(node, values)

    def _count(self, rule: Rule, node: Node) -> None:
        self._fired[rule.name] += 1
        self._recent.append(rule.name)
        if (
            node.generation > _GENERATIONS_PER_OP * self._size
            or self._fired[rule.name] > _REWRITES_PER_OP * self._size
        ):
            raise CompileError(
                f"{source_position(node.op)}: simplification does not terminate. "
                f"These rules keep firing: {', '.join(sorted(set(self._recent)))}"
            )


def _checked(rule: Rule, node: Node, built: object, ops: list[Operation]) -> list[Value] | None:
    """What a rule returned, as a list; None if that is what the root already gives."""
    values: list[Any] = list(built) if isinstance(built, Iterable) else [built]
    if not all(isinstance(value, ir.Value) for value in values):
        kind = type(built).__name__
        raise _fault(rule, node, f"must return a Value, a list of them or None, not this {kind}")
    if values == node.results:
        return None
    expected, given = [result.type for result in node.results], [value.type for value in values]
    if given != expected:
        wanted, got = (", ".join(map(str, types)) for types in (expected, given))
        raise _fault(rule, node, f"replaces {node.name} of type ({wanted}) with ({got})")
    used = [*values, *(value for op in ops for value in (*op.operands, *graph.captures(op)))]
    if not set(node.results).isdisjoint(used):
        raise _fault(rule, node, f"replaces {node.name} with values that depend on its own results")
    return values


def _fault(rule: Rule, node: Node, fault: str) -> CompileError:
    return CompileError(f"{source_position(node.op)}: rule {rule.name} {fault}")
