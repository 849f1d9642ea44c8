"""What hloom cannot compile runs in eager, between compiled parts."""

import copy

import pytest

import hloom

torch = pytest.importorskip("torch")
assert_close = torch.testing.assert_close
pytestmark = pytest.mark.slow


@torch.library.custom_op("hloom_test::cube", mutates_args=())
def cube(x: torch.Tensor) -> torch.Tensor:
    return x**3


@torch.library.custom_op("hloom_test::slope", mutates_args=())
def slope(x: torch.Tensor) -> torch.Tensor:
    return 3 * x**2


@torch.library.custom_op("hloom_test::double_", mutates_args=["x"])
def double_(x: torch.Tensor) -> None:
    x *= 2


cube.register_fake(torch.empty_like)
slope.register_fake(torch.empty_like)
cube.register_autograd(
    lambda ctx, grad: grad * slope(*ctx.saved_tensors),
    setup_context=lambda ctx, inputs, output: ctx.save_for_backward(*inputs),
)


def compiled(function):
    return torch.compile(function, backend="hloom", fullgraph=True)


@pytest.fixture
def warnings(monkeypatch, caplog):
    monkeypatch.delenv("HLOOM_FALLBACK")
    return lambda: [record.message for record in caplog.records if record.name == "hloom"]


def test_custom_ops_forward_and_backward(warnings, tmp_path):
    def f(x):
        return cube(x.sin().t()).cos() + x.t()

    run = torch.compile(f, backend="hloom", dynamic=True, options={"dump": tmp_path})
    for shape in [(2, 3), (4, 5)]:
        x = torch.randn(shape, requires_grad=True)
        assert_close(*((y, torch.autograd.grad(y.sum(), x)) for y in (run(x), f(x))))
    forward, backward = warnings()
    assert "test_fallback.py:" in forward and "hloom_test.cube" in forward
    assert "hloom_test.slope" in backward
    compiled_parts = "".join(path.read_text() for path in tmp_path.iterdir())
    assert "stablehlo.sine" in compiled_parts and "stablehlo.cosine" in compiled_parts


def test_mutation_and_sizes_that_depend_on_data(warnings):
    def f(x, y):
        x += 1
        double_(x)
        y[0] = x[x > 2].sum()
        return x.nonzero() * 2, torch.linalg.eig(x.diag()).eigenvalues.abs()

    run = compiled(f)
    for numbers in ([-1.0, 0.5, 2.0], [3.0, 4.0, 5.0]):
        given = torch.tensor(numbers), torch.zeros(2)
        twins = copy.deepcopy(given)
        assert_close((run(*given), given), (f(*twins), twins))
    assert any("aten.linalg_eig" in warning for warning in warnings())


def test_a_refusal_of_the_compiler_is_traced_to_its_op(warnings, monkeypatch):
    from hloom.torch_backend.compiler import Compiler

    def refuse_tanh(self, text, *args, real=Compiler.compile):
        if "stablehlo.tanh" in text:
            raise hloom.UnsupportedError("no tanh today")
        return real(self, text, *args)

    monkeypatch.setattr(Compiler, "compile", refuse_tanh)
    x = torch.randn(3)
    assert_close(compiled(lambda x: (x + 1).tanh() * 2)(x), (x + 1).tanh() * 2)
    (warning,) = warnings()
    assert "aten.tanh" in warning and "no tanh today" in warning


def test_without_the_fallback_an_op_is_named_with_its_line():
    with pytest.raises(hloom.UnsupportedError, match=r"test_fallback.py:\d+: aten.linalg_eig"):
        compiled(lambda x: torch.linalg.eig(x + 1))(torch.eye(2))
    with pytest.raises(hloom.UnsupportedError, match=r"aten\.nonzero.*depends on a tensor's data"):
        compiled(lambda x: x.nonzero())(torch.eye(2))
