"""Eager's products with packed weights, and torchao's models."""

import pytest

torch = pytest.importorskip("torch")

pytestmark = pytest.mark.slow


def compiled(function):
    return torch.compile(function, backend="hloom", fullgraph=True, dynamic=False)


def integers(*shape, dtype=torch.float32):
    return torch.randint(-2, 3, shape).to(dtype)


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
@pytest.mark.parametrize("rows", [1, 7])
def test_int8_weights(rows, dtype):
    given = (
        integers(rows, 64, dtype=dtype),
        integers(37, 64, dtype=torch.int8),
        integers(37, dtype=dtype),
    )
    product = torch._weight_int8pack_mm
    assert torch.equal(compiled(lambda *x: product(*x))(*given), product(*given))


@pytest.mark.parametrize(("rows", "columns", "group"), [(1, 16, 32), (3, 128, 64), (20, 112, 32)])
def test_int4_weights(rows, columns, group):
    codes = torch.randint(16, (columns, 128), dtype=torch.int32)
    packed = torch._convert_weight_to_int4pack_for_cpu(codes, 2)
    given = integers(rows, 128), packed, group, integers(128 // group, columns, 2)
    product = torch._weight_int4pack_mm_for_cpu
    assert torch.equal(compiled(lambda *x: product(*x))(*given), product(*given))


@pytest.mark.parametrize("name", ["int8 weights", "int8 activations", "int4 groups"])
def test_torchao(name):
    ao = pytest.importorskip("torchao.quantization")
    configs = {
        "int8 weights": ao.Int8WeightOnlyConfig(),
        "int8 activations": ao.Int8DynamicActivationInt8WeightConfig(),
        "int4 groups": ao.IntxWeightOnlyConfig(torch.int4, ao.PerGroup(32)),
    }
    model, x = torch.nn.Sequential(torch.nn.Linear(96, 50)), torch.randn(5, 96)
    ao.quantize_(model, configs[name])
    with torch.no_grad():
        torch.testing.assert_close(compiled(model)(x), model(x), rtol=1e-4, atol=1e-4)
