"""Symbolic sizes are compiled for bounds. Eager is the oracle."""

import logging

import pytest

torch = pytest.importorskip("torch")

from torch import nn  # noqa: E402
from torch.nn import functional as F  # noqa: E402

from hloom.torch_backend.compiler import Compiler  # noqa: E402

pytestmark = pytest.mark.slow

SIZES = [(2, 37), (3, 5), (5, 64), (2, 300), (16, 41)]
TABLE = torch.arange(400.0 * 8).reshape(400, 8) % 17


@pytest.fixture
def compilations(monkeypatch, caplog):
    """The modules that are compiled. The log says why one is for a single shape."""
    caplog.set_level(logging.INFO, "hloom")
    made, original = [], Compiler.compile
    monkeypatch.setattr(Compiler, "compile", lambda *x: made.append(x[1]) or original(*x))
    return made


def compiled(function, **options):
    return torch.compile(function, backend="hloom", dynamic=True, fullgraph=True, options=options)


def assert_same(got, wanted):
    torch.testing.assert_close(got, wanted, rtol=1e-4, atol=1e-4)


def assigned(x):
    y = x.clone()
    y[:, 1:] = x[:, :-1] * 2
    y[:, -1] = 5
    return y


def attend(x):
    q = x.unflatten(2, (2, 4)).transpose(1, 2)
    return F.scaled_dot_product_attention(q, q * 2, q + 1, is_causal=True)


def rows_of(x):
    return x[torch.arange(x.shape[0]), x[..., 0].argmax(1)]


FUNCTIONS = {
    "elementwise": lambda x: F.gelu(x) + x[:, :1],
    "sizes_as_numbers": lambda x: (x / x.shape[1] + x.shape[0] * 2, x * x.shape[1] ** -0.5),
    "sizes_as_results": lambda x: (x + 1, x.shape[1] + 1, x.numel()),
    "reductions": lambda x: (x.mean(1), x.sum(), x.var(1), x.amax((0, 2)), x.softmax(1), x.mean()),
    "views": lambda x: (x.flatten(0, 1) * 2, x.transpose(0, 1)[1:], (x + 1)[:, -1], x.reshape(-1)),
    "slices": lambda x: (x[:, 1:] - x[:, :-1], x[:, ::2] + 0, x[:, -3:] + 0, x.flip(1)),
    "joins": lambda x: (torch.cat([x, x[:, :1], -x], 1), F.pad(x, (0, 0, 1, 2)), x.repeat(2, 2, 1)),
    "factories": lambda x: (torch.full((x.shape[1], 2), x.shape[0]), x.new_ones(x.shape[1] + 1)),
    "table": lambda x: (
        x + TABLE[: x.shape[1]] + F.embedding(torch.arange(2, x.shape[1] + 2), TABLE)
    ),
    "linear": lambda x: F.layer_norm(F.linear(x, TABLE[:24], TABLE[0].repeat(3)), [24]),
    "triangle": lambda x: (x @ x.mT).tril().cumsum(1),
    "assigned": assigned,
    "attention": attend,
    "rows": rows_of,
    "convolution": lambda x: F.conv1d(x.mT, TABLE[:15].view(5, 8, 3), None, 2, 1).relu(),
    "pools": lambda x: (F.max_pool2d(x, 3, 2, 1), F.avg_pool2d(x, 2)),
}


@pytest.mark.parametrize("name", FUNCTIONS)
def test_no_shape_needs_a_program_of_its_own(name, compilations, caplog):
    function = compiled(FUNCTIONS[name])
    for sizes in SIZES:
        x = torch.randn(*sizes, 8)
        torch._dynamo.mark_static(x, 2)
        torch._dynamo.mark_static(TABLE)
        assert_same(function(x), FUNCTIONS[name](x))
    assert caplog.messages == []
    # Dynamo itself makes a second graph for some small sizes.
    assert len(compilations) <= 2


@pytest.mark.parametrize(
    "function",
    [
        lambda x: x.sort(1)[0],
        lambda x: x.logcumsumexp(1),
        lambda x: F.adaptive_avg_pool1d(x.mT, 3),
        lambda x: F.layer_norm(x, x.shape[1:]),
        lambda x: x.roll(2, 1),
        lambda x: x[..., 0].trace() + x[0].trace(),
        lambda x: F.channel_shuffle(x.mT, 2),
        lambda x: torch.searchsorted(x[..., ::2].sort()[0], x[..., 1::2]),
    ],
)
def test_other_ops_are_right_too(function):
    faster = compiled(function)
    for sizes in SIZES[:3]:
        x = torch.randn(*sizes, 8)
        assert_same(faster(x), function(x))


def test_the_log_names_the_op_that_needs_its_sizes(compilations, caplog):
    compiled(lambda x: x.logcumsumexp(0))(torch.randn(9))
    assert "logcumsumexp" in caplog.text


def test_an_index_is_checked_against_the_true_size(compilations):
    pick = compiled(lambda x, at: x[at])
    assert pick(torch.arange(9), torch.tensor([8, -9])).tolist() == [8, 0]
    for index in (7, -8):
        with pytest.raises(IndexError):
            pick(torch.arange(7), torch.tensor([index, 0, 0]))
    assert len(compilations) == 1


