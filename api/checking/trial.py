"""Runs pairs of programs on the same inputs, and finds where their results part."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from hloom.checking import comparison, fuel, inputs
from hloom.compiler import driver
from hloom.compiler import entry as entries
from hloom.compiler.pipeline import PASSES, Pipeline
from hloom.dialect import dtypes, graph, hlo
from hloom.dialect.bindings import Module, Operation, func, ir
from hloom.dialect.constants import Array
from hloom.dialect.context import run_upstream
from hloom.dialect.errors import Error
from hloom.dialect.passes import Options
from hloom.dialect.target import host
from hloom.runtime import Program
from hloom.transforms.normalize import inline_and_flatten
from hloom.transforms.simplify import Exactness

_PAIRS_PER_COMPILATION = 12
_SHOWN_ELEMENTS = 64
# Calls are sampled where their results together would be larger, as a broadcast scalar's are.
_RESULT_ELEMENTS, _FEW_CALLS = 2**18, 64


@dataclass(frozen=True)
class Pair:
    """Two modules of the current context, each with the public function `name` and no other."""

    name: str
    before: Module
    after: Module


@dataclass(frozen=True)
class Counterexample:
    """A call on which two programs disagree.

    Attributes:
        before: The results of `program`.
        after: The results of `rewritten`.
        result: The position of the first result that differs.
        index: The first element of that result that differs.
    """

    program: str
    rewritten: str
    inputs: tuple[Array, ...]
    before: tuple[Array, ...]
    after: tuple[Array, ...]
    result: int
    index: tuple[int, ...]

    def __str__(self) -> str:
        return "\n".join([self.difference(), "before:", self.program, "after:", self.rewritten])

    def difference(self) -> str:
        """The element that differs and the inputs, without the programs."""
        old, new = self.before[self.result], self.after[self.result]
        place = f" at {list(self.index)}" if self.index else ""
        lines = [f"result {self.result}{place} was {old[self.index]!s}, and is {new[self.index]!s}"]
        for i, array in enumerate(self.inputs):
            if array.shape == old.shape:
                lines.append(f"  argument {i}{place}: {array[self.index]!s}")
            else:
                lines.append(f"  argument {i}: {np.array2string(array, threshold=_SHOWN_ELEMENTS)}")
        return "\n".join(lines)


def copy(module: Module) -> Module:
    duplicate = ir.Module.create()
    with ir.InsertionPoint(duplicate.body):
        for function in graph.functions(module):
            function.clone()
    return duplicate


def isolate(module: Module, name: str) -> Module:
    """A copy of the function `name` and of those that it reaches."""
    alone = copy(module)
    entries.select(alone, name)
    run_upstream(alone.operation, "symbol-dce")
    return alone


def public_names(module: Module) -> list[str]:
    return [graph.symbol(f) for f in graph.programs(module) if graph.is_public(f)]


def counterexample(pairs: Sequence[Pair], exactness: Exactness, seed: int) -> Counterexample | None:
    """The first disagreement that `exactness` does not allow.

    Raises:
        hloom.Error: A program does not compile, has dynamic shapes, or loops on every input.
    """
    for start in range(0, len(pairs), _PAIRS_PER_COMPILATION):
        batch = pairs[start : start + _PAIRS_PER_COMPILATION]
        trials = [_Trial(pair, exactness, seed) for pair in batch]
        _run(_compile(trials), trials)
        for trial in trials:
            if found := trial.judge():
                return found
    return None


class _Trial:
    """A pair, its inputs, and what each call returned: the results and spare fuel of each side."""

    def __init__(self, pair: Pair, exactness: Exactness, seed: int) -> None:
        self.pair, self.exactness = pair, exactness
        self.signature, other = (
            entries.signature(ir.SymbolTable(module.operation)[pair.name].operation)
            for module in (pair.before, pair.after)
        )
        if any(spec.is_dynamic for spec in (*self.signature.arguments, *self.signature.results)):
            raise Error(f"@{pair.name} has dynamic shapes, so it cannot be checked")
        if self.signature != other:
            raise Error(f"the signature of @{pair.name} has changed, so it cannot be checked")
        well_scaled = exactness is Exactness.FAST_MATH
        self.inputs = inputs.for_arguments(self.signature.arguments, well_scaled, seed)
        self.calls = len(self.inputs[0]) if self.inputs else 1
        elements = sum(math.prod(spec.shape) for spec in self.signature.results)
        if self.calls > (limit := max(_RESULT_ELEMENTS // max(elements, 1), _FEW_CALLS)):
            rows = np.random.default_rng(seed).choice(self.calls, limit, replace=False)
            self.inputs, self.calls = [array[rows] for array in self.inputs], limit
        self.width = len(self.signature.results) + 1
        self.returned: list[tuple[Array, ...]] = []

    def judge(self) -> Counterexample | None:
        columns = [np.array(column) for column in zip(*self.returned, strict=True)]
        *before, old_fuel = columns[: self.width]
        *after, _ = columns[self.width :]
        types = [spec.dtype.numpy for spec in self.signature.results]
        before, after = (list(map(np.ndarray.view, side, types)) for side in (before, after))
        if not (old_fuel > 0).any():
            limit = f"{fuel.MAX_TRIPS} loop trips"
            raise Error(
                f"@{self.pair.name} takes over {limit} on every input, so it is not checked"
            )
        # A call near the limit may pass it only because trips were added or moved.
        ended = np.flatnonzero(old_fuel >= min(old_fuel.max(), fuel.MAX_TRIPS // 2))
        for position, (old, new) in enumerate(zip(before, after, strict=True)):
            wrong = comparison.violations(old[ended], new[ended], self.exactness)
            if wrong.any():
                row, *index = map(int, np.unravel_index(wrong.argmax(), wrong.shape))
                given, was, now = (
                    tuple(array[ended[row], ...] for array in arrays)
                    for arrays in (self.inputs, before, after)
                )
                texts = _text(self.pair.before), _text(self.pair.after)
                return Counterexample(*texts, given, was, now, position, tuple(index))
        return None


def _text(module: Module) -> str:
    return str(module.operation.get_asm(large_elements_limit=_SHOWN_ELEMENTS)).rstrip()


def _compile(trials: Sequence[_Trial]) -> Program:
    """One function that runs both sides of every pair. No pass that is left merges equal ops."""
    module = ir.Module.create()
    with ir.InsertionPoint(module.body):
        main = graph.new_function(entries.MAIN, [], [], {})
    block, results = graph.body(main), []
    with ir.InsertionPoint(block):
        for number, trial in enumerate(trials):
            for side, source in enumerate((trial.pair.before, trial.pair.after)):
                function = _adopt(module, source, trial.pair.name, f"{number}.{side}.")
                # Each side has its own, since a normalised one takes sub-byte elements as bytes.
                types = graph.body(function).arguments.types
                arguments = [block.add_argument(type_, main.location) for type_ in types]
                trips = hlo.full((), fuel.MAX_TRIPS, dtypes.I32)
                results += fuel.inline(graph.body(function), *arguments, trips)
                function.erase()
        func.ReturnOp(results)
    graph.update_function_type(main)
    optional = frozenset(step.name for step in PASSES if step.optional)
    options = Options(disable=optional, target=replace(host(), has_fma=False))
    function = entries.select(module, entries.MAIN)
    return Program(*driver.lower(module, function, options, Pipeline()))


def _adopt(module: Module, source: Module, name: str, prefix: str) -> Operation:
    """Copy the functions of `source` into `module` under prefixed names, and return `name`."""
    source = copy(source)
    inline_and_flatten(source)
    functions = {graph.symbol(function): function for function in graph.functions(source)}
    for symbol, function in functions.items():
        for user in functions.values():
            ir.SymbolTable.replace_all_symbol_uses(symbol, prefix + symbol, user)
        ir.SymbolTable.set_symbol_name(function, prefix + symbol)
    with ir.InsertionPoint(module.body):
        return {symbol: f.clone().operation for symbol, f in functions.items()}[name]


def _run(program: Program, trials: Sequence[_Trial]) -> None:
    types = [spec.dtype.numpy for spec in program.signature.arguments]
    for number in range(max(trial.calls for trial in trials)):
        given = (array[number % t.calls, ...] for t in trials for array in 2 * t.inputs)
        returned = program.call(*map(np.ndarray.view, given, types))
        start = 0
        for trial in trials:
            if number < trial.calls:
                trial.returned.append(returned[start : start + 2 * trial.width])
            start += 2 * trial.width
