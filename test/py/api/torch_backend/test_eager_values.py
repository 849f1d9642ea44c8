"""Values at the edges, where eager differs from StableHLO or from PyTorch's decompositions."""

import copy
import itertools
import math

import pytest

torch = pytest.importorskip("torch")
F, tensor = torch.nn.functional, torch.tensor
pytestmark = pytest.mark.slow
NAN, INF = math.nan, math.inf


def compiled(function):
    return torch.compile(function, backend="hloom", fullgraph=True)


def check(function, *arguments, **tolerance):
    found, expected = compiled(function)(*arguments), function(*arguments)
    tolerance = tolerance or {"rtol": 0, "atol": 0}
    faults = []
    for name in expected:
        try:
            torch.testing.assert_close(found[name], expected[name], equal_nan=True, **tolerance)
        except AssertionError as error:
            faults.append(f"{name}: {error}")
    assert not faults, "\n".join(faults)


def test_casts():
    def f(x, whole, z, double):
        floats = ("float8_e4m3fn", "float8_e5m2", "float8_e4m3fnuz", "float8_e8m0fnu", "float16")
        integers = ("uint8", "int8", "int16", "int32", "int64", "bool")
        return {
            **{name: x.to(getattr(torch, name)).float() for name in floats},
            **{name: whole.to(getattr(torch, name)) for name in integers},
            "complex": (z.bool(), z.logical_not(), z.any(), z.all()),
            **{f"double to {name}": double.to(getattr(torch, name)).float() for name in floats},
            "double to bfloat16": double.bfloat16(),
            "number": [torch.full((2,), y, dtype=getattr(torch, name)) for name, y in ties.items()],
            "assignment": torch.empty_like(whole, dtype=torch.uint8).copy_(whole),
        }

    x = tensor([1000, -1000, 470, 464, 1e-3, 0.75, 6e4, 7e4, INF, -INF, NAN, 0])
    whole = tensor([-1, 256, 300, -129.5, 127.9, 70000, -70000, 0.5])
    # Just past a tie, which rounding to float32 first would make exact.
    bits = {"bfloat16": 8, "float16": 11, "float8_e4m3fn": 4, "float8_e5m2": 3}
    ties = {name: 1 + 2**-count + 2**-40 for name, count in bits.items()}
    double = tensor(
        [*ties.values(), 1.5 - 2**-40, 1e300, -1e-300, INF, NAN, 0], dtype=torch.float64
    )
    check(f, x, whole, tensor([1j, 0j, 2]), double)


