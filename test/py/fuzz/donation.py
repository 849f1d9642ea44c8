"""Donates arguments, and gives their memory to the results as the JAX front end does."""

import random

import numpy as np

from fuzz import guards
from hloom.compiler import programs
from hloom.compiler.options import Settings
from hloom.runtime import Program
from hloom.runtime.python import memory
from hloom.source import Source


def text(program):
    """Most arguments that have a result's size are tied to it, or offered to any."""
    arguments, attributes = list(enumerate(program.main.arguments)), {}
    rng, free = random.Random(program.text), dict(enumerate(program.main.results))
    for position, x in rng.sample(arguments, len(arguments)):
        fitting = [n for n, y in free.items() if y.sample.array.nbytes == x.sample.array.nbytes]
        if fitting and rng.random() < 0.7:
            del free[result := rng.choice(fitting)]
            attributes[position] = f"tf.aliasing_output = {result} : i32"
        elif rng.random() < 0.8:
            attributes[position] = "jax.buffer_donor = true"
    return program.annotated(attributes)


def compiled(program, options):
    """`hloom.compile` never writes an argument, so this takes the front ends' way in."""
    source, settings = Source.of(text(program)), Settings.of(**options)
    targets = frozenset(program.callbacks)
    found = programs.compiled(source, settings, donate=True, custom_calls=targets)
    return Program(*found, program.callbacks)


def call(loaded, inputs, results, at_end, poison):
    """The arguments and results of a call. For an argument that is given up, it is the input."""
    arguments = [guards.guarded(x, at_end, poison) for x in inputs]
    out, kept = [guards.poisoned_like(x, at_end, poison) for x in results], list(arguments)
    for result, argument in loaded.image.aliases:
        like = results[result]
        out[result] = arguments[argument].reshape(-1).view(like.dtype).reshape(like.shape)
        kept[argument] = inputs[argument]
    loaded.call_at(np.array([memory.address(x) for x in (*arguments, *out)], np.uint64))
    return kept, out
