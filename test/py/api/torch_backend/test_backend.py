"""What `torch.compile` promises whatever the ops: shapes, layouts, aliases, state and errors."""

import copy
import runpy
from pathlib import Path

import pytest

import hloom.runtime

torch = pytest.importorskip("torch")
nn, assert_close = torch.nn, torch.testing.assert_close
pytestmark = pytest.mark.slow


def compiled(function, **settings):
    return torch.compile(function, backend="hloom", fullgraph=True, **settings)


def spy(images, load=hloom.runtime.Program.__init__):
    def record(self, image, *args, **kwargs):
        images.append(image)
        load(self, image, *args, **kwargs)

    return record


def test_the_example_learns(capsys):
    runpy.run_path(str(Path(__file__).parents[4] / "examples/torch_compile.py"))
    assert float(capsys.readouterr().out.split()[-1]) > 0.95


def test_training_follows_eager_with_its_buffers():
    model = nn.Sequential(
        nn.Linear(5, 9, bias=False), nn.BatchNorm1d(9), nn.ReLU(), nn.Linear(9, 3)
    )
    twin, batches = copy.deepcopy(model), [torch.randn(n, 5) for n in (8, 8, 7, 13)]
    for owner, run in ((model, compiled(model)), (twin, twin)):
        optimizer = torch.optim.SGD(owner.parameters(), lr=0.1)
        for x in batches:
            optimizer.zero_grad()
            run(x).square().mean().backward()
            optimizer.step()
    assert_close(model.state_dict(), twin.state_dict())


@pytest.mark.parametrize("mode", ["no_grad", "enable_grad", "inference_mode"])
def test_weights_are_read_where_they_lie(mode, monkeypatch):
    monkeypatch.delattr("hloom.torch_backend.tensors.row_major_copy")
    model = nn.Conv2d(3, 4, 3).to(memory_format=torch.channels_last)
    run, x = compiled(model), torch.randn(2, 3, 5, 5)
    for _ in range(2):
        model.weight.data.mul_(2)
        with getattr(torch, mode)():
            assert_close(run(x), model(x), check_stride=True)


def test_each_shape_compiles_once(tmp_path):
    def f(x):
        return x.flatten()[1:] * x.shape[0], x.shape[1] + 1

    run = compiled(f, options={"dump": tmp_path, "threads": 1})
    for shape in [(2, 3), (4, 3), (5, 7), (4, 3), (1, 3), (0, 3)]:
        x = torch.randn(shape)
        assert_close(run(x), f(x))
    assert len(list(tmp_path.glob("*.mlir"))) == 5


def test_numbers_as_arguments():
    def f(x, scale, count):
        return x * scale + count

    run, x = compiled(f), torch.randn(3)
    for scale, count in [(0.5, 1), (1.5, 2), (-2.25, 7), (0.5, 3)]:
        assert_close(run(x, scale, count), f(x, scale, count))


def test_arguments_of_any_layout():
    run, x = compiled(lambda x: x.sin() + x.sum(0)), torch.randn(4, 5, 6)
    for view in [x.permute(2, 0, 1), x[1:, ::2], x[2:], x[:1].expand(3, 5, 6), x[0, 0, 0]]:
        assert_close(run(view), view.sin() + view.sum(0), check_stride=True)


@pytest.mark.parametrize("grad", [False, True])
@pytest.mark.parametrize("dynamic", [False, True])
def test_views_among_outputs_share_memory(grad, dynamic):
    def f(x):
        y = x.exp()
        return x.t()[1:], y, y[1:, ::2], (x + 1).t()

    x = torch.randn(6, 5, requires_grad=grad)[2:]
    results = compiled(f, dynamic=dynamic)(x)
    assert_close(results, f(x), check_stride=True)
    assert results[0].data_ptr() == x[0, 1].data_ptr()
    assert results[2].data_ptr() == results[1][1].data_ptr()


