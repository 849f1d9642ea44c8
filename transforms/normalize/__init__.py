"""Normalisation: from any StableHLO to the subset that the later passes take."""

from hloom.dialect import graph
from hloom.dialect.bindings import Module, Type
from hloom.dialect.passes import Options, module_pass
from hloom.transforms.normalize import decompositions, encodings
from hloom.transforms.normalize.chlo import legalize_chlo, restore_chlo
from hloom.transforms.normalize.complex import split_complex
from hloom.transforms.normalize.decompose import decompose
from hloom.transforms.normalize.imports import lay_out_imports, mark_imports
from hloom.transforms.normalize.inline import inline_calls
from hloom.transforms.normalize.regions import expand_maps, normalize_regions
from hloom.transforms.normalize.shapes import refine_shapes
from hloom.transforms.normalize.shapes.custom_calls import attach_computations, drop_meshes
from hloom.transforms.normalize.structure import flatten_structure, is_structured
from hloom.transforms.normalize.supported import check_ranks, check_supported

__all__ = ["decompositions", "inline_and_flatten", "mark_imports", "normalize"]


@module_pass("hloom-normalize", flags={"custom-calls": "custom_calls"})
def normalize(module: Module, options: Options) -> None:
    """Inline calls, decompose rare ops, and refuse what cannot be compiled."""
    types = inline_and_flatten(module)
    mark_imports(module, options.custom_calls)
    if has_quantized := any(map(encodings.is_quantized, types)):
        encodings.expand_quantized(module)
    refine_shapes(module, is_dynamic=any(map(graph.is_dynamic, types)))
    lay_out_imports(module)
    expand_maps(module)
    decompose(module)
    # The decomposition of `select_and_scatter` applies its regions through `map`.
    expand_maps(module)
    if legalize_chlo(module):
        refine_shapes(module, is_dynamic=any(map(graph.is_dynamic, graph.types(module.operation))))
        decompose(module)
    if split_complex(module, types):
        decompose(module)
    if has_quantized or any(map(encodings.is_sub_byte, types)):
        encodings.expand_sub_byte(module)
    normalize_regions(module)
    check_supported(module)


def inline_and_flatten(module: Module) -> set[Type]:
    """The steps that need no shapes. A second run changes nothing. Returns the module's types."""
    drop_meshes(module)
    attach_computations(module)
    restore_chlo(module)
    inline_calls(module)
    types = graph.types(module.operation)
    if any(map(is_structured, types)):
        flatten_structure(module)
        types = graph.types(module.operation)
    check_ranks(module, types)
    return types
