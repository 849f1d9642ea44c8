"""Symbolic indices, and which element of each operand an op reads at an index of its result."""