def test_in_place_ops_reach_the_caller():
    def f(x, y):
        x[1:, 0].mul_(2)
        y.add_(x.sum())
        return x + 1

    given = torch.randn(4, 3), torch.randn(6)
    twins = copy.deepcopy(given)
    assert_close(compiled(f)(given[0], given[1][::2]), f(twins[0], twins[1][::2]))
    assert_close(given, twins)


@pytest.mark.parametrize("dynamic", [False, True])
@pytest.mark.parametrize("kind", ["buffer", "parameter", "activation"])
def test_gradients_use_the_value_that_an_argument_had_before_its_update(kind, dynamic):
    def f(weight, state):
        y = weight * (state.t() + 1)
        with torch.set_grad_enabled(kind != "parameter"):
            state.mul_(10)
        return y

    weight = torch.ones(3, 2, requires_grad=True)
    start = torch.arange(6.0).view(2, 3).requires_grad_(kind != "buffer")
    state = nn.Parameter(start.detach().clone()) if kind == "parameter" else start.clone()
    compiled(f, dynamic=dynamic)(weight, state).sum().backward()
    assert_close((weight.grad, state), (start.t() + 1, start * 10))


def test_a_clone_keeps_its_value_for_the_gradient():
    weight, state = torch.ones(3, requires_grad=True), torch.arange(3.0)
    y = compiled(lambda: weight * state.clone())()
    state.zero_()
    y.sum().backward()
    assert weight.grad.tolist() == [0, 1, 2]


def test_a_graph_is_retained_after_one_that_was_not():
    run, x = compiled(lambda x: (x @ x).sin().sum()), torch.randn(3, 3, requires_grad=True)
    (once,) = torch.autograd.grad(run(x), x)
    y = run(x)
    y.backward(retain_graph=True)
    y.backward()
    assert_close(x.grad, 2 * once)


@pytest.mark.parametrize("dynamic", [False, True])
@pytest.mark.parametrize(
    "update",
    [
        lambda x: x.zero_(),
        lambda x: x.data.zero_(),
        lambda x: compiled(lambda: x.zero_())(),
        lambda x: nn.functional.batch_norm(torch.ones(2, 3), x, torch.ones(3), training=True),
    ],
    ids=["eager", "data", "compiled", "batch_norm"],
)
def test_an_argument_that_eager_does_not_save_may_change_before_backward(update, dynamic):
    weight, state = torch.ones(3, requires_grad=True), torch.arange(3.0)
    y = compiled(lambda: weight * (state[None] * 2), dynamic=dynamic)()
    update(state)
    y.sum().backward()
    assert weight.grad.tolist() == [0, 2, 4]


def test_an_output_that_eager_does_not_save_may_change_before_backward():
    def f(weight):
        y = torch.eye(2) @ weight
        return y, (y * 2).square()

    weight = torch.ones(2, 2, requires_grad=True)
    y, z = compiled(f)(weight)
    y.data.zero_()
    z.sum().backward()
    assert weight.grad.tolist() == [[8, 8], [8, 8]]


@pytest.mark.parametrize("dynamic", [False, True])
def test_what_a_custom_function_saves_is_computed_in_the_forward_pass(dynamic):
    class Gated(torch.autograd.Function):
        @staticmethod
        def forward(ctx, x):
            ctx.save_for_backward(x.abs() < 1, x.sort()[0])
            return x.sign()

        @staticmethod
        def backward(ctx, grad):
            is_small, ordered = ctx.saved_tensors
            return grad * is_small + ordered

    weight = torch.tensor([2.0, 0.5], requires_grad=True)
    y = compiled(lambda: Gated.apply(weight), dynamic=dynamic)()
    weight.data.zero_()
    y.sum().backward()
    assert weight.grad.tolist() == [0.5, 3]


