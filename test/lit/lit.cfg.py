# ruff: noqa: F821 (lit provides `config`)
import os
import sysconfig
from pathlib import Path

import lit.formats

config.name = "hloom"
config.test_format = lit.formats.ShTest()
config.suffixes = [".mlir"]
config.test_source_root = str(Path(__file__).parent)
config.test_exec_root = str(Path(__file__).parents[2] / "build" / "lit")
config.substitutions.append((r"\bFileCheck\b", "filecheck"))
config.environment["PATH"] = os.pathsep.join([sysconfig.get_path("scripts"), os.environ["PATH"]])
config.environment.update(HLOOM_CACHE="0", HLOOM_FALLBACK="0")
