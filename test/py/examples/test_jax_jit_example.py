import runpy
from pathlib import Path

EXAMPLE = Path(__file__).parents[3] / "examples" / "jax_jit.py"


def test_the_loss_falls(capsys):
    runpy.run_path(str(EXAMPLE))
    first, *_, last = (float(line.split()[-1]) for line in capsys.readouterr().out.splitlines())
    assert last < first / 20
