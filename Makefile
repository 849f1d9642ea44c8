# Every target sets up what it needs in $(VENV).
PYTHON ?= python3
VENV ?= .venv
# The newest JAX needs a newer Python than hloom does. The variable serves pyenv, if there is one.
NEWER_PYTHON ?= PYENV_VERSION=3.12 python3.12
NEWER_VENV := $(VENV)/newest-jax
BIN := $(abspath $(VENV))/bin
EMULATE := VENV="$(VENV)" HLOOM_CACHE=0 HLOOM_FALLBACK=0 tools/emulate.sh
CONFORMANCE := ../shared/conformance

.PHONY: demo test test-slow test-newest-jax test-arm test-sse bench ablations fuzz lint clean

demo: $(VENV)/.hloom
	"$(BIN)/python" examples/gelu.py

test: $(VENV)/.hloom-dev
	"$(BIN)/lit" -sv test/lit
	"$(BIN)/pytest" -q -n 2

test-slow: $(VENV)/.hloom-frameworks
	"$(BIN)/pytest" -q -n 2 -m slow

test-newest-jax: $(NEWER_VENV)/.hloom
	"$(NEWER_VENV)/bin/pytest" -q -n 2 test/py/api/jax_backend test/py/api/source/test_jax_modules.py

# For another CPU: make test-arm CPU=cortex-a72
test-arm: CPU = max
test-arm: JAX_CPU = $(CPU)
# JAX needs AVX.
test-sse: CPU = Nehalem
test-sse: JAX_CPU = SandyBridge
# The conformance cases are not part of the project. They run where they lie beside it.
test-arm test-sse: $(VENV)/.hloom-dev
	$(EMULATE) $(CPU) -m pytest -q @test/emulated/without_jax.txt
	$(EMULATE) $(JAX_CPU) -m pytest -q @test/emulated/with_jax.txt
	[ ! -d $(CONFORMANCE) ] || $(EMULATE) $(CPU) $(CONFORMANCE)/run.py --every 23 --jobs 1

# For some of the workloads: make bench ARGS="-k seed/"
bench: $(VENV)/.hloom-dev
	"$(BIN)/python" benchmarks/run.py $(ARGS)

ablations: $(VENV)/.hloom-dev
	"$(BIN)/python" benchmarks/ablations.py $(ARGS)

# For example: make fuzz ARGS="--start 5000 --count 10000 --jobs 2"
fuzz: $(VENV)/.hloom-dev
	PYTHONPATH=test/py "$(BIN)/python" -m fuzz $(ARGS)

# mypy and import-linter need the five folders laid out as the one package that they install as.
lint: $(VENV)/.hloom-dev
	"$(BIN)/ruff" check .
	"$(BIN)/ruff" format --check .
	rm -rf build/lint/hloom
	mkdir -p build/lint
	cp -Rp api build/lint/hloom
	cp -Rp dialect transforms lowering runtime build/lint/hloom
	cd build/lint && "$(BIN)/mypy" --config-file ../../pyproject.toml -p hloom
	cd build/lint && "$(BIN)/lint-imports" --no-cache --no-logo ../../pyproject.toml

clean:
	rm -rf build dist

$(VENV)/bin/pip:
	$(PYTHON) -m venv "$(VENV)"

$(VENV)/.hloom: pyproject.toml | $(VENV)/bin/pip
	"$(BIN)/python" -m pip install --quiet --disable-pip-version-check --editable .
	touch "$@"

$(VENV)/.hloom-dev: pyproject.toml | $(VENV)/bin/pip
	"$(BIN)/python" -m pip install --quiet --disable-pip-version-check --editable ".[dev]"
	touch "$@" "$(VENV)/.hloom"

$(NEWER_VENV)/.hloom: pyproject.toml
	$(NEWER_PYTHON) -m venv "$(NEWER_VENV)"
	"$(NEWER_VENV)/bin/python" -m pip install --quiet --disable-pip-version-check --no-compile \
	  --editable ".[jax]" "jax>=0.12" pytest pytest-xdist
	touch "$@"

$(VENV)/.hloom-frameworks: pyproject.toml $(VENV)/.hloom-dev
	"$(BIN)/python" -m pip install --quiet --disable-pip-version-check --editable ".[dev,frameworks]"
	touch "$@"
