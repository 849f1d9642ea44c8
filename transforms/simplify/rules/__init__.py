"""The built-in rules, in topic files.

A rule may not make a program slower, nor move a result further than its `Exactness` allows.
Rewriting terminates because no rule undoes another. Each removes an op, trades it for cheaper
ones, makes it read from further up its chain, or moves it one way only: broadcasts towards the
results, transposes into one another or into a contraction, and invariant code out of loops.
"""

from hloom.transforms.simplify.definition import rules_in
from hloom.transforms.simplify.rules import (
    arithmetic,
    bitwise,
    comparisons,
    constant_folding,
    contractions,
    conversions,
    extrema,
    fast_math,
    identities,
    indexing,
    loops,
    powers,
    ranges,
    reassociation,
    reductions,
    shapes,
    signs,
    sinking,
    slices,
)

RULES = rules_in(
    identities,
    constant_folding,
    shapes,
    slices,
    indexing,
    sinking,
    contractions,
    reductions,
    arithmetic,
    signs,
    extrema,
    comparisons,
    bitwise,
    conversions,
    reassociation,
    powers,
    fast_math,
    ranges,
    loops,
)
