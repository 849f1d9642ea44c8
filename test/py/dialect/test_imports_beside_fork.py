"""A child could never finish an import that another thread had begun when it was forked."""

import ast
from pathlib import Path

ROOT = Path(__file__).parents[3]
# One is a script of its own, one defines the guard, and JAX calls into the third from its import.
EXEMPT = {"dialect/trial_reader.py", "dialect/locks.py", "api/jax_backend/__init__.py"}


def unguarded(node, is_late=False):
    if isinstance(node, ast.With) and "importing" in ast.unparse(node.items[0]):
        return
    if isinstance(node, ast.ImportFrom) and "import_module" in ast.unparse(node):
        if node.module == "importlib":
            yield node.lineno
    elif is_late and isinstance(node, ast.Import | ast.ImportFrom):
        yield node.lineno
    for child in ast.iter_child_nodes(node):
        yield from unguarded(child, is_late or isinstance(node, ast.FunctionDef))


def test_every_late_import_makes_fork_wait():
    assert list(unguarded(ast.parse("def f():\n import os"))) == [2]
    found = [
        f"{path}:{line}"
        for folder in ("api", "dialect", "lowering", "runtime", "transforms")
        for path in (ROOT / folder).rglob("*.py")
        if str(path.relative_to(ROOT)) not in EXEMPT
        for line in unguarded(ast.parse(path.read_text()))
    ]
    assert found == []
