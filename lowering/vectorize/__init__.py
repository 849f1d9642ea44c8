"""Turning linalg on tensors into vector code: loads, stores and loop nests."""
