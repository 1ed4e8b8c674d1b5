PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
INSTALL := $(BIN)/python -m pip install --quiet --constraint constraints.txt --editable
# Two test processes of one thread each; the tests of whole runs start their own workers besides.
PYTEST := OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 $(BIN)/python -m pytest --numprocesses 2 --dist loadfile

.PHONY: run test test-system lint docs bench

run: $(VENV)/.has-package
	$(BIN)/infoatoms run --quick

test: $(VENV)/.has-dev
	$(PYTEST)

test-system: $(VENV)/.has-dev $(VENV)/.has-neurogym
	$(PYTEST) -m system --durations 10

lint: $(VENV)/.has-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: $(VENV)/.has-dev
	$(BIN)/sphinx-build -W --keep-going -q docs site

# The peers bring JAX and pins of their own, so they get an environment of their own.
# The arena's peer needs Python 3.14, so that ratio comes from the environment that .ci/run leaves.
bench: .venv-bench/.has-peers
	.venv-bench/bin/python -m benchmarks
	test ! -e .venv-3.14/.has-dev || .venv-3.14/bin/python -m benchmarks.arena

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.has-package: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) .
	touch $@

$(VENV)/.has-dev: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) '.[dev]'
	touch $@ $(VENV)/.has-package

# NeuroGym's pins conflict with constraints.txt, so they go in a folder that only its test puts on the path.
# Named site-packages, it counts as libraries and not as a lab's own code.
$(VENV)/.has-neurogym: tests/system/neurogym-overlay.txt | $(BIN)/python
	rm -rf $(VENV)/neurogym
	$(BIN)/python -m pip install --quiet --no-deps --target $(VENV)/neurogym/site-packages --requirement $<
	touch $@

.venv-bench/.has-peers: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv-bench
	.venv-bench/bin/python -m pip install --quiet --constraint constraints.txt --editable '.[bench]'
	touch $@
