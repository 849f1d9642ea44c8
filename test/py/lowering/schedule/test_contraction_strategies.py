"""Each way to run a contraction gives the right values on small, ragged shapes."""

from dataclasses import replace
from unittest import mock

import ml_dtypes
import numpy as np
import pytest
import traced
from jax import lax
from jax import numpy as jnp

from hloom.dialect import target
from hloom.lowering.schedule import record
from hloom.lowering.schedule.choices import Choice

BF16 = ml_dtypes.bfloat16
FAMILIES = target.AVX2, target.host(), target.NEON


def run(program, arguments, family=target.AVX2, forced="", disable="", threads=2):
    """The results, and the text of the schedules."""
    small = replace(family, l1_bytes=1 << 10, l2_bytes=16 << 10, forced=frozenset(forced.split()))
    with mock.patch.object(record, "write", wraps=record.write) as write:
        got = traced.run(
            program, *arguments, threads=threads, target=small, disable=disable.split()
        )
    return got, repr([call.args[1] for call in write.call_args_list])


def operands(rng, spec, sizes, types):
    """Integers come at their limits, where an instruction that saturates would be wrong."""
    arrays = []
    for term, dtype in zip(spec.split("->")[0].split(","), types, strict=True):
        shape = [sizes[name] for name in term]
        if np.dtype(dtype).kind in "iu" and np.dtype(dtype).itemsize <= 2:
            limits = np.iinfo(dtype)
            arrays.append(rng.choice([limits.min, limits.max, 1, 77], shape).astype(dtype))
        else:
            arrays.append(traced.small_integers(rng, shape, dtype))
    return arrays


def product(spec, wide):
    return lambda a, b: jnp.einsum(spec, a.astype(wide), b.astype(wide)) + 1


def expected(spec, wide, a, b):
    return np.einsum(spec, a.astype(wide), b.astype(wide)) + 1


MM, MT, TM = "ik,kj->ij", "ik,jk->ij", "ki,kj->ij"


@pytest.mark.parametrize(
    ("sign", "spec", "sizes", "right", "forced", "disable"),
    [
        ("Product", MM, (1, 2, 3), "f4", "tile_products", ""),
        ("Product", MT, (2, 3, 1), "f4", "tile_products", ""),
        ("CopiedReduction", MM, (7, 9, 3), "f4", "copy_small_operands", ""),
        ("Dots", MT, (7, 19, 3), "f4", "dot_products", ""),
        ("RowsAhead", MT, (3, 43, 37), BF16, "prefetch_panels", ""),
        ("spread=24", MT, (3, 43, 131), BF16, "spread_columns prefetch_panels", ""),
        ("reduction=Dots", MM, (21, 19, 3), "f4", "copy_small_operands", ""),
        (
            "right_steps=(), packing=None",
            MM,
            (5, 19, 29),
            "f4",
            "compute_panels",
            "read_panels_in_place",
        ),
        ("left=1", TM, (64, 17, 2), "f4", "tile_products", ""),
        ("copy=Copy", MM, (7, 19, 9), "f4", "", "read_rows_in_place"),
        ("last_columns=13", MM, (29, 37, 61), "f4", "read_panels_in_place", ""),
        ("steps=8", MM, (7, 19, 53), "f4", "stream_panels", ""),
        ("square=8", MT, (29, 37, 61), "f4", "prefetch_panels", "swap_operands"),
        ("Ahead", MM, (29, 37, 61), "f4", "prefetch_panels", "read_panels_in_place"),
        ("prefetched_lines=1", MM, (29, 13, 61), "f4", "prefetch_next_rows", "swap_operands"),
        ("prefetched_tensors=[2]", MM, (29, 13, 61), "f4", "prefetch_epilogues", "swap_operands"),
        ("last_columns=16", MM, (28, 37, 61), "f4", "narrow_last_panels", "read_panels_in_place"),
        ("inlines_microkernel=False", MM, (5, 9, 8), "f4", "", "inline_microkernels"),
        ("f32_bf16", MM, (2, 19, 43), BF16, "tile_products", ""),
        ("f32_f16", MM, (2, 19, 43), "f2", "tile_products", ""),
        ("f32_i8", MM, (2, 19, 43), "i1", "tile_products", ""),
    ],
)
def test_each_strategy(sign, spec, sizes, right, forced, disable):
    arguments = operands(
        np.random.default_rng(0), spec, dict(zip("ikj", sizes, strict=True)), ["f4", right]
    )
    got, schedules = run(product(spec, "f4"), arguments, forced=forced, disable=disable)
    assert sign in schedules
    np.testing.assert_array_equal(got, expected(spec, "f4", *arguments))


