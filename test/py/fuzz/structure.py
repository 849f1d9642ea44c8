"""Random calls, composites and tuples, which change no value but must be taken apart."""

from dataclasses import dataclass, replace

from fuzz.program import Op


@dataclass(eq=False)
class _Call(Op):
    """Its one block is the function that `region` names."""

    def text(self):
        return Op.text(replace(self, blocks=[], region=""))

    def definitions(self):
        return self.blocks[0].function(f"private {self.region}")


@dataclass(eq=False)
class _Opaque(Op):
    """Its `region` is the text of the function that it calls."""

    def text(self):
        return Op.text(replace(self, region=""))

    def definitions(self):
        return self.region


@dataclass(eq=False)
class _Tupled(Op):
    """Puts its operands in a tuple, and takes them out again."""

    def text(self):
        name, types = f"{self.results[0].name}_tuple", ", ".join(x.type for x in self.operands)
        operands, whole = ", ".join(x.name for x in self.operands), f"tuple<{types}>"
        lines = [f'{name} = "stablehlo.tuple"({operands}) : ({types}) -> {whole}']
        lines += [
            f"{y.name} = stablehlo.get_tuple_element {name}[{n}] : ({whole}) -> {y.type}"
            for n, y in enumerate(self.results)
        ]
        return "\n".join(lines)


def call(b, x, grow):
    def body(*_):
        grow(b.between(1, 3))
        return [b.pick() for _ in range(b.between(1, 2))]

    operands = [x, b.pick()][: b.between(1, 2)]
    block, symbol = b.closed(operands, body), f"@function{b.count}"
    name, attributes = b.choose(
        [("func.call", {"callee": symbol}), ("composite", {"decomposition": symbol})]
    )
    results = b.ops(name, operands, lambda run, *values: run(*values), [block], symbol)
    if name == "composite":
        attributes["name"] = '"fuzz.function"'
    b.block.ops[-1] = _Call(**vars(b.block.ops[-1]) | {"attributes": attributes})
    return results


def opaque(b, operands, build, oracle):
    """A call of ops of which only the outcome is known, so that shrinking must not part them."""
    block, symbol = b.closed(operands, build), f"@opaque{b.count}"
    text = block.function(f"private {symbol}")
    results = b.ops("func.call", operands, oracle, region=text, callee=symbol)
    b.block.ops[-1] = _Opaque(**vars(b.block.ops[-1]))
    return results


def tupled(b, x):
    results = b.ops("tuple", [x, b.pick()], lambda *values: values)
    b.block.ops[-1] = _Tupled(**vars(b.block.ops[-1]))
    return results