def test_an_integer_and_a_mutated_argument(compilations, caplog):
    def step(cache, at, new):
        cache[at] = new
        return cache[: at + 1].sum(0)

    faster, ours, theirs = compiled(step), torch.zeros(600, 3), torch.zeros(600, 3)
    for at in range(4, 40):
        new = torch.randn(3)
        assert_same(faster(ours, at, new), step(theirs, at, new))
    assert torch.equal(ours, theirs)
    assert (len(compilations), caplog.messages) == (1, [])


@pytest.mark.parametrize("freeze", [False, True])
def test_a_transformer(freeze, compilations, caplog):
    layer = nn.TransformerEncoderLayer(64, 2, 96, dropout=0, batch_first=True).train()
    faster = compiled(layer, freeze=freeze)
    with torch.no_grad():
        for sizes in SIZES:
            x = torch.randn(*sizes, 64)
            assert_same(faster(x), layer(x))
    assert (len(compilations), caplog.messages) == (1, [])


def test_training(compilations, caplog):
    model = nn.Sequential(
        nn.Embedding(50, 32), nn.TransformerEncoderLayer(32, 2, 48, 0, batch_first=True)
    )

    def loss(tokens):
        return F.cross_entropy(model(tokens)[:, :-1].flatten(0, 1), tokens[:, 1:].flatten() % 32)

    faster = compiled(loss)
    for sizes in SIZES:
        tokens = torch.randint(50, sizes)
        assert_same(*(torch.autograd.grad(f(tokens), model.parameters()) for f in (faster, loss)))
    assert (len(compilations), caplog.messages) == (2, [])


def test_inputs_that_share_memory_only_on_the_first_call():
    loss = compiled(lambda a, b, w: (a * w).sum() + (b * w * 2).sum())
    w, a, b = torch.ones(6, requires_grad=True), torch.arange(6.0), torch.full((6,), 10.0)
    loss(a, a.detach(), w)
    assert_same(torch.autograd.grad(loss(a, b, w), w)[0], a + 2 * b)


def test_an_integer_in_a_list_that_is_no_shape():
    x = torch.arange(8.0)
    torch._dynamo.mark_static(x)
    roll = compiled(lambda x, shift: torch.roll(x, shift, 0))
    for shift in (3, 4, 5):
        assert_same(roll(x, shift), x.roll(shift))


def test_traces_differ_in_what_an_integer_is_known_to_equal(monkeypatch, tmp_path):
    monkeypatch.setenv("HLOOM_CACHE", "1")
    monkeypatch.setenv("HLOOM_CACHE_DIR", str(tmp_path / "cache"))
    scale = compiled(lambda x, n: x * n if n == len(x) + 1 or n == len(x) + 2 else x)
    assert [scale(torch.ones(7), n)[0].item() for n in (8, 9)] == [8, 9]


def test_bounds_that_would_take_too_much_memory_are_tightened(compilations):
    x = torch.ones(17, 513, 1)
    assert_same(
        compiled(lambda x: (x @ x.mT).cumsum(1).cumsum(2).amax())(x), torch.tensor(513.0**2)
    )
    assert len(compilations) == 2


@pytest.mark.parametrize(
    "update", [torch.Tensor.__setitem__, lambda t, i, v: t.index_copy_(0, i, v)]
)
def test_an_argument_whose_size_varies_is_updated_in_place(update, compilations, caplog):
    faster = compiled(lambda *x: (update(*x), None)[1])
    for rows in (50, 60, 17):
        ours, theirs, at, new = *torch.zeros(2, rows, 9), torch.tensor([1, 6]), torch.randn(2, 9)
        ours = ours.clone()
        faster(ours, at, new)
        update(theirs, at, new)
        assert torch.equal(ours, theirs)
    assert "tf.aliasing_output" in compilations[0]
    assert (len(compilations), caplog.messages) == (1, [])
    with pytest.raises(IndexError):
        faster(ours, at + 11, new)
    assert torch.equal(ours, theirs)


def test_dropout_draws_what_it_does_for_static_sizes(compilations, caplog):
    static = torch.compile(lambda x: F.dropout(x, 0.25), backend="hloom", dynamic=False)
    dynamic = compiled(lambda x: F.dropout(x, 0.25))
    for sizes in SIZES[2:]:
        got, wanted = ((torch.manual_seed(0), f(torch.ones(sizes)))[1] for f in (dynamic, static))
        assert torch.equal(got, wanted)
        assert 0.15 < (got == 0).float().mean() < 0.35
    assert (len(compilations), caplog.messages) == (4, [])


def test_a_growing_cache_whose_tensors_have_a_symbol_each(compilations, caplog):
    def step(q, cache):
        cache = [[torch.cat([x, q], 2) for x in pair] for pair in cache]
        return sum(F.scaled_dot_product_attention(q, *pair) for pair in cache), cache

    faster, q = torch.compile(step, backend="hloom", fullgraph=True), torch.randn(1, 2, 1, 8)
    for lengths, total in (((5, 5), 2), ((9, 20), 3)):
        cache = [[torch.randn(1, 2, n, 8) for _ in range(2)] for n in lengths]
        for _ in range(5):
            wanted = step(q, cache)
            assert_same(faster(q, cache), wanted)
            cache = wanted[1]
        assert (len(compilations), caplog.messages) == (total, [])


