"""The C header of a library."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from hloom.aot import expressions
from hloom.aot.sizes import Sizes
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
class Interface:
    """
    Attributes:
        labels: What the framework calls each argument and result; empty where it does not say.
        sizes: If there are any, the shapes in `signature` do not count.
    """

    signature: Signature
    labels: list[str]
    sizes: Sizes | None


def labels(function: Operation) -> list[str]:
    found = []
    for value in graph.body(function).arguments:
        name = re.match(r'loc\("([^"]*)"[()]', str(value.location))
        found += [name[1] if name else ""] * len(leaf_types([value.type]))
    described = function.attributes.get("res_attrs")
    for index, type_ in enumerate(function.attributes["function_type"].value.results):
        has_info = described is not None and "jax.result_info" in described[index]
        info = described[index]["jax.result_info"] if has_info else None
        label = info.value_bytes if isinstance(info, ir.StringAttr) else b""
        found += [label.decode(errors="replace")] * len(leaf_types([type_]))
    return found


def text(name: str, interface: Interface, origin: str, options: Options, scratch: int) -> str:
    signature, sizes = interface.signature, interface.sizes
    arguments = {f"arg{i}": spec for i, spec in enumerate(signature.arguments)}
    specs = arguments | {f"result{i}": spec for i, spec in enumerate(signature.results)}
    free = sizes.free if sizes else []
    shapes, helpers = [list(map(str, x.shape)) for x in specs.values()], list[str]()
    if sizes:
        shapes, helpers = expressions.of_shapes(name, sizes)
    taken = f"({', '.join(size.name for size in free)})" if sizes else ""
    rows, lengths, parameters = [], [], []
    for (parameter, spec), shape, label in zip(
        specs.items(), shapes, interface.labels, strict=True
    ):
        type_ = f"{spec.dtype.name}[{', '.join(map(_readable, shape))}]" if sizes else spec
        row = f" *   {parameter:<10} {type_}{_layout(spec.dtype)}  {_escaped(label)}"
        rows.append(row.rstrip() + "\n")
        lengths.append(f"#define {name}_{parameter.upper()}_LENGTH{taken} {_length(spec, shape)}\n")
        parameters.append(
            f"{'const ' * (parameter in arguments)}{_c_type(spec.dtype)} *{parameter}"
        )
    rows += [f" *   {size.name:<10} from {size.least} to {size.bound}\n" for size in free]
    parameters += [f"int64_t {size.name}" for size in free]
    declared = ",".join(f"\n    {parameter}" for parameter in parameters) or "void"
    bad_size = f",\n *   {Status.BAD_SIZE} if a size is out of range or breaks a constraint" * bool(
        sizes
    )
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
{"".join(helpers + lengths)}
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
 *   {Status.UNSUPPORTED_CPU} if this CPU lacks instructions that the library uses{bad_size}.
 */
int {name}({declared});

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
        # An `int8_t` would read -1 in four bits as 15.
        is_signed = dtype.is_signed and dtype.bits >= 8
        return f"{'int' if is_signed else 'uint'}{8 * dtype.bytes}_t"
    return "float" if dtype.part is dtypes.F32 else "double"


def _layout(dtype: DType) -> str:
    if dtype.is_complex:
        return ", as (real, imaginary) pairs"
    if dtype.name in dtypes.SUB_BYTE:
        return f", as the low {dtype.bits} bits of a byte each"
    return ", as bit patterns" if dtype.is_narrow_float else ""


def _readable(size: str) -> str:
    return re.sub(r"\(int64_t\)\((\w+)\)", r"\1", size)


def _length(spec: TensorSpec, shape: Sequence[str]) -> str:
    static = math.prod(int(x) for x in shape if x.isdigit()) * (2 if spec.dtype.is_complex else 1)
    varying = [x for x in shape if not x.isdigit()]
    return f"({' * '.join([*varying, str(static)])})" if varying else str(static)


def _escaped(text: str) -> str:
    """`text` for a comment, with the bytes of doubtful characters written as in a URL."""
    return _UNSAFE.sub(lambda found: "%" + found[0].encode(errors="replace").hex("%").upper(), text)
