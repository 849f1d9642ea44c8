"""Builders of the code that runs an image, in a process with or without Python. It needs libc."""
