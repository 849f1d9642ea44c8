"""The maps that run on an anchor's results before they are stored."""

from collections.abc import Sequence

from hloom.dialect import native
from hloom.dialect.indexing.index import Index
from hloom.dialect.native import Var
from hloom.lowering.anchors import generic
from hloom.lowering.kernels.frame import Frame
from hloom.lowering.vectorize.evaluator import Evaluator, Source


def store_results(frame: Frame, loops: Sequence[Index], values: Sequence[Var]) -> None:
    """Run the epilogue on the `values` of a generic at `loops`.

    Fusion has made sure that it reads the anchor's results at that place alone.
    """
    store_at(frame, [loops[d] for d in generic.kept_loops(frame.fusion.anchor)], values)


def store_at(frame: Frame, at: Sequence[Index], values: Sequence[Var]) -> None:
    """The same, given the index into the anchor's results."""

    def constant(x: Var) -> Source:
        return lambda _: x

    known = dict(zip(frame.fusion.anchor.results, map(constant, values), strict=True))
    evaluator, places = (
        Evaluator({**frame.sources, **known}),
        generic.result_indices(frame.fusion, at),
    )
    pairs = zip(frame.fusion.roots, places, strict=True)
    results = [[evaluator.read(root, index) for index in indices] for root, indices in pairs]
    for output, indices, parts in zip(frame.outputs, places, results, strict=True):
        offset = output.offset(indices[0])
        if len(parts) == 2 and offset.lanes and not offset.is_scattered:
            output.store(*_interleaved(offset, parts))
            continue
        for index, x in zip(indices, parts, strict=True):
            output.write(index, x)


def _interleaved(offset: Index, parts: Sequence[Var]) -> tuple[Index, Var]:
    """The offsets and the lanes of whole complex numbers, given where their real parts go."""
    lanes = len(offset.lanes)
    re, im = (native.splat(x, lanes) for x in parts)
    both = Index(offset.constant, offset.terms, [x + n for x in offset.lanes for n in range(2)])
    return both, re.shuffle([lane + n * lanes for lane in range(lanes) for n in range(2)], im)
