"""The passes of a compilation, in order."""

from hloom.dialect.passes import Options, Pass
from hloom.lowering.buffers import plan_buffers
from hloom.lowering.kernels import vectorize
from hloom.lowering.to_linalg import to_linalg
from hloom.lowering.to_llvm import to_llvm
from hloom.transforms.expand_gather import expand_gather
from hloom.transforms.expand_logistic import expand_logistic
from hloom.transforms.fusion import fuse, outline
from hloom.transforms.normalize import normalize
from hloom.transforms.partition import partition
from hloom.transforms.simplify import RULES, simplify_pass

PASSES: tuple[Pass, ...] = (
    normalize,
    simplify_pass,
    expand_logistic,
    fuse,
    expand_gather,
    outline,
    partition,
    to_linalg,
    plan_buffers,
    vectorize,
    to_llvm,
)


def enabled(options: Options) -> list[Pass]:
    return [step for step in PASSES if step.name not in options.disable]


def optional_names() -> list[str]:
    """The passes and rules that `disable` may name."""
    return [step.name for step in PASSES if step.optional] + [rule.name for rule in RULES]
