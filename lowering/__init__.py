"""Passes from fused StableHLO, through linalg and vector, to LLVM."""
