"""Tests that a rewrite keeps results, by compiling and running a program before and after it."""