TYPES = [
    *[("f4", "f4", "f4")] * 3,
    *[("f8", "f4", "f8"), (BF16, BF16, "f4"), ("f4", "u1", "f4")],
    *[(a, b, "i4") for a in ("i1", "u1") for b in ("i1", "u1")],
    *[("i2", "i1", "i4"), ("u1", "u4", "u4")],
]


def random_options(rng):
    forced, disable = (rng.choice(list(Choice), count) for count in (8, 3))
    return FAMILIES[rng.integers(3)], " ".join(forced), " ".join(disable), int(rng.integers(1, 4))


@traced.seeds(12, 80)
def test_random_choices(seed):
    rng = np.random.default_rng(seed)
    spec = rng.choice([MM, MT, TM, "jk,ik->ji", "bik,bkj->bij", "ikl,ljk->ij", "bikl,kmlj->bimj"])
    sizes = dict(zip("ijk", rng.choice([1, 2, 5, 12, 16, 35, 64, 100, 131], 3), strict=True))
    sizes |= dict(zip("blm", rng.choice([2, 3, 4], 3), strict=True))
    *types, wide = TYPES[seed % len(TYPES)]
    a, b = operands(rng, spec, sizes, types)
    program = product(spec, wide)
    call = (program, [a, b]) if rng.integers(2) else (lambda a: program(a, jnp.asarray(b)), [a])
    np.testing.assert_array_equal(run(*call, *random_options(rng))[0], expected(spec, wide, a, b))


@traced.seeds(6, 36)
def test_random_choices_for_convolutions(seed):
    rng = np.random.default_rng(seed)
    sizes = {"n": 2, "h": 7, "w": 9, "y": 3, "x": 2, "i": rng.choice([1, 3, 8, 20])}
    sizes["o"] = rng.choice([5, 32, 70])
    order, (*types, wide) = rng.choice(["yxio", "oiyx", "oyxi"]), TYPES[-seed % len(TYPES)]
    x, kernel = operands(rng, f"nhwi,{order}", sizes, types)
    numbers = "NHWC", order.upper().replace("Y", "H").replace("X", "W"), "NHWC"
    pad, gap = int(rng.integers(2)), int(rng.integers(1, 3))

    def program(x, kernel=kernel):
        x, kernel = x.astype(wide), jnp.asarray(kernel).astype(wide)
        return lax.conv_general_dilated(
            x, kernel, (1, 1), [(pad, pad)] * 2, None, (gap, gap), numbers
        )

    got, _ = run(program, [x, kernel][: rng.integers(1, 3)], *random_options(rng))
    padded = np.pad(x, [(0, 0), (pad, pad), (pad, pad), (0, 0)])
    windows = np.lib.stride_tricks.sliding_window_view(padded, (2 * gap + 1, gap + 1), (1, 2))
    want = expected(f"nhwiyx,{order}->nhwo", wide, windows[..., ::gap, ::gap], kernel) - 1
    np.testing.assert_array_equal(got, want)


def test_an_operand_that_is_copied_is_still_there_for_its_other_readers():
    x = traced.small_integers(np.random.default_rng(0), (21, 21), BF16)

    def program(x):
        return lax.dot(x, x, preferred_element_type="f4") + x

    got, schedules = run(program, [x])
    assert "copy=Copy" in schedules
    np.testing.assert_array_equal(got, x.astype("f4") @ x.astype("f4") + x)
