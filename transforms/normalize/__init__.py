"""Normalisation: from any StableHLO to the subset that the later passes take."""

from hloom.dialect.bindings import Module
from hloom.dialect.passes import Options, module_pass
from hloom.transforms.normalize import decompositions
from hloom.transforms.normalize.chlo import legalize_chlo
from hloom.transforms.normalize.decompose import decompose
from hloom.transforms.normalize.inline import inline_calls
from hloom.transforms.normalize.supported import check_supported

__all__ = ["decompositions", "normalize"]


@module_pass("hloom-normalize")
def normalize(module: Module, options: Options) -> None:
    """Inline calls, decompose rare ops, and refuse what cannot be compiled."""
    inline_calls(module)
    decompose(module)
    if legalize_chlo(module):
        decompose(module)
    check_supported(module)