def test_a_buffer_that_both_graphs_update():
    class Counted(torch.autograd.Function):
        @staticmethod
        def forward(ctx, x, count):
            ctx.count = count.add_(1)
            return x * 2

        @staticmethod
        def backward(ctx, grad):
            ctx.count.add_(10)
            return grad * 2, None

    count = torch.zeros(2)
    run = compiled(lambda x: Counted.apply(x, count))
    run(torch.ones(3, requires_grad=True)).sum().backward()
    assert count.tolist() == [11, 11]


class Tagged(torch.Tensor):
    pass


@pytest.mark.parametrize(
    ("starts", "kind"),
    [((5, 2, 1, 6, 0), torch.Tensor), ((2, 5, 1), torch.Tensor), ((5, 2), Tagged)],
)
def test_arguments_that_overlap_on_any_call(starts, kind):
    def f(first, second):
        first.add_(10)
        return first * second

    run = compiled(f)
    for start in starts:
        x, twin = (torch.arange(12.0).as_subclass(kind) for _ in range(2))
        end = start + 5
        assert_close((run(x[:5], x[start:end]), x), (f(twin[:5], twin[start:end]), twin))


def test_an_argument_that_overlaps_a_tensor_of_static_address():
    state = torch.zeros(6)
    torch._dynamo.mark_static_address(state, guard=True)
    run = compiled(lambda x: state.add_(1)[:3] * x)
    assert run(torch.full((3,), 5.0)).tolist() == [5] * 3
    assert run(state[3:]).tolist() == [4] * 3


def test_a_tensor_subclass_is_not_taken_for_arguments_that_overlap(monkeypatch):
    from torch.testing._internal.two_tensor import TwoTensor

    def f(pair, first, second):
        return pair * 2, first.add_(1) * second

    run, pair = compiled(f), TwoTensor(torch.ones(2), torch.ones(2))
    with monkeypatch.context() as patch:
        patch.delattr("hloom.torch_backend.overlap.OverlapGuard._variant")
        assert run(pair, torch.ones(3), torch.ones(3))[1].tolist() == [2] * 3
    monkeypatch.delenv("HLOOM_FALLBACK")
    x = torch.ones(4)
    assert run(pair, x[:3], x[1:])[1].tolist() == [4, 4, 2]


def test_a_small_update_is_made_in_place(monkeypatch):
    def f(table, at, rows):
        table[at] = rows
        table[2:4, 1] += 1

    monkeypatch.setattr(hloom.runtime.Program, "__init__", spy(images := []))
    given = torch.zeros(100_000, 8), torch.tensor([7, 90_000]), torch.randn(2, 8)
    twins = copy.deepcopy(given)
    compiled(f)(*given)
    f(*twins)
    assert_close(given, twins)
    (image,) = images
    assert image.aliases == ((0, 0),) and image.scratch_bytes < 100_000


def test_the_threads_of_pytorch_are_followed(monkeypatch):
    monkeypatch.setattr(hloom.runtime.Program, "__init__", spy(images := []))
    monkeypatch.setenv("HLOOM_NUM_THREADS", "3")
    before, runs = torch.get_num_threads(), [compiled(lambda x: x + 1)] * 2
    try:
        for count, run in enumerate([*runs, compiled(lambda x: -x, options={"threads": 1})], 1):
            torch.set_num_threads(count)
            run(torch.ones(2))
    finally:
        torch.set_num_threads(before)
    assert [image.threads for image in images] == [1, 2, 1]


def test_as_strided_sees_the_offset_of_its_argument():
    run, x = compiled(lambda x: x.as_strided((2, 2), (1, 1), 4) * 2), torch.arange(12.0)
    for view in (x[2:8], x[3:9]):
        assert_close(run(view), view.as_strided((2, 2), (1, 1), 4) * 2)


def test_graphs_that_compute_nothing():
    x = torch.randn(2, 3)
    assert compiled(lambda x: x.contiguous())(x) is x
    assert_close(compiled(lambda x: x.view(6))(x), x.view(6))
    assert_close(compiled(lambda: torch.tensor([1.0, 2.0]) * 2)(), torch.tensor([2.0, 4.0]))


