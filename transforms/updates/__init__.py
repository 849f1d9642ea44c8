"""An update costs its window, and not the tensor, though a select or a sum of tensors follows it.

`where(keep, x.at[i].set(v), x)` is such an update, and so is what `vmap` makes of a loop or a
branch. The gradient of `x[i]` is a tensor of zeros with one window, which is added to a total.
"""

from hloom.dialect import graph, traits
from hloom.dialect.bindings import Block, Module, Operation, Value
from hloom.dialect.passes import Options, module_pass
from hloom.transforms.updates import zeros
from hloom.transforms.updates.in_place import compute_in_place
from hloom.transforms.updates.ordering import read_before_updates
from hloom.transforms.updates.patches import Expressions, Patch
from hloom.transforms.updates.sinking import Sinker

_ENABLING = ("stablehlo.dynamic_update_slice", "stablehlo.scatter", "stablehlo.while")


@module_pass("hloom-localize-updates", optional=True)
def localize_updates(module: Module, options: Options) -> None:
    """Push selects and sums of whole tensors into the windows that they change."""
    for function in graph.programs(module):
        if not any(op.name in _ENABLING for op in graph.walk(function)):
            continue
        sinker = Sinker()
        for block in _blocks(function):
            sinker.run(block)
        if sinker.has_moved:
            _erase_dead(function)
        if _localize(function, options):
            _erase_dead(function)
        for block in _blocks(function):
            read_before_updates(block)


def _blocks(op: Operation) -> list[Block]:
    """Those of `op` and of the control flow in it, each before the blocks that it holds."""
    found = graph.blocks(op)
    for block in found:
        for inner in graph.operations(block):
            found += graph.blocks(inner) if inner.name in traits.CONTROL_FLOW else ()
    return found


def _localize(op: Operation, options: Options) -> bool:
    blocks = _blocks(op)
    # Uses come before definitions, so that no patch names a root that has been replaced.
    patches = [patch for block in reversed(blocks) for patch in Expressions(block).patches()]
    sums = [] if options.fast_math else [patch for patch in patches if patch.adds_zeros]
    guarded: set[Value] = set()
    guards = []
    inexact = _inexact(sums, guarded)
    for block in blocks if op.name == "func.func" else ():
        loop = block.owner
        is_body = loop.name == "stablehlo.while" and block == graph.body(loop, 1)
        if inexact and is_body and (carries := _worth_guarding(loop, inexact, guarded)):
            guards.append(zeros.guard(loop, carries))
            guarded.update(carries)
            inexact = _inexact(inexact, guarded)
    refused = {patch.root for patch in inexact}
    for patch in patches:
        if patch.root not in refused:
            compute_in_place(patch)
    for guard in guards:
        _localize(guard, options)
    return bool(patches)


def _inexact(sums: list[Patch], guarded: set[Value]) -> list[Patch]:
    clean = zeros.without_negative_zero([patch.base for patch in sums], guarded)
    return [patch for patch in sums if patch.base not in clean]


def _worth_guarding(loop: Operation, inexact: list[Patch], guarded: set[Value]) -> list[Value]:
    """The carries of `loop` whose first values are all that keeps some sums in it from moving."""
    if not all(map(traits.is_pure, graph.operations(graph.body(loop, 0))[:-1])):
        return []
    blocks, carries = set(_blocks(loop)), list(graph.body(loop, 1).arguments)
    bases = [patch.base for patch in inexact if patch.root.owner.operation.block in blocks]
    hoped = zeros.without_negative_zero(bases, guarded.union(carries))
    bases = [base for base in bases if base in hoped]
    gained = zeros.without_negative_zero(bases, guarded.union(carries))
    gained -= zeros.without_negative_zero(bases, guarded)
    return [carry for carry in carries if carry in gained]


def _erase_dead(function: Operation) -> None:
    for block in reversed(_blocks(function)):
        for op in reversed(graph.operations(block)[:-1]):
            if all(map(graph.is_unused, op.results)) and traits.is_pure(op):
                op.erase()
