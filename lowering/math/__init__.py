"""Math functions as inline arithmetic on scalars or vectors of any length."""

from hloom.lowering.math.expansion import expand_math

__all__ = ["expand_math"]
