import math
import os
import re
import subprocess
import sysconfig
from pathlib import Path

EXAMPLES = Path(__file__).parents[3] / "examples"


def test_the_commands_in_the_comment_build_and_run_it(tmp_path):
    commands = re.findall(r"^ \*   (.*)", (EXAMPLES / "classify.c").read_text(), re.MULTILINE)
    (tmp_path / "examples").symlink_to(EXAMPLES)
    environment = os.environ | {"PATH": f"{sysconfig.get_path('scripts')}:{os.environ['PATH']}"}
    output = subprocess.check_output(
        " && ".join(commands), shell=True, cwd=tmp_path, env=environment, text=True
    )
    assert output.splitlines() == [
        f"row {i} is of class {i} with probability {1 / (1 + 9 * math.exp(-i - 1)):.4f}"
        for i in range(3)
    ]
    manual = (EXAMPLES.parent / "docs" / "ahead-of-time.md").read_text()
    assert "\n".join(commands) in manual
