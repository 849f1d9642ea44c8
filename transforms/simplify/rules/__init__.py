"""The built-in rules, in topic files.

A rule may not make a program slower, nor move a result further than its `Exactness` allows.
Rewriting terminates because every rule removes a power, removes an op, turns an op into a
constant, or makes an op read from further up its chain, and none undoes any of these.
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
