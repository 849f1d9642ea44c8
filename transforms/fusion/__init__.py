"""Fusion: which ops run together as one kernel."""

from hloom.dialect import graph
from hloom.dialect.bindings import Block, Module
from hloom.dialect.passes import Options, module_pass
from hloom.transforms.fusion import blocks, kinds, merging, planner, policy
from hloom.transforms.fusion.block_facts import BlockFacts
from hloom.transforms.fusion.dataflow import Catalog, Dataflow
from hloom.transforms.fusion.outlining import Outliner
from hloom.transforms.fusion.places import Places
from hloom.transforms.fusion.rows import ROWS
from hloom.transforms.fusion.siblings import SIBLINGS


def _form_kernels(
    module: Module, options: Options, decide: policy.Policy, *merges: merging.Merge
) -> None:
    catalog, places, outliner = Catalog(), Places(), Outliner(module)
    for block in blocks.program_blocks(module):
        blocks.localize_constants(block)
        graph.erase_dead(block)
        if _needs_kernels(block):
            flow = Dataflow(block, catalog)
            facts = BlockFacts(flow, options.target)
            groups = planner.plan(flow.nodes, facts, places, decide)
            outliner.rewrite(flow, merging.merge(groups, flow, facts, merges))


def _needs_kernels(block: Block) -> bool:
    ops = graph.operations(block)
    return any(
        op.name not in ("func.call", "stablehlo.reshape") and kinds.of_root(op) for op in ops
    )


@module_pass("hloom-fuse", optional=True)
def fuse(module: Module, options: Options) -> None:
    """Group ops into kernels, each a private function marked hloom.fusion."""
    _form_kernels(module, options, policy.should_fuse, SIBLINGS, ROWS)


@module_pass("hloom-outline")
def outline(module: Module, options: Options) -> None:
    """Make a fusion of each op that is not in one yet."""
    _form_kernels(module, options, policy.never_fuse)
