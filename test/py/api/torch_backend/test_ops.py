"""Layers and ops against eager PyTorch, forward and backward."""

import math

import pytest

torch = pytest.importorskip("torch")
F, tensor = torch.nn.functional, torch.tensor
pytestmark = pytest.mark.slow

# A function of random tensors, and their shapes.
CASES = {
    "conv": (
        lambda x, w, b: F.conv2d(x, w, b, (2, 3), (1, 2), (2, 1), 2),
        [(2, 4, 9, 8), (6, 2, 3, 2), (6,)],
    ),
    "transposed_conv": (
        lambda x, w, b: F.conv_transpose2d(x, w, b, (2, 3), (1, 0), (1, 2), 2, (1, 2)),
        [(2, 4, 3, 5), (4, 3, 3, 2), (6,)],
    ),
    "max_pool": (
        lambda x: (*F.max_pool2d(x, 3, 2, 1, (1, 2), True, True), F.adaptive_max_pool2d(x, (3, 4))),
        [(2, 3, 8, 7)],
    ),
    "average_pool": (
        lambda x: (
            F.avg_pool2d(x, 3, 2, 1, True, False),
            F.avg_pool2d(x, (3, 2), (2, 3), 1, True),
            F.adaptive_avg_pool2d(x, (3, 9)),
        ),
        [(2, 3, 8, 7)],
    ),
    "weight_norm": (
        lambda v, first, last: (torch._weight_norm(v, first, 0), torch._weight_norm(v, last, 2)),
        [(3, 2, 3), (3,), (1, 1, 3)],
    ),
    "weight_norm_of_a_vector": (
        lambda v, g: (torch._weight_norm(v, g, 0), torch._weight_norm(v, g[0], -1)),
        [(4,), (4,)],
    ),
    "norms": (
        lambda x, w: (
            F.layer_norm(x, [6], w, w),
            F.group_norm(x, 2, w),
            F.rms_norm(x, [6], w),
            F.batch_norm(x, w.detach(), w.detach().exp(), w, w),
        ),
        [(3, 6, 6), (6,)],
    ),
    "attention": (
        lambda q, k, v: (
            F.scaled_dot_product_attention(q, k, v, is_causal=True, enable_gqa=True),
            F.scaled_dot_product_attention(q[:, :2], k, v, torch.ones(5, 7).tril(-1).bool()),
        ),
        [(2, 4, 5, 8), (2, 2, 7, 8), (2, 2, 7, 8)],
    ),
    "lstm_cell": (
        lambda x, h, w, u: torch.lstm_cell(x, (h, h * 2), w, u),
        [(3, 5), (3, 4), (16, 5), (16, 4)],
    ),
    "cross_entropy": (
        lambda x: F.cross_entropy(x, tensor([1, -100, 4]), label_smoothing=0.1),
        [(3, 5)],
    ),
    "interpolate": (
        lambda x: [F.interpolate(x, (7, 3), mode=m) for m in ("nearest", "bilinear")],
        [(1, 2, 4, 5)],
    ),
    "padding": (
        lambda x: [F.pad(x, (2, -1, 0, 1), m) for m in ("constant", "replicate", "circular")],
        [(2, 4, 5)],
    ),
    "scans_and_sorts": (
        lambda x: (x.cumsum(0), *x.cummax(1), *x.topk(2, 0, False), *x.sort(1, True), *x.min(1)),
        [(5, 7)],
    ),
    "indexing": (
        lambda x: (
            x[tensor([0, -1, 0]), :, tensor([[1], [2]])],
            x[:, tensor([3, 3])],
            x.gather(1, tensor([[[0, 3], [3, 3]]])),
            x.scatter_add(2, tensor([[[0, 0, 4]]]), x[:1, :1, :3]),
            F.embedding(tensor([[1, 1, 0]]), x[0], padding_idx=0),
        ),
        [(3, 4, 5)],
    ),
    "views": (
        lambda x: [y * 2 for y in (x.unfold(1, 2, 2), x.diagonal(1, 2, 0), x[:, 1::2], x.flip(1))],
        [(3, 5, 4)],
    ),
    "fourier": (
        lambda x: torch.fft.irfft2(torch.fft.rfft2(x, dim=(2, 0), norm="ortho") ** 2, (3, 5)),
        [(4, 3, 5)],
    ),
    "order_statistics": (
        lambda x: (*x.median(1), *x.kthvalue(2, 0), torch.searchsorted(x[0].sort()[0], x)),
        [(3, 6)],
    ),
    "bags": (
        lambda table, weights: [
            F.embedding_bag(tensor([1, 4, 2, 2, 0]), table, tensor([0, 2, 2]), **how)
            for how in (
                {"mode": "sum", "per_sample_weights": weights},
                {"mode": "mean", "padding_idx": 2},
                {"mode": "max"},
            )
        ],
        [(6, 3), (5,)],
    ),
    "sampling": (
        lambda x, grid: (
            F.grid_sample(x, grid, align_corners=False),
            F.grid_sample(x, grid, "nearest", "reflection", True),
            F.interpolate(x, (2, 3), mode="bicubic", antialias=True),
        ),
        [(2, 2, 5, 7), (2, 3, 2, 2)],
    ),
    "distances_and_masks": (
        lambda x, y: (
            *(torch.cdist(x, y), torch.cdist(x, y, 1.5), F.pdist(x), x.logcumsumexp(1)),
            x.repeat_interleave(tensor([2, 0, 1, 3]), 0, output_size=6),
            x.masked_scatter(x > 1, y.repeat(2, 1)),
        ),
        [(4, 3), (2, 3)],
    ),
    "linalg": (
        lambda a, b: (
            torch.linalg.solve(a + 4 * torch.eye(3), b),
            torch.linalg.cholesky(a @ a.mT + torch.eye(3)),
            *(torch.linalg.det(a), torch.linalg.svdvals(b), torch.linalg.eigvalsh(a + a.mT)),
            *(torch.linalg.qr(b).R.square(), a.mT.det(), a.slogdet()[1], a.matrix_exp().logdet()),
        ),
        [(2, 3, 3), (2, 3, 2)],
    ),
    "long_attention": (
        lambda q, k, v, bias: (
            F.scaled_dot_product_attention(q, k, v, is_causal=True, enable_gqa=True),
            F.scaled_dot_product_attention(k, q[:, :1], q[:, 1:], is_causal=True),
            F.scaled_dot_product_attention(q[:, :1], k, v, bias.detach()) + bias[:, :8],
            F.scaled_dot_product_attention(q[:, :1], k, v, bias.detach()[:1] > 0),
        ),
        [(1, 2, 301, 8), (1, 1, 520, 8), (1, 1, 520, 8), (301, 520)],
    ),
    "cond": (
        lambda x: [torch.cond(sign * x.sum() > 0, torch.sin, torch.exp, [x]) for sign in (1, -1)],
        [(3, 2)],
    ),
    "empty": (lambda x, w: (x @ w, x.sum(1), torch.cat([x, x + 1], 1)), [(3, 0), (0, 2)]),
}


