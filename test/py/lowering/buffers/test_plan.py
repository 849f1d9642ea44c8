"""How much scratch memory programs take, and which copies they make."""

import numpy as np
import pytest

import hloom
from hloom.compiler import pipeline
from hloom.dialect import abi, graph
from hloom.dialect.context import new_context
from hloom.dialect.passes import Options
from hloom.lowering import ops
from hloom.lowering.buffers import slots
from hloom.source import Source

T, BYTES = "tensor<1024xf32>", 4096
X = np.arange(1024, dtype=np.float32)


def plan(text):
    """The size of the arena, and the parent of each copy of a whole tensor."""
    names = [step.name for step in pipeline.PASSES]
    with new_context():
        module = Source.of(text).parse()
        for step in pipeline.PASSES[: names.index("hloom-plan-buffers") + 1]:
            if not step.optional:
                step.run(module, Options())
        copies = [op for op in graph.walk(module.operation) if op.name == ops.COPY]
        parents = [op.parent.name for op in copies if graph.integer(op, "bytes") == BYTES]
        return graph.integer(module.operation, abi.ARENA_BYTES), parents


def straight(lines, last):
    return f"""func.func @main(%v0: {T}) -> tensor<1xf32> {{
      {" ".join(lines)}
      %y = stablehlo.slice {last} [0:1] : ({T}) -> tensor<1xf32>
      return %y : tensor<1xf32>
    }}"""


def loop(body, yielded, trips=3):
    return f"""func.func @main(%x: {T}, %y: {T}) -> ({T}, {T}) {{
      %zero = stablehlo.constant dense<0> : tensor<i32>
      %r:3 = stablehlo.while(%i = %zero, %a = %x, %b = %y) : tensor<i32>, {T}, {T}
      cond {{
        %n = stablehlo.constant dense<{trips}> : tensor<i32>
        %go = stablehlo.compare LT, %i, %n : (tensor<i32>, tensor<i32>) -> tensor<i1>
        stablehlo.return %go : tensor<i1>
      }} do {{
        %one = stablehlo.constant dense<1> : tensor<i32>
        %j = stablehlo.add %i, %one : tensor<i32>
        {body}
        stablehlo.return %j, {yielded} : tensor<i32>, {T}, {T}
      }}
      return %r#1, %r#2 : {T}, {T}
    }}"""


@pytest.mark.parametrize(("op", "live"), [("negate %v{}", 1), ("reverse %v{}, dims = [0]", 2)])
def test_a_chain_takes_the_memory_of_one_link(op, live):
    lines = [f"%v{n + 1} = stablehlo.{op.format(n)} : {T}" for n in range(20)]
    assert plan(straight(lines, "%v20")) == (live * BYTES, [])


@pytest.mark.parametrize("live", [2, 5])
def test_scratch_is_the_peak_of_live_values(live):
    lines = [f"%v{n + 1} = stablehlo.negate %v{n} : {T}" for n in range(live)]
    lines.append(f"%s1 = stablehlo.abs %v1 : {T}")
    lines += [f"%s{n + 1} = stablehlo.add %s{n}, %v{n + 1} : {T}" for n in range(1, live)]
    assert plan(straight(lines, f"%s{live}")) == (live * BYTES, [])


def test_an_update_in_a_loop_makes_no_copy():
    body = f"""
      %part = stablehlo.dynamic_slice %a, %j, sizes = [4] : ({T}, tensor<i32>) -> tensor<4xf32>
      %c = stablehlo.dynamic_update_slice %a, %part, %i : ({T}, tensor<4xf32>, tensor<i32>) -> {T}
    """
    text, expected = loop(body, "%c, %b"), X.copy()
    assert plan(text) == (0, ["llvm.func"] * 2)
    for i in range(3):
        expected[i : i + 4] = expected[i + 1 : i + 5]
    np.testing.assert_array_equal(hloom.compile(text)(X, -X), [expected, -X])


@pytest.mark.parametrize("trips", range(4))
def test_a_carry_that_cannot_be_overwritten_trades_places_with_its_successor(trips):
    text = loop(f"%c = stablehlo.reverse %a, dims = [0] : {T}", "%c, %b", trips)
    arena, copies = plan(text)
    assert arena == BYTES
    assert "scf.while" not in copies
    np.testing.assert_array_equal(hloom.compile(text)(X, -X), [X[:: (-1) ** trips], -X])


@pytest.mark.parametrize("trips", range(4))
@pytest.mark.parametrize("yielded", ["ba", "aa", "cc", "ca", "bc"])
def test_carries_that_swap_or_alias(yielded, trips):
    body = f"%c = stablehlo.reverse %a, dims = [0] : {T}"
    text, (a, b) = loop(body, "%{}, %{}".format(*yielded), trips), (X, -X)
    for _ in range(trips):
        a, b = map({"a": a, "b": b, "c": a[::-1]}.get, yielded)
    np.testing.assert_array_equal(hloom.compile(text)(X, -X), [a, b])


@pytest.mark.parametrize("seed", range(20))
def test_slots_that_are_alive_together_do_not_overlap(seed):
    rows = np.random.default_rng(seed).integers(1, [2000, 200, 40], (60, 3)).tolist()
    given = [slots.Slot(size, slots.Home.TEMPORARY, [(at, at + life)]) for size, at, life in rows]
    offsets, size = slots.pack(given)
    assert all(offset % abi.ALIGNMENT == 0 for offset in offsets.values())
    for time in range(240):
        end = 0
        for slot in sorted((s for s in given if s.hull[0] <= time <= s.hull[1]), key=offsets.get):
            assert offsets[slot] >= end
            end = offsets[slot] + slot.size
        assert end <= size