def test_a_number_from_a_size_is_promoted_as_a_number(compilations, caplog):
    def f(x):
        n, top = x.shape[0], x.max()
        steps = torch.arange(n)
        return (
            (steps < 0.55 * n, steps * (1 / n), top > 1 / n, top == 1 / n, top * (1 / n)),
            (top.bfloat16() == 1 / n, top.half() >= 1 / n, steps.sum().int() + n),
        )

    faster = compiled(f)
    for n in (20, 3, 7, 100):
        x = torch.full((n,), 1 / n)
        torch.testing.assert_close(faster(x), f(x), rtol=0, atol=0)
    assert (len(compilations), caplog.messages) == (1, [])


@pytest.mark.parametrize(
    ("function", "bad"),
    [
        (lambda x, n: x.half().clamp(max=n), 70000),
        (lambda x, n: x.masked_fill(x > 3, n), 300),
        (lambda x, n: x.index_fill(0, x[:1].long(), n), -300),
        (lambda x, n: x.scatter(0, x[:1].long(), n), 300),
        (lambda x, n: torch.full_like(x, n), 300),
        (lambda x, n: torch.full(x.shape, n, dtype=torch.half), 70000),
        (lambda x, n: torch.where(x > 3, x, n), 300),
        (lambda x, n: F.pad(x, (1, 1), value=n), 300),
        (lambda x, n: x.long() ** n, -2),
    ],
)
def test_a_symbolic_integer_is_checked_as_in_eager(function, bad):
    faster, x = compiled(function), torch.arange(9, dtype=torch.int8)
    assert_same(faster(x, 5), function(x, 5))
    for run in (function, faster):
        with pytest.raises(RuntimeError, match=r"overflow|negative"):
            run(x, bad)


@pytest.mark.parametrize(
    "function",
    [
        lambda x, n: x.byte().clamp(max=n),
        lambda x, n: x.byte().clamp(min=-n // 100),
        lambda x, n: F.hardtanh(x, -n, n),
    ],
)
def test_a_bound_beyond_the_dtype_does_what_it_does_in_eager(function):
    """That depends on the version of PyTorch."""
    faster, x = compiled(function), torch.arange(-120, 120, 15, dtype=torch.int8)
    for n in (5, 300):
        try:
            expected = function(x, n)
        except RuntimeError:
            with pytest.raises(RuntimeError, match="overflow"):
                faster(x, n)
        else:
            assert_same(faster(x, n), expected)


def test_labels_that_an_op_rejects_log_no_error(caplog, monkeypatch):
    log = logging.getLogger("torch._subclasses.fake_tensor")
    monkeypatch.setattr(log, "handlers", [caplog.handler])
    x, at = torch.randn(5, 6), torch.randint(6, (3, 4))
    assert_same(compiled(lambda x, at: x.gather(1, at))(x, at), x.gather(1, at))
    assert not any(record.exc_info for record in caplog.records)


def test_symbolic_floats_are_computed_as_python_does(compilations):
    def f(x, scale, n):
        steps = torch.arange(x.shape[0])
        return (
            (steps < scale * 100, x[0] > scale, x.bfloat16()[0] + scale),
            (torch.add(x, scale, alpha=2), torch.sub(x, 1 / x.shape[0], alpha=4)),
            (x.double() * (1 / n), x.double() * (scale * n), x * scale),
        )

    faster = compiled(f)
    for scale, n in ((0.3, 2**24 + 1), (0.55, 2**30 + 3), (0.1, 77)):
        x = torch.full((70,), scale)
        torch.testing.assert_close(faster(x, scale, n), f(x, scale, n), rtol=0, atol=0)
    assert len(compilations) == 1


def test_the_gradient_with_symbolic_floats():
    def f(x, scale):
        return (torch.add(x, scale, alpha=3).sin() * (x > 1 / x.shape[0]) / (scale * len(x))).sum()

    faster = compiled(f)
    for size, scale in ((5, 0.3), (9, 0.7)):
        x = torch.randn(size, requires_grad=True)
        assert_same(*(torch.autograd.grad(g(x, scale), x) for g in (faster, f)))


@pytest.mark.parametrize(
    "function",
    [
        lambda x: torch.arange(0.5, len(x), 1.5, dtype=torch.int64),
        lambda x: torch.arange(-2.5, len(x), 2.5, dtype=torch.int32),
        lambda x: x[:2] * (1 / len(x) ** 4) * 1e19,
        lambda x: (x - torch.inf) ** (4.5 / len(x)),
    ],
)
def test_numbers_that_come_from_a_size_mean_what_they_do_in_eager(function):
    faster = compiled(function)
    for x in map(torch.ones, (6, 9, 70_000)):
        torch.testing.assert_close(faster(x), function(x), equal_nan=True)