def with_gradients(function, inputs):
    results = function(*inputs)
    results = [results] if torch.is_tensor(results) else list(results)
    smooth = [y for y in results if y.requires_grad]
    torch.manual_seed(1)
    return results, torch.autograd.grad(smooth, inputs, [torch.randn(y.shape) for y in smooth])


@pytest.mark.parametrize("name", CASES)
def test_values_and_gradients(name):
    function, shapes = CASES[name]
    inputs = [torch.randn(shape, requires_grad=True) for shape in shapes]
    compiled = torch.compile(function, backend="hloom", fullgraph=True)
    found, expected = with_gradients(compiled, inputs), with_gradients(function, inputs)
    torch.testing.assert_close(found, expected, rtol=1e-4, atol=1e-4)


def test_loops_masked_assignment_and_flex_attention():
    from torch.nn.attention.flex_attention import create_block_mask, flex_attention

    q, k, v = (torch.randn(1, heads, 9, 16) for heads in (4, 2, 2))
    slopes, steps = torch.rand(4), torch.arange(9)
    causal = create_block_mask(lambda b, h, i, j: j <= i, None, None, 9, 9, device="cpu")

    def f(x, mask):
        y = x.clone()
        y[mask] = x[:2]
        looped = torch.while_loop(lambda x: x.sum() < 100, lambda x: (x * 2,), (x,))
        attended = flex_attention(
            q, k, v, lambda s, b, h, i, j: s + slopes[h] * (j - i) * 0.5, causal, enable_gqa=True
        )
        return y, *looped, attended

    bias = (slopes[:, None, None] * (steps - steps[:, None]) / 2).tril() - 1e9 * torch.ones(
        9, 9
    ).triu(1)
    attended = F.scaled_dot_product_attention(q, k, v, bias, enable_gqa=True)
    with torch.no_grad():
        run = torch.compile(f, backend="hloom", fullgraph=True)
        found = run(tensor([1.0, 2, 3]), tensor([False, True, True]))
    torch.testing.assert_close(found, (tensor([1.0, 1, 2]), tensor([32.0, 64, 96]), attended))


@pytest.mark.parametrize("dtype", [torch.float64, torch.complex128])
@pytest.mark.parametrize("triangle", "LU")
def test_eigenvectors_have_eagers_signs(dtype, triangle):
    def f(a):
        return tuple(torch.linalg.eigh(a + a.mH, triangle))

    a = torch.randn(9, 6, 6, dtype=dtype, generator=torch.Generator().manual_seed(0))
    torch.testing.assert_close(torch.compile(f, backend="hloom", fullgraph=True)(a), f(a))


def test_special_values_and_integers():
    def f(x, n):
        return [
            *(x.sign(), x.relu(), x.argmax(), x.argmin(), x.log2(), x**0.5, x.trunc(), x % -2),
            *(x.sort(stable=True)[1], x.topk(3)[0], x.topk(3, largest=False)[0], x.cummin(0)[1]),
            *(n // 3, n % -3, n / 2, n >> 1, n.cumsum(0), n > 0.5, (n > 0).any(), n.sort()[0]),
        ]

    x = tensor([0.0, -math.inf, -0.0, 8.0, -math.nan, 8.0, -2.5, math.inf])
    n = tensor([-7, 0, 7, -(2**40), 3])
    found = torch.compile(f, backend="hloom", fullgraph=True)(x, n)
    torch.testing.assert_close(found, f(x, n), equal_nan=True)


@pytest.mark.parametrize("norm_first", [False, True])
def test_the_inference_paths_of_transformer_layers(norm_first):
    activation = "gelu" if norm_first else "relu"
    layer = torch.nn.TransformerEncoderLayer(
        8, 2, 12, activation=activation, batch_first=True, norm_first=norm_first
    ).eval()
    x, padding = torch.randn(2, 5, 8), torch.arange(5) >= tensor([[5], [3]])
    causal = None if norm_first else torch.ones(5, 5).triu(1).bool()

    def f(x):
        attended = layer.self_attn(x, x, x, padding, attn_mask=causal)
        return layer(x), layer(x, causal, padding), *attended

    with torch.no_grad():
        torch.testing.assert_close(torch.compile(f, backend="hloom", fullgraph=True)(x), f(x))
