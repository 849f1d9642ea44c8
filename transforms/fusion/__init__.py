"""Fusion: which ops run together as one kernel."""

from hloom.dialect import graph
from hloom.dialect.bindings import Module
from hloom.dialect.passes import Options, module_pass
from hloom.transforms.fusion import blocks, merging, planner, policy, rows, siblings
from hloom.transforms.fusion.outlining import Outliner


def _form_kernels(module: Module, decide: policy.Policy, *combiners: merging.Combine) -> None:
    outliner = Outliner(module)
    for block in blocks.program_blocks(module):
        blocks.localize_constants(block)
        graph.erase_dead(block)
        outliner.rewrite(block, planner.plan(block, decide, combiners))


@module_pass("hloom-fuse", optional=True)
def fuse(module: Module, options: Options) -> None:
    """Group ops into kernels, each a private function marked hloom.fusion."""
    _form_kernels(module, policy.should_fuse, siblings.combine, rows.combine)


@module_pass("hloom-outline")
def outline(module: Module, options: Options) -> None:
    """Make a fusion of each op that is not in one yet."""
    _form_kernels(module, policy.never_fuse)
