"""hloom under load, at its limits and on damaged input."""

import gc
import io
import os
import threading
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
import traced
from jax import lax
from jax import numpy as jnp

import hloom
from hloom.dialect.bindings import stablehlo
from hloom.dialect.context import new_context
from hloom.source import Source


def scaled(factor, type_="tensor<9xi32>"):
    return f"""func.func @main(%x: {type_}) -> {type_} {{
      %c = stablehlo.constant dense<{factor}> : {type_}
      %y = stablehlo.multiply %x, %c : {type_}
      return %y : {type_}
    }}"""


def resident_megabytes():
    gc.collect()
    return int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE") / 1e6


def test_threads_compile_and_call_at_once():
    x = traced.small_integers(np.random.default_rng(0), (130, 130), np.float32)
    texts = [traced.module(lambda x, n=n: jnp.cumsum(x @ x, 0) + n, x) for n in range(8)]
    shared = hloom.compile(texts[0], threads=3)

    def work(n):
        own = hloom.compile(texts[n], threads=2)
        return [own(x) - n for _ in range(20)] + [shared(x + n)[0] for _ in range(20)]

    with ThreadPoolExecutor(8) as pool:
        for n, results in enumerate(pool.map(work, range(8))):
            np.testing.assert_array_equal(results[:20], [(x @ x).cumsum(0)] * 20)
            np.testing.assert_array_equal(results[20:], [(x + n)[0] @ (x + n)] * 20)


def test_a_call_releases_the_gil():
    """The call ends only once this thread has changed the memory that it reads."""

    def wait(flags):
        return lax.while_loop(lambda i: flags[i % 1000] == 0, lambda i: (i + 1) % 1000, 0)

    flags = np.zeros(1000, np.int32)
    executable, results = hloom.compile(traced.module(wait, flags)), []
    caller = threading.Thread(target=lambda: results.append(executable(flags)), daemon=True)
    caller.start()
    caller.join(0.05)
    assert caller.is_alive()
    flags[123] = 1
    caller.join()
    assert results == [123]


@pytest.mark.slow
def test_a_thousand_executables_leave_no_memory_behind():
    for n in range(1050):
        assert hloom.compile(scaled(n))(np.ones(9, np.int32))[0] == n
        if n == 50:
            before = resident_megabytes()
    assert resident_megabytes() - before < 10


def test_a_million_calls_leave_no_memory_behind():
    executable, x = hloom.compile(scaled(3)), np.ones(9, np.int32)
    before = resident_megabytes()
    for _ in range(1_000_000):
        executable(x)
    assert resident_megabytes() - before < 2


@pytest.mark.slow
def test_a_long_chain_meets_no_recursion_limit():
    def chain(x):
        for n in range(1500):
            x = (x * 3 + n)[::-1]
        return x

    x = np.arange(9, dtype=np.int32)
    np.testing.assert_array_equal(traced.run(chain, x), chain(x))


def test_the_rank_is_limited():
    x = np.ones([1] * 32, np.int32)
    assert hloom.compile(scaled(3, f"tensor<{'1x' * 32}i32>"))(x).item() == 3
    for first in "1?":
        with pytest.raises(hloom.UnsupportedError, match=r":\d+:\d+: .* rank 33, .* limit is 32"):
            hloom.compile(
                scaled(3, f"tensor<{'1x' * 33}i32>").replace(
                    "%x: ", f"%u: tensor<{first}xi1>, %x: "
                )
            )


@pytest.mark.parametrize("count", [24, pytest.param(120, marks=pytest.mark.slow)])
@pytest.mark.parametrize("form", ["bytecode", "artifact"])
def test_damaged_binaries_never_end_the_process(form, count, capfd):
    text = traced.module(lambda x: lax.scan(lambda h, r: (h @ x + r,) * 2, x[0], x), np.eye(3))
    with new_context():
        module, buffer = Source.of(text).parse(), io.BytesIO()
        module.operation.write_bytecode(buffer)
        artifact = stablehlo.serialize_portable_artifact(module, stablehlo.get_current_version())
    rng, refused = np.random.default_rng(0), 0
    for _ in range(count):
        data = bytearray(buffer.getvalue() if form == "bytecode" else artifact)
        data[rng.integers(len(data))] = rng.integers(256)
        try:
            hloom.compile(data)
        except hloom.Error:
            refused += 1
    assert refused > count // 2
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize("name", [rb"fu\EDc.x", b"fu\xedc.x"])
def test_an_op_whose_name_is_not_utf_8(name):
    with pytest.raises(hloom.CompileError, match=r"<source>: .*fu\\EDc.x"):
        hloom.compile(b'func.func @main() { "%s"() : () -> ()  return }' % name)


def test_an_artifact_from_a_newer_stablehlo():
    with new_context():
        version = stablehlo.get_current_version()
        artifact = stablehlo.serialize_portable_artifact(Source.of(scaled(3)).parse(), version)
    newer = artifact.replace(b"StableHLO_v1", b"StableHLO_v9").replace(
        b"multiply_v1", b"multiply_v9"
    )
    with pytest.raises(hloom.CompileError, match=r"multiply_v9.* StableHLO 9.* newer than"):
        hloom.compile(newer)


def test_unaligned_arguments_are_read_where_they_lie():
    def program(xp, x):

        return x @ x.T, x.T * 2, x.sum(0), x.cumsum(1), xp.sort(x, 1), x[x[0].astype(int)]

    aligned = traced.small_integers(np.random.default_rng(0), (300, 256), np.float32)
    x = np.zeros(aligned.nbytes + 1, np.uint8)[1:].view(np.float32).reshape(aligned.shape)
    x[...] = aligned
    executable = hloom.compile(traced.module(lambda x: program(jnp, x), x))
    results = executable(x)
    tracemalloc.start()
    executable(x, out=results)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < x.nbytes / 10
    for got, expected in zip(results, program(np, aligned), strict=True):
        np.testing.assert_array_equal(got, expected)
