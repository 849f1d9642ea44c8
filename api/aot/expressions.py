"""The sizes of a library's arrays, as C."""

from collections.abc import Iterator
from functools import partial

from hloom.aot.sizes import Sizes
from hloom.dialect.sizes import CONSTANT, INPUT

_FORMS = {
    "add": "{} + {}",
    "subtract": "{} - {}",
    "multiply": "{} * {}",
    "divide": "{} / {}",
    "less": "{} < {}",
    "equal": "{} == {}",
    "minimum": "{0} < {1} ? {0} : {1}",
    "maximum": "{0} < {1} ? {1} : {0}",
}
# An expression repeats each step wherever it is used, so it can grow tenfold with each strided
# window. A longer one becomes a function, which names its steps.
_MAX_LENGTH = 100


def of_shapes(name: str, sizes: Sizes) -> tuple[list[list[str]], list[str]]:
    """The shape of each array as expressions for a macro, and the functions that those call."""
    inputs = {size.number: f"(int64_t)({size.name})" for size in sizes.free}
    ops = {op: partial(_expression, form) for op, form in _FORMS.items()}
    texts = sizes.rule.run(inputs, {**ops, CONSTANT: str})
    functions: list[str] = []
    for step in (step for shape in sizes.rule.outputs for step in shape):
        if not texts[step]:
            texts[step], function = _function(f"{name}_size{len(functions)}", sizes, step)
            functions.append(function)
    return [[texts[step] for step in shape] for shape in sizes.rule.outputs], functions


def _expression(form: str, *operands: str) -> str:
    """Empty if it is too long, or an operand was."""
    text = f"({form.format(*operands)})"
    return text if all(operands) and len(text) <= _MAX_LENGTH else ""


def _function(name: str, sizes: Sizes, result: int) -> tuple[str, str]:
    """A call and the definition of a function that computes the step `result`."""
    names = {size.number: size.name for size in sizes.free}
    values: dict[int, str] = {}
    parameters: list[str] = []
    lines: list[str] = []
    for step in sorted(_needed(sizes, result)):
        op, operands = sizes.rule.steps[step]
        if op == INPUT:
            values[step] = names[operands[0]]
            parameters.append(values[step])
        elif op == CONSTANT:
            values[step] = str(operands[0])
        else:
            values[step] = f"t{len(lines)}"
            value = _FORMS[op].format(*(values[x] for x in operands))
            lines.append(f"    const int64_t {values[step]} = {value};\n")
    declared = ", ".join(f"int64_t {parameter}" for parameter in parameters)
    body = f"{''.join(lines)}    return {values[result]};\n"
    call = f"{name}({', '.join(parameters)})"
    return call, f"static inline int64_t {name}({declared}) {{\n{body}}}\n"


def _needed(sizes: Sizes, result: int) -> Iterator[int]:
    """`result` and the steps that it is computed from."""
    needed = {result}
    for step in range(result, -1, -1):
        if step in needed:
            yield step
            op, operands = sizes.rule.steps[step]
            needed.update(() if op in (INPUT, CONSTANT) else operands)
