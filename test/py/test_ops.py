"""Keeps docs/ops.md true: it names every op and type, and each does what the page says."""

import re
from pathlib import Path

import numpy as np
import pytest
import single_op
from op_examples import EXAMPLES, PROGRAMS, REFUSED

import hloom
from hloom.dialect import dtypes
from hloom.dialect.bindings import libraries
from hloom.dialect.context import new_context

PAGE = (Path(__file__).parents[2] / "docs/ops.md").read_text()


def listed(heading):
    section = PAGE.split(f"## {heading}\n")[1].split("\n## ")[0]
    cells = [row.split("|")[2] for row in section.splitlines() if row.startswith("| ")]
    return set(re.findall("`(.+?)`", " ".join(cells)))


def full_name(name):
    return name if name.startswith("chlo.") else f"stablehlo.{name}"


def test_the_page_lists_every_op():
    # The bindings cannot list a dialect's ops, but each name is a string in their library.
    library = next(Path(libraries.__path__[0]).glob("libTorchMLIRAggregateCAPI.*")).read_bytes()
    strings = {name.decode() for name in re.findall(rb"hlo\.([\w-]+)\0", library)}
    candidates = {f"{dialect}.{name}" for dialect in ("stablehlo", "chlo") for name in strings}
    with new_context() as context:
        ops = set(filter(context.is_registered_operation, candidates))
    assert set(map(full_name, listed("Supported ops") | listed("Refused ops"))) == ops
    assert listed("Refused ops") == set(REFUSED)
    in_programs = re.findall(r"stablehlo\.(\w+)|(chlo\.\w+)", " ".join(p[0] for p in PROGRAMS))
    examples = {name.split("/")[0] for name in EXAMPLES}
    assert listed("Supported ops") <= examples | set(map("".join, in_programs))


def test_the_page_lists_every_type():
    assert listed("Types") == set(dtypes.ALL)


@pytest.mark.parametrize("dtype", dtypes.ALL.values(), ids=str)
def test_type(dtype):
    x = np.array([1, 2, 4] if dtype.bits > 2 else [1, 0, 1], np.float32)
    result = single_op.run("convert", [x], [x.astype(dtype.numpy)], "")
    assert result.tobytes() == x.astype(dtype.numpy).tobytes()


def compare(results, expected):
    results = results if isinstance(results, tuple) else [results]
    for result, wanted in zip(results, expected, strict=True):
        np.testing.assert_allclose(result, wanted, rtol=1e-5, atol=1e-6, strict=True)


@pytest.mark.slow
@pytest.mark.parametrize("name", EXAMPLES)
def test_op(name):
    operands, expected, *rest = EXAMPLES[name]
    expected = expected if isinstance(expected, list) else [expected]
    op = name.split("/")[0]
    text = single_op.module(op, operands, expected, *(rest or [""]))
    compare(hloom.compile(text.replace("stablehlo.chlo.", "chlo."))(*operands), expected)


@pytest.mark.parametrize(("text", "arguments", "expected"), PROGRAMS, ids=range(len(PROGRAMS)))
def test_program(text, arguments, expected):
    compare(hloom.compile(text)(*arguments), expected)


@pytest.mark.parametrize("name", REFUSED)
def test_refused(name):
    text = f"""!f = tensor<2xf32>  !t = !stablehlo.token
      func.func @main(%x: !f, %t: !t) {{
        {REFUSED[name]}
        return
      }}"""
    with pytest.raises(
        hloom.UnsupportedError, match=r"<source>:3:\d+: (stablehlo|chlo)\."
    ) as error:
        hloom.compile(text)
    assert name in str(error.value)
