"""Cuts a failing program down to a small one that fails in the same way.

An edit is a kind and the name of a tensor, so that it can be sent to a worker.
"""

from dataclasses import replace

from fuzz.program import Tensor
from fuzz.values import Value


def apply(program, edit):
    kind, name = edit
    op, x = next((op, x) for op in program.main.walk() for x in op.results if x.name == name)
    if kind == "return":
        return program.edited([x])
    if kind == "bypass":
        return program.edited(program.main.results, {x: _twin(op, x)})
    argument = Tensor(f"{name}_cut", Value(x.sample.array))
    return program.edited(program.main.results, {x: argument}, [argument])


def _twin(op, x):
    return next((operand for operand in op.operands if operand.type == x.type), None)


def _edits(program):
    """Those that remove the most come first."""
    for op in program.main.ops:
        yield from (("return", x.name) for x in op.results if op.operands)
    # The oracles of reductions rely on their init values and iotas, so sources stay.
    inner = [op for op in program.main.walk() if op.operands][::-1]
    yield from (("cut", x.name) for op in inner for x in op.results)
    yield from (("bypass", x.name) for op in inner for x in op.results if _twin(op, x))


def size(program):
    return sum(1 for _ in program.main.walk()) + len(program.main.results)


def shrink(case, fault, worker):
    """A smaller case and its fault, which is of the same kind."""
    kind, program, tried = fault.partition(":")[0], case.program(), set()

    def attempt(candidate):
        nonlocal case, fault
        found = worker.fault(candidate)
        if fails := found is not None and found.partition(":")[0] == kind:
            case, fault = candidate, found
        return fails

    if len(case.configurations) > 1:
        any(attempt(replace(case, configurations=[one])) for one in case.configurations)
    while edit := next((edit for edit in _edits(program) if edit not in tried), None):
        tried.add(edit)
        smaller = apply(program, edit)
        if size(smaller) < size(program) and attempt(replace(case, edits=[*case.edits, edit])):
            program = smaller
    return case, fault