@pytest.mark.parametrize("dtype", ["bfloat16", "float16"])
def test_a_number_beside_a_narrow_float(dtype):
    def f(x, single):
        return {
            "sums": (x + 0.3, x - 0.3, 0.3 - x, x + single),
            "products": (x * 0.3, x / 0.3, x * single),
            "remainders": (x % 0.1, x.fmod(0.1), x // 0.1),
            "comparisons": (x == 0.3, x > 0.3, x <= 0.7, x >= single),
            "choices": (x.clamp(0.3, 0.7), torch.where(x > 1, x, 0.3), x.maximum(single)),
        }

    check(f, tensor([0.3, 0.7, 5, 100, -2.5, 0.1]).to(getattr(torch, dtype)), tensor(0.3))


def test_poles_ranges_and_wide_sums():
    def f(zero, large, factors, nan):
        ones = torch.ones(1, 1)
        return {
            "digamma": (zero.digamma(), zero.polygamma(0)),
            "zeta": [torch.special.zeta(zero + x, zero - 2) for x in (-2, 0, 0.5, 1, 2.5, 3, 4)],
            "signed zeros": (1 / zero.relu(), 1 / zero.clamp(min=0), 1 / zero.clamp(max=0)),
            "arange": (torch.arange(0, 1e20, 2e19), torch.arange(2**60, 2**60 + 3) - 2**60),
            "moments": (large.std(), torch.std_mean(large)[0], torch.var_mean(large * 1e-2)[0]),
            "scans": (factors.cumprod(0), tensor([3e38, 3e38, -3e38]).cumsum(0) * zero.exp()[0]),
            "zero alpha": (
                torch.addmm(ones, nan, nan, alpha=0),
                ones[0].addmv(nan, nan[0], alpha=0),
            ),
            "zero beta": (torch.addmm(nan, ones, ones, beta=0), nan.addr(ones[0], ones[0], beta=0)),
            "fma": (zero + 2).addcmul_(zero + 1, zero + 3, value=0.5),
        }

    large, factors = tensor([1e20, -1e20, 3e19]), tensor([1e30, 1e30, 1e-35])
    check(f, tensor([0.0, -0.0]), large, factors, tensor([[NAN]]), rtol=1e-6, atol=0)


def test_resizing_by_a_fraction():
    def f(line, image, volume):
        modes = {line: ["linear"], image: ["bilinear", "bicubic"], volume: ["trilinear"]}
        return {
            f"{x.dim()} {mode} {factor}": F.interpolate(x, scale_factor=factor, mode=mode)
            for x, own in modes.items()
            for mode, factor in itertools.product(["nearest", "nearest-exact", *own], (1.15, 2.1))
        }

    shapes = (1, 2, 7), (1, 1, 4, 9), (1, 1, 2, 3, 7)
    check(f, *map(torch.randn, shapes), rtol=1e-5, atol=1e-5)


def test_draws_in_narrow_floats():
    def f(x):
        uniform = torch.empty_like(x).uniform_(100, 101), torch.empty_like(x.half()).uniform_(7, 8)
        rate = 0.001
        dropped = F.dropout(x, rate), F.dropout1d(x[:, None], rate), x.bernoulli(1 - rate)
        return uniform, [(y == 0).sum() for y in dropped]

    (first, second), dropped = compiled(f)(torch.ones(200_000, dtype=torch.bfloat16))
    assert (first.min(), first.max(), second.min()) == (100, 100.5, 7) and second.max() < 8
    assert dropped == pytest.approx([200] * 3, abs=60)


@pytest.mark.parametrize("foreach", [False, True])
def test_a_compiled_optimiser(foreach):
    ours = [torch.nn.Parameter(torch.randn(n)) for n in (9, 2)]
    theirs = copy.deepcopy(ours)
    first, second = (torch.optim.AdamW(x, 0.1, foreach=foreach) for x in (ours, theirs))
    step = torch.compile(first.step, backend="hloom")
    for _ in range(3):
        for weight in (*ours, *theirs):
            weight.grad = weight.detach().sin()
        step()
        second.step()
    torch.testing.assert_close(ours, theirs)


def test_a_gradient_of_zeros_that_has_no_memory():
    x = torch.randn(3, requires_grad=True)
    compiled(lambda x: x * x)(x).sgn().sum().backward()
    assert x.grad.tolist() == [0, 0, 0]


def test_arguments_and_results_can_grow():
    x = torch.ones(2)
    y = compiled(lambda x: x * 3)(x)
    assert x.resize_(4096)[:2].tolist() == [1, 1] and y.resize_(4096)[:2].tolist() == [3, 3]


def test_nans_in_searches_and_pools_and_medians_of_nothing():
    def f(row, image, empty):
        sought = tensor([NAN, INF, 0.5, 1, 2.5, -1])
        return {
            "search": [
                torch.searchsorted(row[start:], sought, right=right)
                for start, right in itertools.product(range(len(row)), (False, True))
            ],
            "pool": F.max_pool2d(image, 3, 1, 1, return_indices=True),
            "volume": F.max_pool3d(image[None], 2, return_indices=True),
            "adaptive": F.adaptive_max_pool2d(image, 3, return_indices=True),
            "median": (empty.median(), empty.nanmedian(), empty.long().median()),
        }

    image = tensor([NAN, -INF, 1, 1, 2, 0])[torch.randint(6, (2, 5, 7))]
    check(f, tensor([0, 1, 1, 2, 3, NAN, NAN]), image, torch.empty(0))


def test_a_running_sum_of_exponentials_is_rounded_once():
    check(
        lambda x: {"sums": x.logcumsumexp(1)}, torch.linspace(-3, 3, 200).sin().view(4, 50) + 1000
    )


def test_strides_over_memory_that_is_read_with_other_signs():
    def f(plain, conjugated, negated):
        views = plain.conj(), conjugated, conjugated.conj(), negated, negated._neg_view()
        return {n: x.as_strided([2], [2]) * 2 for n, x in enumerate(views)}

    z = tensor([1 + 2j, 3 + 4j, 5 + 6j])
    check(f, z, z.clone().conj(), z.clone()._neg_view())


def test_evenly_spaced_integers():
    def f(start, end):
        return {
            "large": torch.linspace(0, 2**40 + 2, 3, dtype=torch.int64),
            "past float32": torch.linspace(2**24 + 1, 2**24 + 5, 5, dtype=torch.int32),
            "fractions": torch.linspace(-2.7, 10.9, 8, dtype=torch.int32),
            "tensors": torch.linspace(start, end, 8, dtype=torch.int64),
            "falling": torch.linspace(200, 3, 8, dtype=torch.uint8),
            "few": [torch.linspace(2.5, 7, count, dtype=torch.int64) for count in range(3)],
        }

    check(f, tensor(-2.7), tensor(10.9))


@pytest.mark.parametrize("dtype", ["float16", "float32", "float64"])
def test_powers_of_two_beyond_the_range_of_a_type(dtype):
    def f(x, n):
        pairs = torch.broadcast_tensors(x[:, None], n)
        return {"scaled": torch.ldexp(*pairs), "restored": torch.ldexp(*x.frexp())}

    info = torch.finfo(dtype := getattr(torch, dtype))
    x = tensor([0, 1, -1.5, info.max, info.tiny * info.eps, INF, NAN], dtype=dtype)
    n = tensor([0, 3, 16, 25, 128, 150, 1024, 1074, 1075, 2090, 2**31 - 1])
    check(f, x, torch.cat([n, -n]))


def test_polygamma_at_its_poles_and_at_infinity():
    def f(x):
        return {n: x.polygamma(n) for n in (2, 3, 4)} | {1: x.abs().polygamma(1)}

    check(f, tensor([0, -1, -100, 2.5, INF, NAN]), rtol=1e-5, atol=0)


def gradients(function, *arguments):
    """By the first argument, when compiled and in eager."""
    x = arguments[0].requires_grad_()
    return [torch.autograd.grad(f(*arguments).sum(), x) for f in (compiled(function), function)]


@pytest.mark.parametrize("reduction", ["none", "mean"])
def test_a_nan_reaches_the_gradient_of_the_smooth_l1_loss(reduction):
    def f(x, target):
        return F.smooth_l1_loss(x, target, reduction=reduction, beta=0.5)

    x, target = tensor([NAN, 0, INF, INF, 0.2, -3, 0.5]), tensor([0, NAN, INF, 0, 0, 0, 0])
    torch.testing.assert_close(*gradients(f, x, target), equal_nan=True)


@pytest.mark.parametrize("shrink", [F.hardshrink, F.softshrink])
def test_gradients_of_shrinkage(shrink):
    x = tensor([-INF, -0.6, -0.5, 0, 0.5, 0.6, INF])
    torch.testing.assert_close(*gradients(lambda x: shrink(x) * 3, x))


def test_only_a_first_nan_is_the_maximum_of_a_bag():
    def f(table):
        indices, offsets = tensor([0, 1, 2, 3, 1, 0, 2]), tensor([0, 3, 3])
        return F.embedding_bag(indices, table, offsets, mode="max", padding_idx=3)

    table = tensor([[1, 2, -INF], [NAN, 5, NAN], [3, NAN, -INF], [9, 9, 9]])
    check(lambda table: {"maxima": f(table)}, table)
    torch.testing.assert_close(*gradients(f, table))


def test_a_nan_in_a_count_of_differences():
    x = tensor([[1, 2], [NAN, 2], [1, 2.25], [INF, 0]])
    check(lambda x: {"cdist": torch.cdist(x, x, 0), "pdist": F.pdist(x, 0)}, x)


@pytest.mark.parametrize("padding", ["zeros", "border"])
def test_points_of_a_volume_that_are_not_finite(padding):
    def f(volume, grid):
        return F.grid_sample(volume, grid, padding_mode=padding, align_corners=False)

    points = [[NAN, 0, 0], [0, INF, 0], [0, 0, -INF], [3e38, 0, 0], [0.1, 0.2, 0.3]]
    volume, grid = torch.randn(1, 2, 3, 4, 5), tensor(points).view(1, 1, 1, 5, 3)
    check(lambda *xs: {"samples": f(*xs)}, volume, grid, rtol=1e-5, atol=1e-6)
    if padding == "zeros":
        torch.testing.assert_close(*gradients(f, volume, grid))


def test_fourier_transforms_of_more_than_three_dimensions():
    def f(x, z):
        return {
            "complex": (torch.fft.fftn(z), torch.fft.ifftn(z, dim=(4, 0, 2, 1), norm="ortho")),
            "from real": (torch.fft.rfftn(x, norm="forward"), torch.fft.fftn(x)),
            "to real": torch.fft.irfftn(z, (2, 3, 2, 5), (0, 1, 4, 3)),
        }

    shape = 2, 3, 2, 4, 2
    check(f, torch.randn(shape), torch.randn(shape, dtype=torch.complex64), rtol=1e-4, atol=1e-4)


def test_norms_of_a_list_in_a_wider_type():
    check(lambda x: {"norms": torch._foreach_norm([x, -x], 1, torch.float64)}, tensor([1, 1e-10]))


def test_unlikely_words_of_a_large_vocabulary_are_not_drawn():
    weights = torch.full((32, 2**17), 1e-30)
    weights[:, 0] = 1
    draw = compiled(lambda weights: torch.multinomial(weights, 1))
    assert not any(draw(weights).any() for _ in range(32))


def test_both_parts_of_a_complex_draw_have_the_mean():
    def f(z):
        return {"filled": z.clone().normal_(3, 0), "new": torch.normal(3, 0, [2], dtype=z.dtype)}

    check(f, tensor([1j, 2]))


def test_a_product_of_no_terms_is_not_scaled():
    def f(c, x):
        return {
            "addmm": torch.addmm(c, x, x.T, alpha=INF),
            "baddbmm": torch.baddbmm(c, x[None], x.T[None], alpha=NAN, beta=2),
        }

    check(f, torch.ones(2, 2), torch.ones(2, 0))


def test_a_float16_to_the_power_of_a_half():
    x = tensor([-INF, -0.0, -1, 4], dtype=torch.float16)
    expected = tensor([[INF, 0, NAN, 2], [0, INF, NAN, 0.5]], dtype=x.dtype)
    found = compiled(lambda x: torch.stack([x**0.5, x**-0.5]))(x)
    torch.testing.assert_close(found, expected, equal_nan=True)


def test_deviations_whose_squares_are_beyond_float32():
    x = tensor([[1e25, -1e25, 3e24], [1e-25, -1e-25, 3e-26]], dtype=torch.bfloat16)
    check(lambda x: {"all": x.std(), "rows": torch.std_mean(x, 1)}, x, rtol=0.01, atol=0)


def test_assignment_through_a_mask_of_rank_0():
    def f(x, masks):
        return {n: x.index_put([masks[n]], tensor(2.0)) for n in range(2)}

    check(f, torch.randn(2, 3), tensor([True, False]))


@pytest.mark.parametrize("training", [False, True])
def test_the_slopes_of_rrelu(training):
    x = tensor([2.0] + [-1.0] * 4000, requires_grad=True)
    y = compiled(lambda x: F.rrelu(x, 0.2, 0.4, training))(x)
    (slopes,) = torch.autograd.grad(y.sum(), x)
    torch.testing.assert_close(y, x * slopes)
    found = [slopes[0], slopes[1:].min(), slopes[1:].mean(), slopes[1:].max()]
    assert found == pytest.approx([1, 0.2, 0.3, 0.4] if training else [1, 0.3, 0.3, 0.3], abs=0.01)
