import re

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from reports import LAYERS, profiled

from hloom.explain.origins import Line


def traced(function, *arguments, **options):
    return profiled(jax.jit(function).lower(*arguments).as_text(debug_info=True), **options)


def having(found, op):
    return [node for node in found.nodes if op in node.ops]


@pytest.fixture(scope="module")
def layers():
    return profiled(LAYERS, threads=2, with_code=True)


def test_equal_kernels_share_code_but_not_lines(layers):
    cube, first, second = layers.nodes
    assert (cube.producers, first.producers, second.producers) == ([], [0], [1])
    assert first.functions == second.functions
    assert (first.lines, second.lines) == ([Line("m.mlir", 6)], [Line("m.mlir", 7)])
    assert layers.origins.text(second.lines[0]).startswith("%2 = stablehlo.dot_general")


def test_work_and_time(layers):
    cube, product, _ = layers.nodes
    assert (cube.bytes, cube.flops) == (2 * 4 * 512 * 256, 2 * 512 * 256)
    assert (product.bytes, product.flops) == (4 * 256 * (2 * 512 + 256), 2 * 512 * 256 * 256)
    assert all(node.launches == 1 and node.seconds > 0 for node in layers.nodes)


def test_decisions(layers):
    cube, product, _ = layers.nodes
    stored, apart = cube.refusals
    assert stored == "a contraction reads each element of stablehlo.multiply many times"
    assert apart.startswith("not one row kernel with the kernel of stablehlo.dot_general: ")
    assert max(product.phases) > 1
    assert (cube.strategy, len(cube.phases)) == ("loop", 1)
    assert any("cube" in name and count == 1 for name, _, count in layers.rules)


def test_stages_and_assembly_have_no_timers(layers):
    texts = {stage.name: "\n".join(text for _, text in stage.pieces) for stage in layers.stages}
    assert "stablehlo.power" in texts["input"]
    assert "stablehlo.power" not in texts["hloom-simplify"]
    assert "llvm.call" in texts["hloom-to-llvm"]
    name = layers.nodes[1].functions[0]
    product = "\n".join(text for symbol, text in layers.assembly.items() if name in symbol)
    microkernel = re.search(r"// (hloom\.microkernel\S+)", product)[1]
    assert re.search(r"vfmadd|mulps|fmla", layers.assembly[microkernel])
    assert re.search(rf"// {name}\.\d+\.task", product)
    assert "clock_gettime" not in "".join([*texts.values(), *layers.assembly.values()])


def test_launches_in_loops_and_branches():
    def function(x):
        def step(i, x):
            return jax.lax.cond(i < 2, jnp.tanh, jnp.sin, x)

        return jax.lax.cond(x[0] > 1e9, jnp.exp, jnp.abs, jax.lax.fori_loop(0, 7, step, x))

    found = traced(function, jnp.zeros(1001))
    launches = {op: having(found, op)[0].launches for op in ("tanh", "sine", "exponential", "abs")}
    assert launches == {"tanh": 2, "sine": 5, "exponential": 0, "abs": 1}
    branch = found.nodes[having(found, "tanh")[0].parent]
    assert found.nodes[branch.parent].ops == ["while"]
    assert having(found, "exponential")[0].seconds == 0


def test_python_lines_of_shared_functions():
    def function(x, y):
        first = jnp.sort(x)
        second = jnp.sort(y)
        return first, second

    found = traced(function, jnp.zeros(33), jnp.zeros(33))
    lines = [list(map(found.origins.text, node.lines)) for node in having(found, "sort")]
    assert lines == [["first = jnp.sort(x)"], ["second = jnp.sort(y)"]]


def test_a_merged_constant_does_not_bring_its_line():
    def function(x, y):
        first = x * 3
        second = y * 3
        return first, second

    found = traced(function, jnp.zeros(33), jnp.zeros(33))
    lines = [list(map(found.origins.text, node.lines)) for node in found.nodes]
    assert lines == [["first = x * 3"], ["second = y * 3"]]


def test_only_the_rows_that_are_touched_count_and_copies_are_shown():
    def function(table, ids, row):
        return table[ids], jax.lax.dynamic_update_slice(table, row, (ids[0], 0))

    found = traced(function, jnp.zeros((1000, 64)), jnp.zeros(5, int), jnp.zeros((1, 64)))
    ((gather,), (update,)) = having(found, "gather"), having(found, "dynamic_update_slice")
    assert 0 < gather.bytes - 2 * 5 * 64 * 4 < 64
    assert 0 < update.bytes - 2 * 64 * 4 < 64
    copy = found.nodes[-1]
    assert (copy.kind, copy.producers, copy.bytes) == ("copy", [update.id], 2 * 1000 * 64 * 4)


def test_the_stages_of_a_row_kernel():
    (node,) = traced(jax.nn.softmax, jnp.zeros((64, 513))).nodes
    assert node.kind == "rows"
    assert node.bytes == 2 * 64 * 513 * 4
    assert 5 <= node.flops / (64 * 513) < 5.1
    assert any("stablehlo.exponential" in reason for reason in node.splits)


def test_large_constants_are_left_out():
    table = np.arange(5000, dtype=np.float32) ** 1.5
    found = traced(lambda x: x * table, jnp.zeros(5000), with_code=True)
    assert found.plain.memory["constants"] == table.nbytes
    assert max(len(line) for s in found.stages for _, t in s.pieces for line in t.split("\n")) < 999


def test_only_python_files_are_quoted(tmp_path, layers):
    for name in ("notes.txt", "model.py"):
        (tmp_path / name).write_text("one\n  two\n")
    (tmp_path / "folder.py").mkdir()
    names = "model.py", "notes.txt", "folder.py", "absent.py", "\0.py", "x" * 5000 + ".py"
    texts = [layers.origins.text(Line(str(tmp_path / name), 2)) for name in names]
    assert texts == ["two", "", "", "", "", ""]
