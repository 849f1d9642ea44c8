import platform
import re
import subprocess

import numpy as np
import pytest
from c_libraries import build, call, constant

from hloom.dialect import target

RNG = np.random.default_rng(0)
X, W, B = (RNG.standard_normal(s, np.float32) / 4 for s in [(301, 67), (67, 131), (301, 131)])
LAYER = f"""!y = tensor<301x131xf32>
func.func @main(%x: tensor<301x67xf32>) -> tensor<301x131xf16> {{
  %w = {constant(W)} : tensor<67x131xf32>
  %b = {constant(B)} : !y
  %0 = stablehlo.dot %x, %w : (tensor<301x67xf32>, tensor<67x131xf32>) -> !y
  %1 = stablehlo.add %0, %b : !y
  %2 = stablehlo.sine %1 : !y
  %3 = stablehlo.convert %2 : (!y) -> tensor<301x131xf16>
  return %3 : tensor<301x131xf16>
}}"""
EXPECTED = np.sin(X @ W + B).astype(np.float16)

on_x86 = pytest.mark.skipif(platform.machine() != "x86_64", reason="reads x86 instructions")


def tool(*command):
    return subprocess.check_output(command, text=True)


def test_a_library_holds_its_constants_and_exports_only_its_function(tmp_path):
    # The name is also that of one of its kernels.
    library = build(tmp_path, LAYER, "--threads", "2", name="fusion_0")
    (result,) = call(library, [X], [EXPECTED], "fusion_0")
    np.testing.assert_allclose(result, EXPECTED, atol=1e-3)
    assert tool("nm", "-D", "--defined-only", library).split()[1:] == ["T", "fusion_0"]
    dynamic = tool("readelf", "-dlW", library)
    needed = set(re.findall(r"NEEDED.*\[(\w+)", dynamic))
    assert "libc" in needed and needed <= {"libc", "libm", "libpthread"}
    assert "TEXTREL" not in dynamic and re.search(r"GNU_STACK.* RW ", dynamic)


@on_x86
@pytest.mark.parametrize("cpu", ["x86-64-v2", pytest.param("x86-64", marks=pytest.mark.slow)])
def test_an_old_cpu_gets_no_avx(tmp_path, cpu):
    library = build(tmp_path, LAYER, "--cpu", cpu, "--threads", "2")
    np.testing.assert_allclose(call(library, [X], [EXPECTED])[0], EXPECTED, atol=1e-3)
    code = tool("objdump", "-d", "--no-show-raw-insn", library)
    assert "<hloom.pool.run>" in code and "_mlir_" not in code
    instructions = set(re.findall(r":\t(\w+)", code))
    assert "mulps" in instructions
    newer = r"v.*|andn|bextr|bls[ir]|bzhi|lzcnt|movbe[wlq]?|mulx|pdep|pext|(ror|sar|sh[lr])x"
    assert not [name for name in instructions if re.fullmatch(newer, name)]


@on_x86
@pytest.mark.parametrize(
    "cpu",
    [c if c == "znver4" else pytest.param(c, marks=pytest.mark.slow) for c in target.cpus()],
)
def test_the_registers_are_those_of_the_cpu(tmp_path, cpu):
    code = tool("objdump", "-d", build(tmp_path, LAYER, "--cpu", cpu))
    instruction_set = target.of_cpu(cpu).instruction_set
    assert ("%zmm" in code) == (instruction_set == "avx512")
    assert ("vfmadd" in code) == (instruction_set != "sse")
