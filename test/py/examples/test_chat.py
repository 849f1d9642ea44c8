import runpy
import sys
from pathlib import Path

import pytest

torch = pytest.importorskip("torch")
transformers = pytest.importorskip("transformers")
pytestmark = pytest.mark.slow

EXAMPLE = Path(__file__).parents[3] / "examples" / "chat.py"


def test_it_streams_what_eager_does(monkeypatch, capsys):
    """With three of the model's 30 layers, which would take a minute to trace."""
    load = transformers.AutoModelForCausalLM.from_pretrained
    monkeypatch.setattr(
        transformers.AutoModelForCausalLM,
        "from_pretrained",
        lambda name, **options: load(name, num_hidden_layers=3, **options),
    )
    monkeypatch.setattr(sys, "argv", ["chat.py", "--weights", "int8", "--tokens", "8"])

    def output():
        runpy.run_path(str(EXAMPLE), run_name="__main__")
        answer, rates = capsys.readouterr().out.split("prompt: ")
        assert "answer: " in rates and answer.strip()
        return answer

    compiled = output()
    monkeypatch.setattr(torch, "compile", lambda function, **_: function)
    assert compiled == output()
