"""Measuring a program and reporting on it: what `hloom bench` and `hloom explain` do."""
