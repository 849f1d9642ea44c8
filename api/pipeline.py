"""The passes of a compilation, in order."""

from hloom.dialect.passes import Options, Pass
from hloom.transforms.normalize import normalize

PASSES: tuple[Pass, ...] = (normalize,)


def enabled(options: Options) -> list[Pass]:
    return [step for step in PASSES if step.name not in options.disable]


def optional_names() -> list[str]:
    """The passes and rules that `disable` may name."""
    return [step.name for step in PASSES if step.optional]
