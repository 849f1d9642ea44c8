"""Rewrites of dots and convolutions that make their kernels faster."""
