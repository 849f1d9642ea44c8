"""Building a library with `hloom build`, and calling it."""

import ctypes

import numpy as np

from hloom.cli.main import main


def build(folder, text, *flags, name="model"):
    """The path of the library. Its header is beside it."""
    source = folder / f"{name}.mlir"
    source.write_text(text)
    assert main(["build", str(source), "--name", name, "--output", str(folder), *flags]) == 0
    return folder / f"lib{name}.so"


def call(library, arguments, like, name="model"):
    """The results, which have the shapes and dtypes of `like`."""
    results = [np.empty_like(array, order="C") for array in like]
    pointers = [ctypes.c_void_p(array.ctypes.data) for array in (*arguments, *results)]
    assert ctypes.CDLL(library)[name](*pointers) == 0
    return results


def constant(array):
    return f'stablehlo.constant dense<"0x{array.tobytes().hex()}">'
