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
    "empty": (lambda x, w: (x @ w, x.sum(1), torch.cat([x, x + 1], 1)), [(3, 0), (0, 2)]),
}


def with_gradients(function, inputs):
    results = function(*inputs)
    results = [results] if torch.is_tensor(results) else list(results)
    smooth = [y for y in results if y.requires_grad]
    torch.manual_seed(1)
    return results, torch.autograd.grad(smooth, inputs, [torch.randn(y.shape) for y in smooth])


@pytest.fixture(autouse=True)
def fresh():
    torch.compiler.reset()
    torch.manual_seed(0)


@pytest.mark.parametrize("name", CASES)
def test_values_and_gradients(name):
    function, shapes = CASES[name]
    inputs = [torch.randn(shape, requires_grad=True) for shape in shapes]
    compiled = torch.compile(function, backend="hloom", fullgraph=True)
    found, expected = with_gradients(compiled, inputs), with_gradients(function, inputs)
    torch.testing.assert_close(found, expected, rtol=1e-4, atol=1e-4)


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
