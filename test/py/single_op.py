"""Compile and run a module of one op, whose types come from arrays."""

import numpy as np

import hloom
from hloom.dialect import dtypes


def tensor(shape, dtype):
    return f"tensor<{''.join(f'{size}x' for size in shape)}{dtypes.from_numpy(dtype)}>"


def module(name, operands, results, attributes, regions=""):
    """`stablehlo.<name>` in the generic form, typed like the arrays `operands` and `results`."""
    inputs, outputs = ([tensor(x.shape, x.dtype) for x in xs] for xs in (operands, results))
    arguments = ", ".join(f"%x{i}" for i in range(len(inputs)))
    parameters = ", ".join(f"%x{i}: {type_}" for i, type_ in enumerate(inputs))
    values, types = ", ".join(f"%y{i}" for i in range(len(outputs))), ", ".join(outputs)
    return f"""
        func.func @main({parameters}) -> ({types}) {{
          {values} = "stablehlo.{name}"({arguments}) {regions} {{{attributes}}}
              : ({", ".join(inputs)}) -> ({types})
          return {values} : {types}
        }}"""


def run(name, operands, results, attributes, regions=""):
    return hloom.compile(module(name, operands, results, attributes, regions))(*operands)


def normal(shape, dtype, seed=0):
    """Seeded normal numbers, with an imaginary part if `dtype` has one."""
    real, imag = np.random.default_rng(seed).standard_normal((2, *shape))
    return np.asarray(real + 1j * imag if np.dtype(dtype).kind == "c" else real).astype(dtype)
