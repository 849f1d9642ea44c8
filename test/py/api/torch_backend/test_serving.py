"""Frozen weights, the disk cache and fused attention."""

import gc
from functools import partial

import pytest

import hloom

torch = pytest.importorskip("torch")
nn, assert_close = torch.nn, torch.testing.assert_close
pytestmark = pytest.mark.slow


def frozen(model):
    return torch.compile(model, backend="hloom", fullgraph=True, options={"freeze": True})


def derived_bytes():
    from hloom.torch_backend.frozen import _derivations

    gc.collect()
    return sum(value.nbytes for value in _derivations._values.values())


@torch.no_grad()
def test_frozen_weights_are_packed_once_for_all_shapes():
    model, before = nn.Linear(100, 384), derived_bytes()
    run = frozen(model)
    for rows in (20, 33, 7, 1):
        x = torch.randn(rows, 100)
        assert_close(run(x), model(x))
    assert derived_bytes() - before == model.weight.nbytes


@torch.no_grad()
def test_frozen_values_belong_to_their_own_weights():
    run, x = frozen(lambda model, x: model(x)), torch.randn(1, 8, 6, 6)
    for _ in range(3):
        model = nn.Sequential(nn.Conv2d(8, 64, 3), nn.BatchNorm2d(64)).eval()
        assert_close(run(model, x), model(x))
        model[1].running_var.mul_(4)
        model[0].load_state_dict(nn.Conv2d(8, 64, 3).state_dict())
        assert_close(run(model, x), model(x))
    before = derived_bytes()
    del model
    assert derived_bytes() < before


@pytest.mark.parametrize("dynamic", [False, True])
@torch.no_grad()
def test_frozen_zero_points_are_subtracted_only_while_one_is_not_zero(dynamic, tmp_path, cache):
    def product(model, x):
        return x @ (model.codes.float() - model.points.view(-1, 1).float()).t()

    def made(points):
        model = nn.Module()
        model.codes = nn.Buffer(torch.randint(-9, 9, (3, 40), dtype=torch.int8))
        model.points = nn.Buffer(torch.tensor(points, dtype=torch.int8))
        return model

    options, x = {"freeze": True, "dump": tmp_path / "dump"}, torch.randn(5, 40)
    run = torch.compile(product, backend="hloom", dynamic=dynamic, options=options)
    first, second = made([0, 0, 0]), made([0, 4, 0])
    assert_close(run(first, x), product(first, x))
    (dumped,) = options["dump"].iterdir()
    assert "tensor<3xi8>" not in next(x for x in dumped.read_text().splitlines() if "@main" in x)
    for model in (second, first):
        assert_close(run(model, x), product(model, x))
    first.points[2] = -3
    assert_close(run(first, x), product(first, x))


@pytest.mark.parametrize("dynamic", [False, True])
@torch.no_grad()
def test_frozen_zero_points_that_are_not_zero_or_have_other_uses(dynamic):
    def f(model, x):
        points = model.points.view(-1, 1)
        product = x @ (model.codes.float() - points.float()).t()
        return product, points - model.codes, model.codes[:, 0] * (model.points + 2), points

    run = torch.compile(f, backend="hloom", dynamic=dynamic, options={"freeze": True})
    for points in ([0, 0, -1], [0, 0, 0], [3, -3, 0]):
        model, x = nn.Module(), torch.randn(5, 40)
        model.codes = nn.Buffer(torch.randint(-9, 9, (3, 40), dtype=torch.int8))
        model.points = nn.Buffer(torch.tensor(points, dtype=torch.int8))
        results = run(model, x)
        assert_close(results, f(model, x), atol=1e-4, rtol=1e-5)
        assert results[-1].data_ptr() == model.points.data_ptr()


@torch.no_grad()
def test_frozen_weights_follow_new_memory_at_an_old_address():
    model, x = nn.Linear(100, 384), torch.randn(20, 100)
    run, memory = frozen(model), model.weight.detach().numpy().copy()
    for _ in range(2):
        memory *= 2
        model.weight.data = torch.from_numpy(memory)
        assert_close(run(x), model(x))


