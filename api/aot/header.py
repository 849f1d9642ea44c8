"""The C header of a library."""

import math
import re
from dataclasses import dataclass
from pathlib import Path

from hloom.dialect import dtypes, graph
from hloom.dialect.abi import Status
from hloom.dialect.bindings import Operation, ir
from hloom.dialect.dtypes import DType
from hloom.dialect.passes import Options
from hloom.runtime import Signature, TensorSpec
from hloom.transforms.normalize.structure import leaf_types

# With no `*`, `?`, backslash or line break, text can neither end a comment nor join two lines.
_UNSAFE = re.compile(r"[^ -~]|[*?\\%]")


@dataclass(frozen=True)
class Labels:
    """What the framework calls each argument and result; empty where it does not say."""

    arguments: list[str]
    results: list[str]

    @classmethod
    def of(cls, function: Operation) -> "Labels":
        arguments, results = [], []
        for value in graph.body(function).arguments:
            name = re.match(r'loc\("([^"]*)"[()]', str(value.location))
            arguments += [name[1] if name else ""] * len(leaf_types([value.type]))
        described = function.attributes.get("res_attrs")
        for index, type_ in enumerate(function.attributes["function_type"].value.results):
            has_info = described is not None and "jax.result_info" in described[index]
            info = described[index]["jax.result_info"] if has_info else None
            label = info.value_bytes if isinstance(info, ir.StringAttr) else b""
            results += [label.decode(errors="replace")] * len(leaf_types([type_]))
        return cls(arguments, results)


def text(
    name: str, signature: Signature, labels: Labels, origin: str, options: Options, scratch: int
) -> str:
    arguments = {f"arg{i}": spec for i, spec in enumerate(signature.arguments)}
    results = {f"result{i}": spec for i, spec in enumerate(signature.results)}
    specs = arguments | results
    rows = [
        f" *   {parameter:<10} {spec}{_layout(spec.dtype)}  {_escaped(label)}".rstrip() + "\n"
        for (parameter, spec), label in zip(
            specs.items(), [*labels.arguments, *labels.results], strict=True
        )
    ]
    lengths = [f"#define {name}_{p.upper()}_LENGTH {_length(spec)}\n" for p, spec in specs.items()]
    parameters = [
        f"\n    {'const ' * (parameter in arguments)}{_c_type(spec.dtype)} *{parameter}"
        for parameter, spec in specs.items()
    ]
    cpu = options.target.cpu or f"that of the build machine ({options.target.instruction_set})"
    return f"""\
/* Written by hloom build from @{_escaped(signature.name)} of {_escaped(Path(origin).name)}.
 *
 * Link with -l{name}.
 * CPU: {cpu}
 * Threads: at most {options.threads}
 * Scratch memory: {scratch} bytes for each concurrent call
 */
#ifndef HLOOM_{name}_H
#define HLOOM_{name}_H

#include <stdbool.h>
#include <stdint.h>

/* The length of each array, in elements of its C type. */
{"".join(lengths)}
#ifdef __cplusplus
extern "C" {{
#endif

/* Any number of threads may call this at once. Arrays are row-major and dense. No result may
 * overlap another array. The pointer to an empty array may be null.
 *
{"".join(rows)} *
 * Returns {Status.OK} on success. Otherwise it writes nothing, and returns
 *   {Status.OUT_OF_MEMORY} if the scratch memory cannot be allocated,
 *   {Status.NULL_POINTER} if a pointer is null,
 *   {Status.UNSUPPORTED_CPU} if this CPU lacks instructions that the library uses.
 */
int {name}({",".join(parameters) or "void"});

#ifdef __cplusplus
}}
#endif

#endif
"""


def _c_type(dtype: DType) -> str:
    """C99 and C++ share no complex type and no narrow float, so those go as parts and as bits."""
    if dtype.is_bool:
        return "bool"
    if dtype.is_integer or dtype.is_narrow_float:
        return f"{'int' if dtype.is_signed else 'uint'}{dtype.bits}_t"
    return "float" if dtype.part is dtypes.F32 else "double"


def _layout(dtype: DType) -> str:
    if dtype.is_complex:
        return ", as (real, imaginary) pairs"
    return ", as bit patterns" if dtype.is_narrow_float else ""


def _length(spec: TensorSpec) -> int:
    return math.prod(spec.shape) * (2 if spec.dtype.is_complex else 1)


def _escaped(text: str) -> str:
    """`text` for a comment, with the bytes of doubtful characters written as in a URL."""
    return _UNSAFE.sub(lambda found: "%" + found[0].encode(errors="replace").hex("%").upper(), text)
