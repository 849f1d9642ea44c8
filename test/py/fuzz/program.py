"""A program as a graph that can be printed, evaluated and cut down."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace

import numpy as np

from fuzz.values import NAMES, Value


@dataclass(eq=False)
class Tensor:
    """`sample` is its value the first time that it is computed."""

    name: str
    sample: Value

    @property
    def shape(self):
        return self.sample.shape

    @property
    def rank(self):
        return len(self.shape)

    @property
    def size(self):
        return self.sample.array.size

    @property
    def dtype(self):
        return self.sample.array.dtype

    @property
    def is_exact(self):
        return self.sample.error is None

    @property
    def type(self):
        return tensor_type(self.shape, self.dtype)


def tensor_type(shape, dtype):
    return f"tensor<{''.join(f'{size}x' for size in shape)}{NAMES[dtype]}>"


def _names(tensors):
    return ", ".join(x.name for x in tensors)


def _types(tensors):
    return ", ".join(x.type for x in tensors)


def _declared(tensors):
    return ", ".join(f"{x.name}: {x.type}" for x in tensors)


def _attribute(value):
    if isinstance(value, list | tuple):
        return f"array<i64{': ' if value else ''}{', '.join(map(str, value))}>"
    return value if isinstance(value, str) else f"{value} : i64"


@dataclass(eq=False)
class Callback:
    """The function of a custom call. `calls` counts from the start of a run of the program."""

    target: str
    function: Callable
    calls: int = 0

    def __call__(self, *arrays):
        self.calls += 1
        return self.function(*arrays)


@dataclass(eq=False)
class Op:
    """`oracle` takes a function that runs each of `blocks`, then the operands' values.

    A `name` without a dialect is StableHLO's.
    """

    name: str
    operands: list
    results: list
    oracle: Callable
    attributes: dict = field(default_factory=dict)
    blocks: list = field(default_factory=list)
    # The text of a region whose meaning `oracle` has built in.
    region: str = ""
    callback: Callback | None = None

    def text(self):
        regions = self.region or ", ".join(block.region() for block in self.blocks)
        attributes = ", ".join(f"{key} = {_attribute(x)}" for key, x in self.attributes.items())
        name = self.name if "." in self.name else f"stablehlo.{self.name}"
        return (
            f'{_names(self.results)} = "{name}"({_names(self.operands)})'
            + (f" ({regions})" if regions else "")
            + (f" {{{attributes}}}" if attributes else "")
            + f" : ({_types(self.operands)}) -> ({_types(self.results)})"
        )

    def definitions(self):
        """The text of the functions that it calls."""
        return ""

    def evaluate(self, known):
        runners = [block.runner(known) for block in self.blocks]
        values = self.oracle(*runners, *(known[x] for x in self.operands))
        return [values] if isinstance(values, Value) else values


@dataclass(eq=False)
class Block:
    arguments: list = field(default_factory=list)
    ops: list = field(default_factory=list)
    results: list = field(default_factory=list)

    def runner(self, known):
        def run(*arguments):
            known.update(zip(self.arguments, arguments, strict=True))
            for op in self.ops:
                known.update(zip(op.results, op.evaluate(known), strict=True))
            return [known[x] for x in self.results]

        return run

    def walk(self):
        for op in self.ops:
            for block in op.blocks:
                yield from block.walk()
            yield op

    def text(self, terminator):
        end = f'"{terminator}"({_names(self.results)}) : ({_types(self.results)}) -> ()'
        return "\n".join([*(op.text() for op in self.ops), end])

    def region(self):
        return f"{{\n^bb0({_declared(self.arguments)}):\n{self.text('stablehlo.return')}\n}}"

    def function(self, name, attributes=None):
        """`attributes` holds the text of those of some arguments, by their positions."""
        marks = {n: f" {{{text}}}" for n, text in (attributes or {}).items()}
        arguments = (_declared([x]) + marks.get(n, "") for n, x in enumerate(self.arguments))
        signature = f"{name}({', '.join(arguments)}) -> ({_types(self.results)})"
        return f"func.func {signature} {{\n{self.text('func.return')}\n}}\n"

    def pruned(self, substitutes, live):
        """A copy with `substitutes` made and no dead ops. What it uses is added to `live`."""

        def uses(tensors):
            tensors = [substitutes.get(x, x) for x in tensors]
            live.update(tensors)
            return tensors

        results, ops = uses(self.results), []
        for op in reversed(self.ops):
            if live.intersection(op.results):
                blocks = [block.pruned(substitutes, live) for block in op.blocks]
                ops.append(replace(op, operands=uses(op.operands), blocks=blocks))
        return Block(self.arguments, ops[::-1], results)


@dataclass
class Program:
    main: Block
    fast_math: bool = False

    @property
    def text(self):
        return self.annotated({})

    def annotated(self, attributes):
        """The text, with `attributes` on the arguments that have those positions."""
        called = "".join(op.definitions() for op in self.main.walk())
        return called + self.main.function("@main", attributes)

    @property
    def inputs(self):
        return [x.sample.array for x in self.main.arguments]

    @property
    def callbacks(self):
        return {op.callback.target: op.callback for op in self.main.walk() if op.callback}

    def rewind(self):
        for callback in self.callbacks.values():
            callback.calls = 0

    def expected(self):
        self.rewind()
        with np.errstate(all="ignore"):
            return self.main.runner({})(*map(Value, self.inputs))

    def edited(self, results, substitutes=None, arguments=()):
        live = set()
        main = replace(self.main, results=results).pruned(substitutes or {}, live)
        main.arguments = [x for x in (*main.arguments, *arguments) if x in live]
        return replace(self, main=main)
