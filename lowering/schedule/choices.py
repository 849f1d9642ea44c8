"""The optimisations that a schedule may choose.

`disable=` switches one off by its name, and `Target.forced` switches it on wherever it is valid.
Either way the results stay right. test/lit/lowering/schedule/ shows where each is taken.
"""

from enum import StrEnum, auto


class Choice(StrEnum):
    # Any kernel.
    INLINE_SMALL_KERNELS = auto()
    MERGE_LOOPS = auto()
    SPLIT_LOOPS = auto()
    UNROLL_LOOPS = auto()
    TILE_TRANSPOSES = auto()
    # Loops.
    BLOCK_TRANSPOSES = auto()
    # Reductions.
    CHUNK_REDUCTIONS = auto()
    REDUCE_SEVERAL_ROWS = auto()
    SHARE_LOADS = auto()
    STREAM_COLUMNS = auto()
    SPECIALIZE_SHORT_REDUCTIONS = auto()
    UNROLL_WINDOWS = auto()
    # Contractions.
    COMPUTE_PANELS = auto()
    COPY_SMALL_OPERANDS = auto()
    DOT_PRODUCTS = auto()
    INLINE_MICROKERNELS = auto()
    NARROW_LAST_PANELS = auto()
    NARROW_MICROKERNELS = auto()
    PREFETCH_EPILOGUES = auto()
    PREFETCH_NEXT_ROWS = auto()
    PREFETCH_PANELS = auto()
    READ_PANELS_IN_PLACE = auto()
    READ_ROWS_IN_PLACE = auto()
    SPECIALIZE_FEW_ROWS = auto()
    SPREAD_COLUMNS = auto()
    STREAM_PANELS = auto()
    SWAP_OPERANDS = auto()
    TILE_PRODUCTS = auto()
    # Fourier transforms.
    BLOCK_BUTTERFLIES = auto()
    GROUP_SIGNALS = auto()
    HALVE_REAL_TRANSFORMS = auto()
    TRANSPOSE_SIGNALS = auto()
    # Scans.
    SCAN_BLOCKS_APART = auto()
    # Scatters.
    INTERCHANGE_WINDOWS = auto()
    OWN_ROWS = auto()
    PREFETCH_UPDATES = auto()
    PRIVATIZE_SCATTERS = auto()
    SHARE_WINDOWS = auto()
    SKIP_FOREIGN_BLOCKS = auto()
    STAGE_UPDATES = auto()
    # Sorts.
    SELECT_TOP_K = auto()
    SHARE_SORTED_ROWS = auto()
    SORT_ACROSS_ROWS = auto()
    # Attention.
    HOLD_PACKED_KEYS = auto()
    PACK_STREAMED_KEYS = auto()
    SKIP_MASKED_BLOCKS = auto()
    STREAM_KEYS = auto()
    # Linear algebra.
    FACTOR_IN_PANELS = auto()
    GENERATE_SMALL_ROUTINES = auto()
    SOLVE_ACROSS_COLUMNS = auto()
    # Rows.
    OVERWRITE_STAGES = auto()
    PREFETCH_ROWS = auto()
