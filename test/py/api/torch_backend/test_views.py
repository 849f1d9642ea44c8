"""An output that is a view has eager's values and layout, and shares memory as in eager."""

import contextlib

import pytest

torch = pytest.importorskip("torch")
pytestmark = pytest.mark.slow


def views(z):
    half = z[z.shape[0] // 2 :]
    pairs = torch.view_as_real(half.resolve_conj())
    return {
        "plain": half,
        "real": half.real,
        "imag": half.imag,
        "conj": half.conj(),
        "negated": half.conj().imag,
        "complex": torch.view_as_complex(pairs.flatten()[2:].view(-1, 2)),
        "bits": pairs.view(torch.int32)[:, 1],
        "bytes": pairs.view(torch.uint8)[1:],
        "wider": pairs.view(torch.int64),
    }


def of_argument(z):
    return views(z) | {"base": z, "other": z * 2}


def of_result(z):
    y = z * 2
    return views(y) | {"base": y}


def of_hidden_result(z):
    return views(z * 2)


def of_updated_argument(z):
    z.mul_(2)
    return views(z)


def layout(x, base):
    shares = x.untyped_storage().data_ptr() == base.untyped_storage().data_ptr()
    return type(x), x.stride(), x.is_conj(), x.is_neg(), x.requires_grad, shares


def compare(function, dynamic, prepare, context=contextlib.nullcontext):
    faster = torch.compile(function, backend="hloom", dynamic=dynamic, fullgraph=True)
    for size in (6, 10):
        start, found = torch.randn(size, dtype=torch.complex64), []
        for run in (faster, function):
            with context():
                outputs = run(z := prepare(start.clone()))
            base = outputs.get("base", outputs["plain"])
            layouts = {name: layout(x, base) for name, x in outputs.items()}
            if z.requires_grad:
                loss = sum(x.sin().abs().sum() for x in outputs.values() if x.requires_grad)
                outputs["gradient"] = torch.autograd.grad(loss, z)[0]
            found.append((outputs, layouts))
        torch.testing.assert_close(found[0][0], found[1][0])
        assert found[0][1] == found[1][1]


@pytest.mark.parametrize("dynamic", [False, True])
@pytest.mark.parametrize("function", [of_argument, of_result, of_hidden_result])
def test_with_gradients(function, dynamic):
    compare(function, dynamic, lambda z: z[1:].requires_grad_())


@pytest.mark.parametrize("dynamic", [False, True])
@pytest.mark.parametrize("function", [of_argument, of_result, of_updated_argument])
def test_in_inference(function, dynamic):
    compare(function, dynamic, lambda z: z[1:], torch.inference_mode)


@pytest.mark.parametrize("dynamic", [False, True])
def test_of_a_conjugated_argument(dynamic):
    def f(z):
        half = z[z.shape[0] // 2 :]
        return {"plain": half, "imag": half.imag, "conj": half.conj(), "other": z * 2}

    compare(f, dynamic, torch.conj)


@pytest.mark.parametrize("dynamic", [False, True])
def test_a_conjugated_gradient(dynamic):
    x, seed = torch.randn(5, 2, requires_grad=True), torch.randn(5, dtype=torch.complex64).conj()

    def f(x):
        return torch.view_as_complex(x.clone())

    faster = torch.compile(f, backend="hloom", dynamic=dynamic)
    torch.testing.assert_close(*(torch.autograd.grad(g(x), x, seed) for g in (faster, f)))


def test_a_view_that_is_changed_after_the_call():
    x = torch.randn(4, requires_grad=True)
    part = torch.compile(lambda x: torch.fft.fft(x).real, backend="hloom")(x)
    part.mul_(2).sum().backward()
    assert x.grad.tolist() == pytest.approx([8, 0, 0, 0], abs=1e-6)


@pytest.mark.parametrize("requires_grad", [False, True])
@pytest.mark.parametrize("part", [slice(2, None), slice(None, None, 2)])
def test_a_view_of_an_updated_argument_that_is_part_of_a_tensor(part, requires_grad):
    def f(x):
        x[1:].mul_(2)
        return x[x.shape[0] // 2 :], x.view(x.shape[0], 1)

    faster = torch.compile(f, backend="hloom", dynamic=True)
    for size in (10, 14):
        start = torch.arange(float(size), requires_grad=requires_grad)
        torch.testing.assert_close(faster(start.clone()[part]), f(start.clone()[part]))
