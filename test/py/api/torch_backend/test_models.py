"""Pretrained models from the Hugging Face Hub, against eager PyTorch."""

import pytest

torch = pytest.importorskip("torch")
transformers = pytest.importorskip("transformers")
pytestmark = pytest.mark.slow


def check(model, **inputs):
    with torch.no_grad():
        expected = model(**inputs)[0]
        result = torch.compile(model, backend="hloom", fullgraph=True)(**inputs)[0]
    torch.testing.assert_close(result, expected, rtol=0, atol=1e-4 * expected.abs().max().item())


def test_minilm_with_padding():
    model = transformers.AutoModel.from_pretrained("sentence-transformers/all-MiniLM-L6-v2")
    mask = (torch.arange(37) < torch.tensor([[37], [11]])).long()
    check(model, input_ids=torch.randint(30000, (2, 37)), attention_mask=mask)


def test_distilgpt2():
    model = transformers.AutoModelForCausalLM.from_pretrained("distilbert/distilgpt2")
    check(model, input_ids=torch.randint(50000, (1, 29)))


def test_resnet50():
    model = transformers.AutoModelForImageClassification.from_pretrained("microsoft/resnet-50")
    check(model, pixel_values=torch.randn(1, 3, 224, 224))