@pytest.mark.parametrize(
    "name", ["bool", "uint8", "int64", "float16", "bfloat16", "float64", "complex64"]
)
def test_dtypes(name):
    def f(x):
        return x * x + x, x.t() * 0.3, x != 0, x.sum(1)

    x = (torch.rand(3, 5) * 4).floor().to(getattr(torch, name))
    assert_close(compiled(f)(x), f(x))


def test_autocast():
    model, x = nn.Sequential(nn.Linear(8, 8), nn.LayerNorm(8)), torch.randn(3, 8)
    with torch.autocast("cpu"):
        assert_close(compiled(model)(x), model(x), atol=0.03, rtol=0.03)


@pytest.mark.parametrize("checkpointed", [False, True])
def test_dropout_is_fresh_seeded_and_the_same_backward(checkpointed):
    def drop(x):
        return nn.functional.dropout(x, 0.25)

    def checkpoint(x):
        return torch.utils.checkpoint.checkpoint(drop, x, use_reentrant=False)

    run, x = compiled(checkpoint if checkpointed else drop), torch.ones(20000, requires_grad=True)
    torch.manual_seed(1)
    first, second = run(x), run(x)
    torch.manual_seed(1)
    assert torch.equal(run(x), first) and not torch.equal(first, second)
    assert (first == 0).float().mean().item() == pytest.approx(0.25, abs=0.02)
    assert_close(torch.autograd.grad(first.sum(), x)[0], first)


def test_random_ops_have_eager_moments_and_are_independent():
    def f(x):
        weights = torch.tensor([1.0, 0.0, 3.0])
        return [
            torch.rand_like(x),
            torch.rand_like(x),
            torch.rand(x.shape, dtype=torch.bfloat16),
            torch.randn(x.shape),
            torch.normal(x, 2.0),
            torch.bernoulli(x),
            torch.randint(-2, 3, x.shape),
            torch.randperm(len(x)) / len(x),
            x.clone().uniform_(-1, 2),
            x.clone().normal_(1, 0.5),
            x.clone().exponential_(2),
            torch.multinomial(weights, len(x), replacement=True),
            torch.multinomial(weights.expand(len(x), 3), 1)[:, 0],
        ]

    x = torch.full((40000,), 0.3)
    drawn, expected = (torch.stack([y.float() for y in run(x)]) for run in (compiled(f), f))
    assert_close(torch.std_mean(drawn, 1), torch.std_mean(expected, 1), atol=0.04, rtol=0)
    assert_close(drawn.corrcoef(), torch.eye(len(drawn)), atol=0.03, rtol=0)
    assert drawn[:3].max() < 1


def test_a_wrong_option_is_named():
    with pytest.raises(Exception, match="unknown option 'thread'; did you mean 'threads'"):
        compiled(torch.sin, options={"thread": 1})(torch.ones(1))
    with pytest.raises(hloom.Error, match="threads must be from 1"):
        compiled(torch.cos, options={"threads": 0})(torch.ones(1))


@pytest.mark.parametrize("dtype", ["bfloat16", "float16"])
def test_scattered_sums_of_narrow_floats_round_once(dtype):
    def sums(x, rows):
        index = rows[:, None].expand_as(x)
        zeros = torch.zeros_like(x[:2])
        mean = zeros.scatter_reduce(0, index, x, "mean", include_self=False)
        return zeros.scatter_add(0, index, x), zeros.index_add(0, rows, x), mean

    x, rows = torch.full((4096, 3), 3.0), torch.zeros(4096, dtype=torch.int64)
    narrow = x.to(getattr(torch, dtype))
    results = torch.compile(sums, backend="hloom")(narrow, rows)
    for result, wanted in zip(results, sums(x, rows), strict=True):
        assert torch.equal(result, wanted.to(narrow.dtype))
