"""The pattern language, imported as `from hloom.dialect import patterns as m`.

    x = m.var("x")
    absorbed = m.and_(x, m.or_(x, m.ANY)) | m.or_(x, m.and_(x, m.ANY))
    if match := absorbed.match(value):
        match.captures["x"]

A name used twice stands for one value. Commutative ops match in either order at every depth.
Constants are seen through broadcasts, reshapes and converts.
"""

from hloom.dialect.graph import has_one_use as has_one_use
from hloom.dialect.patterns.core import Index as Index
from hloom.dialect.patterns.core import Match as Match
from hloom.dialect.patterns.core import Pattern as Pattern
from hloom.dialect.patterns.idioms import *  # noqa: F403
from hloom.dialect.patterns.leaves import *  # noqa: F403
from hloom.dialect.patterns.ops import *  # noqa: F403
from hloom.dialect.patterns.predicates import *  # noqa: F403
