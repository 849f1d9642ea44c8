"""The maps that run on an anchor's results before they are stored."""

from collections.abc import Sequence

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
    evaluator, index = Evaluator({**frame.sources, **known}), generic.result_index(frame.fusion, at)
    results = [evaluator.read(root, index) for root in frame.fusion.roots]
    for output, result in zip(frame.outputs, results, strict=True):
        output.write(index, result)
