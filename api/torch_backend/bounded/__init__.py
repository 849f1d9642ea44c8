"""Graphs whose sizes are symbols, exported once for bounds on them. See `dialect/extents.py`."""
