import ctypes
from dataclasses import replace

import numpy as np
import pytest

from hloom.dialect import dtypes, native, target
from hloom.dialect.bindings import ir
from hloom.lowering import microkernels
from hloom.lowering.math.expansion import expand_math
from hloom.lowering.microkernels import Operand, Prefetch, RegisterTile
from hloom.lowering.microkernels.table import TABLE
from hloom.runtime import loader, resident

HOST = target.host()
RUNS, STEPS, ROWS = 2, 5, 3


def elements(rng, dtype, shape):
    """Integers come at their limits, where an instruction that saturates would be wrong."""
    if dtype.is_float:
        return rng.integers(-8, 9, shape).astype(dtype.numpy)
    limits = np.iinfo(dtype.numpy)
    return rng.choice(np.array([limits.min, limits.max, 1, 77], dtype.numpy), shape)


@pytest.mark.parametrize("row", [x for x in TABLE if x.runs_on(HOST)], ids=lambda row: row.name)
def test_each_row_is_exact(row):
    rng, unit = np.random.default_rng(0), row.depth_unit
    columns = 2 * HOST.lanes(row.accumulator.bytes) - 1
    left = elements(rng, row.left, (ROWS, RUNS, STEPS + 1, unit))
    right = elements(rng, row.right, (STEPS, RUNS, columns, unit))
    sums = np.ones((ROWS, columns + 1), row.accumulator.numpy)

    def build():
        with native.function("tile", [native.ptr()] * 3, public=True) as (a, b, c):
            rows = [native.offset(a, r * left.strides[0]) for r in range(ROWS)]
            operands = (
                Operand(rows, left.strides[2], left.strides[1]),
                Operand([b], *right.strides[:2]),
            )
            tile, ahead = RegisterTile(ROWS, columns), Prefetch(b, 0, 128, 256, 3, 2)
            arguments = row, tile, HOST, *operands, c, sums.strides[0], STEPS, RUNS
            microkernels.multiply(*arguments, prefetch=ahead)
            microkernels.multiply(*arguments, accumulate=True, inline=True)
        expand_math(ir.InsertionPoint.current.block.owner.operation, HOST)

    address = loader.link([resident.object_file(build)], {}).symbols["tile"]
    ctypes.CFUNCTYPE(None, *[ctypes.c_void_p] * 3)(address)(
        *(x.ctypes.data for x in (left, right, sums))
    )
    a, b = (x.astype(sums.dtype) for x in (left[:, :, :STEPS], right))
    np.testing.assert_array_equal(sums[:, :-1], 2 * np.einsum("irsu,srju->ij", a, b))
    assert (sums[:, -1] == 1).all()


@pytest.mark.parametrize(
    ("features", "types", "first"),
    [
        ("avx512vnni", "ui8 i8 i32", "ui8_i8_vnni"),
        ("avx512vnni", "i8 i8 i32", "i8_i8_vnni"),
        ("avx512vnni", "i16 i8 i32", "i16_pairs"),
        ("avx512vnni", "ui16 i8 i32", "i32"),
        ("avx512vnni", "i8 i8 i64", "i64"),
        ("avx512vnni", "i8 i8 f32", "f32"),
        ("avxvnni", "i8 i8 i32", "i16_pairs"),
        ("", "ui8 ui8 ui32", "i16_pairs"),
    ],
)
def test_rows_follow_types_and_features(features, types, first):
    cpu = replace(target.AVX512, cpu="any", features=frozenset(["sse2", *features.split()]))
    rows = microkernels.candidates(*(dtypes.DTYPES[name] for name in types.split()), cpu)
    assert rows[0].name == first


def test_neon_has_no_instruction_for_pairs():
    rows = microkernels.candidates(dtypes.I16, dtypes.I16, dtypes.I32, target.NEON)
    assert [row.name for row in rows] == ["i32"]
