"""Modules to profile, and ways to read their reports."""

import json
import re

from hloom.cli import arrays
from hloom.compiler.pipeline import Pipeline
from hloom.dialect.passes import Options
from hloom.explain.profile import profile
from hloom.source import Source

HOSTILE = (
    "</script><script>document.title='owned'</script><!--<img src=x onerror=alert(1)>$data\"\\é"
)

# Two equal products, a cube that a rule rewrites, and names that would break a careless page.
LAYERS = """!x = tensor<512x256xf32>
!w = tensor<256x256xf32>
func.func @main(%x: !x, %w: !w) -> !x {
  %three = stablehlo.constant dense<3.0> : !x
  %0 = stablehlo.power %x, %three : !x loc("NAME"("NAME.py":7:1))
  %1 = stablehlo.dot_general %0, %w, contracting_dims = [1] x [0] : (!x, !w) -> !x
  %2 = stablehlo.dot_general %1, %w, contracting_dims = [1] x [0] : (!x, !w) -> !x
  return %2 : !x
}""".replace("NAME", HOSTILE.replace("\\", "\\\\").replace('"', '\\"'))


def profiled(text, threads=1, with_code=False):
    def inputs(signature):
        return arrays.random(signature.arguments, 0)

    source = Source("m.mlir", text.encode())
    return profile(source, "main", Options(threads), Pipeline(), inputs, 0, with_code=with_code)


def embedded(page):
    return json.loads(re.search(r'type="application/json">(.*?)</script>', page, re.DOTALL)[1])
