import math
from dataclasses import replace

import numpy as np
import pytest
import single_op
import traced
from jax import lax
from jax import numpy as jnp

import hloom
from hloom.dialect.target import AVX2, SSE
from hloom.lowering.schedule.choices import Choice
from hloom.lowering.schedule.fft import radices

FORMS = ["fft", "ifft", "rfft", "irfft"]
CHOICES = [
    Choice.BLOCK_BUTTERFLIES,
    Choice.GROUP_SIGNALS,
    Choice.HALVE_REAL_TRANSFORMS,
    Choice.TRANSPOSE_SIGNALS,
]


def signal(form, shape, axis, real):
    """What a transform of `shape[axis]` points takes."""
    shape = [
        n // 2 + 1 if form == "irfft" and d == axis % len(shape) else n for d, n in enumerate(shape)
    ]
    return single_op.normal(shape, real if form == "rfft" else np.promote_types(real, "c8"))


def assert_close(got, want, epsilons=4):
    """The root mean square is what an FFT's error is bounded in."""
    assert got.shape == want.shape
    limit = epsilons * np.finfo(got.dtype).eps * np.linalg.norm(want.ravel())
    assert np.linalg.norm((got - want).ravel()) <= limit


def exact(x):
    return x.astype(np.clongdouble if x.dtype.kind == "c" else np.longdouble)


def check(cases, real, **options):
    """Each case is a form, a shape and an axis. All share one compilation."""
    arguments = [signal(*case, real) for case in cases]

    def program(module, *xs):
        pairs = zip(cases, xs, strict=True)
        return [getattr(module.fft, form)(x, shape[axis], axis) for (form, shape, axis), x in pairs]

    results = traced.run(lambda *xs: program(jnp, *xs), *arguments, **options)
    results = results if len(cases) > 1 else [results]
    for got, want in zip(results, program(np, *map(exact, arguments)), strict=True):
        assert_close(got, want)


@pytest.mark.parametrize(
    ("shape", "axis", "real"),
    [
        ((1,), 0, np.float32),
        ((0, 8), 1, np.float32),
        ((2,), 0, np.float64),
        ((19, 150), 1, np.float32),
        ((45, 21), 0, np.float64),
        ((3, 58, 5), 1, np.float32),
        ((9, 67), 1, np.float64),
    ],
)
def test_each_form(shape, axis, real):
    check([(form, shape, axis) for form in FORMS], real, threads=2)


def test_each_butterfly():
    check([("fft", (n,), 0) for n in (7, 9, 10, 11, 12, 13, 14, 15, 16, 23)], np.float64)


@pytest.mark.parametrize(
    ("form", "length"),
    [("fft", 257), ("ifft", 1 << 15), ("rfft", 36_000), ("irfft", 512), ("irfft", 289)],
)
def test_a_lone_signal(form, length):
    check([(form, (length,), 0)], np.float32)


@pytest.mark.slow
@pytest.mark.parametrize("real", [np.float32, np.float64])
@pytest.mark.parametrize(
    "shape", [(1, 1 << 16), (2, 3 * 67 * 71), (1, 2 * 10007), (17, 8191), (17, 8200)], ids=str
)
def test_long_and_awkward_lengths(shape, real):
    check([(form, shape, 1) for form in FORMS], real)


@traced.seeds(5, 60)
def test_random_shapes_and_schedules(seed):
    rng = np.random.default_rng(seed)
    shape = rng.choice([1, 2, 3, 5, 8, 17, 33], rng.integers(1, 4)).tolist()
    axis = int(rng.integers(len(shape)))
    shape[axis] = int(rng.integers(2, rng.choice([20, 300, 1200])))
    target = replace([AVX2, SSE][seed % 2], l1_bytes=1 << 10, forced=frozenset(CHOICES))
    options = {"threads": 3, "target": target, "disable": [x for x in CHOICES if rng.integers(2)]}
    options = traced.CONFIGURATIONS[seed % 5] if seed % 3 == 2 else options
    check(
        [(form, shape, axis) for form in rng.choice(FORMS, 2)], rng.choice(["f4", "f8"]), **options
    )


@pytest.mark.parametrize("form", FORMS)
def test_several_dimensions(form):
    x, lengths = signal(form, (2, 3, 1, 6), -1, np.float64), (3, 1, 6)
    got = traced.run(lambda x: lax.fft(x, form.upper(), lengths), x)
    assert_close(got, getattr(np.fft, f"{form}n")(exact(x), lengths, (1, 2, 3)))


def test_fused_ops_on_both_sides():
    x, window = single_op.normal((21, 50), np.float32), single_op.normal((50,), np.float32)

    def program(xp, x, window):
        z = xp.fft.rfft(x[::-1] * window, 72)
        w = xp.fft.fft(z * z.real[:1], axis=0)
        return abs(z), w.real + w.imag, (w * z).reshape(-1), w.imag, xp.fft.irfft(w).T + 1

    results = traced.run(lambda *xs: program(jnp, *xs), x, window)
    for got, want in zip(results, program(np, exact(x), exact(window)), strict=True):
        assert_close(got, want)


def test_the_number_of_threads_changes_no_bit():
    x = single_op.normal((70, 331), np.complex64)
    one, three = (traced.run(jnp.fft.fft2, x, threads=n) for n in (1, 3))
    assert one.tobytes() == three.tobytes()


@pytest.mark.parametrize("length", [24, 37])
def test_a_signal_does_not_touch_its_neighbours(length):
    x = single_op.normal((18, length), np.float32)
    x[3, 5], x[4] = np.nan, x[4] * 1e30
    got, clean = traced.run(jnp.fft.rfft, x), [0, 1, 2, *range(5, 18)]
    assert_close(got[clean], np.fft.rfft(exact(x[clean])))
    assert not got[clean, 0].imag.any()


@pytest.mark.parametrize("length", [6, 7, 512])
def test_a_frequency_that_mirrors_itself_has_no_imaginary_part(length):
    z = signal("irfft", (length,), 0, np.float32)
    want = np.fft.irfft(exact(z), length)
    z.imag[[0, length // 2][: 2 - length % 2]] = np.nan
    assert_close(traced.run(lambda z: jnp.fft.irfft(z, length), z), want)


@pytest.mark.parametrize("registers", [16, 32])
def test_radices_make_the_length_or_a_long_enough_convolution(registers):
    for length in range(1, 700):
        size = math.prod(radices.of_transform(length, 2 * length - 1, registers))
        is_smooth = math.factorial(23) ** 10 % length == 0
        assert size == length if is_smooth else 2 * length - 1 <= size < 2.5 * length


def test_a_length_past_the_limit_is_refused():
    z = np.broadcast_to(np.complex64(0), 2**36)
    attributes = f"fft_type = #stablehlo<fft_type FFT>, fft_length = array<i64: {2**36}>"
    with pytest.raises(hloom.UnsupportedError, match=f"fft has the length {2**36}, but the limit"):
        hloom.compile(single_op.module("fft", [z], [z], attributes))


@pytest.mark.parametrize(
    "rest", ["", ', hloom.fft_type = "FFT", hloom.dimension = 0, hloom.length = 9']
)
def test_a_malformed_call_is_refused(rest):
    x = np.zeros(8, np.float32)
    text = single_op.module("custom_call", [x, x], [x, x], f'call_target_name = "hloom.fft"{rest}')
    with pytest.raises(hloom.UnsupportedError, match=r"@hloom\.fft has attributes or types"):
        hloom.compile(text)
