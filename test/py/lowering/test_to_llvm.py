"""Code for a named CPU runs, and holds only that CPU's instructions."""

import platform
import re
import shutil
import subprocess
from dataclasses import replace

import numpy as np
import pytest

import hloom
from hloom.dialect import target

pytestmark = pytest.mark.skipif(platform.machine() != "x86_64", reason="these are x86 CPUs")

V2 = replace(target.SSE, cpu="x86-64-v2")
HASWELL = replace(target.AVX2, cpu="haswell")


def program(element="f32"):
    type_ = f"tensor<100003x{element}>"
    return f"""
    func.func @main(%x: {type_}) -> ({type_}, {type_}) {{
      %square = stablehlo.multiply %x, %x : {type_}
      %sum = stablehlo.add %square, %x : {type_}
      %whole = stablehlo.floor %sum : {type_}
      %y = stablehlo.tanh %whole : {type_}
      return %y, %x : {type_}, {type_}
    }}"""


@pytest.fixture
def disassemble(tmp_path):
    """The instructions of the objects that `hloom.compile` loads."""
    if shutil.which("objdump") is None:
        pytest.skip("needs objdump")

    def run(text, cpu):
        listing = ""
        for code in hloom.compile(text, threads=2, target=cpu)._program.image.objects:
            (tmp_path / "unit.o").write_bytes(code)
            listing += subprocess.check_output(["objdump", "-d", tmp_path / "unit.o"], text=True)
        return "\n".join(
            line.split("\t")[2] for line in listing.splitlines() if line.count("\t") > 1
        )

    return run


@pytest.mark.parametrize("tiles", [target.SSE, target.AVX512], ids=["sse", "avx512"])
def test_x86_64_v2_has_no_vex_instructions(disassemble, tiles):
    code = disassemble(program(), replace(tiles, cpu="x86-64-v2"))
    assert "roundps" in code
    assert not re.findall(r"^(?:v\w+|s[ah][lr]x|mulx|andn |lzcnt|movbe)|%[yz]mm", code, re.M)


@pytest.mark.parametrize("tiles", [target.AVX2, target.AVX512], ids=["avx2", "avx512"])
def test_haswell_has_fma_and_no_avx512(disassemble, tiles):
    code = disassemble(program(), replace(tiles, cpu="haswell"))
    assert re.search(r"vfmadd\d+ps.*%ymm", code)
    assert not re.findall(r"%zmm|%k[0-7]|mm(?:1[6-9]|[23]\d)|vpternlog|extrq|insertq", code)


@pytest.mark.parametrize("cpu", [V2, HASWELL, replace(V2, cpu="x86-64")], ids=lambda t: t.cpu)
@pytest.mark.parametrize("element", ["f16", "f32", "f64"])
def test_code_for_an_older_cpu_runs(cpu, element):
    if cpu is HASWELL and target.host().instruction_set == "sse":
        pytest.skip("needs AVX2")
    x = (np.arange(100003) % 17 / 4 - 2).astype(f"float{element[1:]}")
    y, same = hloom.compile(program(element), target=cpu)(x)
    np.testing.assert_allclose(y, np.tanh(np.floor(x * x + x)), rtol=4 * np.finfo(x.dtype).eps)
    np.testing.assert_array_equal(same, x)


@pytest.mark.parametrize("name", ["neoverse-n1", "hasswell", "i686", ""])
def test_a_cpu_that_llvm_cannot_compile_for_is_refused(name):
    with pytest.raises(hloom.Error, match="unknown CPU"):
        hloom.compile(program(), target=replace(target.AVX2, cpu=name))
