import jax
import pytest

import hloom
from hloom.compiler import programs
from hloom.jax_backend import switch


@pytest.fixture
def compilations(monkeypatch):
    """The settings of each module that hloom is asked to compile."""
    seen, compiled = [], programs.compiled

    def counted(source, settings, **internal):
        seen.append(settings)
        return compiled(source, settings, **internal)

    monkeypatch.setattr(programs, "compiled", counted)
    return seen


@pytest.fixture
def installed(monkeypatch):
    """The switch is on for this test alone."""
    monkeypatch.setattr(switch, "_installed", None)
    hloom.install()
    yield
    jax.clear_caches()
