"""The commands `hloom` and `hloom-opt`."""