def test_a_buffer_that_the_graph_changes_is_not_frozen():
    model = nn.Module()
    model.count = nn.Buffer(torch.zeros(100))
    run = frozen(lambda x: x + model.count.add_(1).square())
    assert [run(torch.zeros(100))[0] for _ in range(3)] == [1, 4, 9]


def test_the_disk_cache_spares_tracing_and_compiling(cache, monkeypatch):
    def run(number, x):
        torch.compiler.reset()
        return torch.compile(lambda x: x.t() * torch.tensor(number), backend="hloom")(x)

    x = torch.randn(2, 2)
    for number, given in [([1.0, 2], x), ([1.0, 3], x), ([1.0, 2], x.t())]:
        assert_close(run(number, given), given.t() * torch.tensor(number))
    monkeypatch.delattr("hloom.torch_backend.exporting.Tracer")
    monkeypatch.delattr("hloom.compiler.driver.compiled")
    assert_close(run([1.0, 3], x), x.t() * torch.tensor([1.0, 3]))


@pytest.mark.parametrize("setting", ["mkldnn", "threads"])
def test_the_disk_cache_follows_what_chooses_strides(cache, monkeypatch, request, setting):
    def f(x, weight):
        return torch.conv3d(x, weight)

    def strides():
        torch.compiler.reset()
        torch._subclasses.FakeTensorMode.cache_clear()
        return torch.compile(f, backend="hloom")(x, weight).stride()

    x = torch.randn(2, 4, 5, 5, 5).to(memory_format=torch.channels_last_3d)
    weight = torch.randn(4, 4, 1, 1, 1)
    request.addfinalizer(partial(torch.set_num_threads, torch.get_num_threads()))
    torch.set_num_threads(2)
    assert strides() == f(x, weight).stride()
    if setting == "mkldnn":
        monkeypatch.setattr(torch.backends.mkldnn, "enabled", False)
    else:
        torch.set_num_threads(1)
    assert strides() == f(x, weight).stride()


@pytest.mark.parametrize("dtype", ["float32", "bfloat16"])
def test_attention_is_fused(dtype, tmp_path):
    from hloom.compiler import driver
    from hloom.compiler.options import Settings
    from hloom.source import Source

    def f(q, k, v, mask):
        attend = nn.functional.scaled_dot_product_attention
        return attend(q, k, v, is_causal=True, enable_gqa=True), attend(q[:, :2], k, v, mask)

    q, k, v = (torch.randn(2, n, 40, 16).to(getattr(torch, dtype)) for n in (4, 2, 2))
    given = q.requires_grad_(), k, v, torch.ones(40, 40).tril(-1).bool()
    run = torch.compile(f, backend="hloom", options={"dump": tmp_path})
    assert_close(run(*given), f(*given), atol=0.02 if dtype == "bfloat16" else 1e-5, rtol=0.02)
    (path,), options = tmp_path.iterdir(), Settings().options()
    with driver.opened(Source.of(path), "main") as (module, _):
        for name in ("hloom-normalize", "hloom-simplify", "hloom-match-attention"):
            Settings().pipeline().passes[name].run(module, options)
        assert str(module).count("stablehlo.composite") == 2


def test_the_gradient_of_attention_takes_memory_in_step_with_the_length(tmp_path):
    def attend(x):
        return nn.functional.scaled_dot_product_attention(x, x * 2, x + 1, is_causal=True)

    x = torch.randn(1, 1, 2048, 8, requires_grad=True)
    torch.compile(attend, backend="hloom", options={"dump": tmp_path})(x).sum().backward()
    images = [hloom.compile(path)._program.image for path in tmp_path.iterdir()]
    assert len(images) == 2
    assert max(image.scratch_bytes for image in images) < 2048 * 2048
