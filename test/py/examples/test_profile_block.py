import runpy
from pathlib import Path

from reports import embedded

EXAMPLE = Path(__file__).parents[3] / "examples" / "profile_block.py"


def test_the_report_quotes_the_python_source(tmp_path):
    report = tmp_path / "report.html"
    assert runpy.run_path(str(EXAMPLE))["main"](str(report)) == 0
    data = embedded(report.read_text())
    (gelu,) = (node for node in data["nodes"] if "tanh" in node["ops"])
    assert "hidden = jax.nn.gelu(hidden)" in [data["lines"][line][2] for line in gelu["lines"]]
