"""Differential testing of hloom on random programs. `python -m fuzz --help` lists the options."""
