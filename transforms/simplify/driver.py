"""Drives rules to a fixpoint, along with CSE and the removal of dead code."""

from collections import Counter, deque
from collections.abc import Iterable

from hloom.dialect import graph
from hloom.dialect import patterns as m
from hloom.dialect.bindings import Module, Operation, Value, ir
from hloom.dialect.errors import CompileError, source_position
from hloom.dialect.passes import Options
from hloom.transforms.simplify.definition import Exactness, Rule
from hloom.transforms.simplify.worklist import Node, Worklist

# A rule may carry an op along the whole program, but a longer line of rewrites is a cycle. The
# second limit stops rules that multiply ops, whose lines stay short.
_GENERATIONS_PER_OP = 2
_REWRITES_PER_OP = 50
_SMALLEST_BUDGET_IN_OPS = 100


def apply_rules(module: Module, rules: Iterable[Rule], options: Options) -> Counter[str]:
    """Rewrite every program of `module` until no rule applies, and count how often each fired.

    Where several rules match an op, the first that does not decline wins.

    Raises:
        CompileError: A rule loops, or returns values that cannot replace its root.
    """
    index = m.Index(
        (rule.pattern, rule)
        for rule in rules
        if rule.name not in options.disable
        and (options.fast_math or rule.exactness is not Exactness.FAST_MATH)
    )
    fired: Counter[str] = Counter()
    for function in graph.programs(module):
        fired += _Driver(function, index).run()
    return fired


class _Driver:
    def __init__(self, function: Operation, index: m.Index[Rule]) -> None:
        self._index = index
        self._worklist = Worklist(function)
        self._size = len(self._worklist.nodes()) + _SMALLEST_BUDGET_IN_OPS
        self._fired: Counter[str] = Counter()
        self._recent: deque[str] = deque(maxlen=_SMALLEST_BUDGET_IN_OPS)
        # Rules build here. That shows which ops are new, and lets a rule decline at any point.
        self._draft = ir.Module.create()

    def run(self) -> Counter[str]:
        # A change queues only its neighbours, while a pattern or a predicate may look further.
        # So the fixpoint is reached only once a sweep over all possible roots changes nothing.
        while self._drain():
            for node in self._worklist.nodes():
                if self._index.candidates(node.name):
                    self._worklist.push(node)
        return self._fired

    def _drain(self) -> bool:
        worklist, changed = self._worklist, False
        while (node := worklist.pop()) is not None:
            changed |= (
                worklist.erase_if_dead(node)
                or worklist.merge_with_equal(node)
                or self._rewrite(node)
            )
        return changed

    def _rewrite(self, node: Node) -> bool:
        for rule in self._index.candidates(node.name):
            for result in node.results:
                for match in rule.pattern.matches(result):
                    if _is_static(node.op) and self._apply(rule, node, match):
                        return True
        return False

    def _apply(self, rule: Rule, node: Node, match: m.Match) -> bool:
        draft = self._draft.body
        try:
            with ir.InsertionPoint(draft), node.op.location:
                built = rule.replacement(node.op, match)
            if built is None:
                return False
            values = [built] if isinstance(built, ir.Value) else list(built)
            if values == node.results:
                return False
            ops = graph.operations(draft)
            _check_replacement(rule, node, values, ops)
            self._count(rule, node)
            self._worklist.insert(ops, node)
        finally:
            for op in reversed(graph.operations(draft)):
                op.erase()
        self._worklist.replace(node, values)
        return True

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


def _is_static(op: Operation) -> bool:
    """Builders need static shapes, which a module has only once it is normalised."""
    types = (value.type for value in (*op.operands, *op.results))
    return all(t.has_static_shape for t in types if isinstance(t, ir.ShapedType))


def _check_replacement(rule: Rule, node: Node, values: list[Value], ops: list[Operation]) -> None:
    expected, given = [result.type for result in node.results], [value.type for value in values]
    used = [*values, *(value for op in ops for value in (*op.operands, *graph.captures(op)))]
    if given != expected:
        wanted, got = (", ".join(map(str, types)) for types in (expected, given))
        fault = f"of type ({wanted}) with ({got})"
    elif not set(node.results).isdisjoint(used):
        fault = "with values that depend on its own results"
    else:
        return
    raise CompileError(f"{source_position(node.op)}: rule {rule.name} replaces {node.name} {fault}")
