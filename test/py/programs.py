"""Compiling with the options that only front ends set."""

from hloom.compiler import driver
from hloom.compiler.options import Settings
from hloom.runtime import Program
from hloom.source import Source


def compile_image(text, threads=2, **internal):
    """The image and its constants."""
    settings = Settings.of(threads=threads)
    options = settings.options(**internal)
    with driver.opened(Source.of(text), "main") as (module, function):
        return driver.lower(module, function, options, settings.pipeline())


def load(text, functions=(), **internal):
    return Program(*compile_image(text, custom_calls=frozenset(functions), **internal), functions)
