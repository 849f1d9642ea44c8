"""All that a scheduler knows about one kernel."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

from hloom.dialect.bindings import Value
from hloom.dialect.indexing.index import Index
from hloom.dialect.locks import cached_property
from hloom.dialect.passes import Options
from hloom.dialect.target import Target
from hloom.lowering.anchors.block import WHOLE, Block
from hloom.lowering.anchors.fusion import Fusion
from hloom.lowering.anchors.generic import result_indices
from hloom.lowering.schedule.choices import Choice
from hloom.lowering.schedule.probe import Probe, Tracer
from hloom.lowering.vectorize.buffer import Layout
from hloom.lowering.vectorize.lengths import Lengths


@dataclass(frozen=True)
class Site:
    """
    Attributes:
        threads, tasks: What its work repays. Nothing that changes a rounding may depend on them.
        block: The rows that a stage of a row kernel works on.
    """

    fusion: Fusion
    options: Options
    sources: Mapping[Value, Layout]
    outputs: Sequence[Layout]
    threads: int = 1
    tasks: int = 1
    block: Block = WHOLE

    @property
    def target(self) -> Target:
        return self.options.target

    @cached_property
    def lengths(self) -> Lengths:
        return Lengths(self.fusion.extents)

    @property
    def varies(self) -> bool:
        """Whether any tensor of the kernel has an extent."""
        return any(map(self.fusion.extents.touches, self.fusion.ops))

    def choose(self, choice: Choice, pays: bool) -> bool:
        """Whether to take a choice that is valid here."""
        return choice not in self.options.disable and (pays or choice in self.target.forced)

    def reading(self, tensor: Value, layout: Layout) -> "Site":
        return replace(self, sources={**self.sources, tensor: layout})

    def probe(
        self,
        shape: Sequence[int],
        run: Callable[[Tracer, list[Index]], object],
        corner: Sequence[Index] | None = None,
        lengths: Sequence[Index] | None = None,
    ) -> Probe:
        """Trace `run` at an unknown point of the box of `shape` at `corner`.

        `lengths` are the true sizes, if they are not those of whole dimensions.
        """
        lengths = self.lengths(shape) if lengths is None else lengths
        varying = [d for d, length in enumerate(lengths) if not length.is_constant]
        point = [Index.unknown(0, max(1, size) - 1) for size in shape]
        anchor = self.fusion.anchor.results if self.fusion.has_anchor else []
        tracer = Tracer({**self.sources, **dict.fromkeys(anchor, lambda _: None)})
        run(
            tracer, point if corner is None else [a + b for a, b in zip(corner, point, strict=True)]
        )
        return Probe(shape, point, tracer.trace, self.target, varying)

    def trace_epilogue(self, tracer: Tracer, at: Sequence[Index]) -> None:
        """Trace all that follows from the anchor's results `at`."""
        places = result_indices(self.fusion, at)
        for root, output, indices in zip(self.fusion.roots, self.outputs, places, strict=True):
            for index in indices:
                tracer.read(root, index)
                tracer.store(output, index)
