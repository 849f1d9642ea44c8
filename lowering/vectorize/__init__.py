"""Turning linalg on tensors into vector code: symbolic indices, loads, stores and loop nests."""
