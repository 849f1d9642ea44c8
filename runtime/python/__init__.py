"""Calling an image from Python, and Python from an image."""
