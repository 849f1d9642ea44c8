"""Dimensions that are known only at run time. `dialect/extents.py` has the idea."""
