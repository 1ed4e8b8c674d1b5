PINNED_PYTHON := $(shell cat .python-version)
# The first of these names that runs. python3 itself may be newer than the libraries have builds for.
first_python = $(shell for name in $(1); do $$name -c '' 2>/dev/null && echo $$name && break; done)
PYTHON ?= $(or $(call first_python,python$(PINNED_PYTHON) python3.13 python3.12 python3.11),$(call lacking,$(PINNED_PYTHON),PYTHON))
OLDEST_PYTHON ?= $(or $(call first_python,python3.11),$(call lacking,3.11,OLDEST_PYTHON))
lacking = $(error This needs Python $(1), which was not found. Install it, as with `uv python install $(1)` or \
	`conda create -n py python=$(1)`, and put python$(1) on the PATH or add $(2)=/path/to/python$(1) to this command)

VENV ?= .venv
BIN := $(VENV)/bin
# Two test processes of one thread each; the tests of whole runs start their own workers besides.
pytest_in = OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 $(1)/bin/python -m pytest --numprocesses 2 --dist loadfile

.PHONY: run test test-system test-core test-oldest lint docs bench

run: $(VENV)/.has-package
	$(BIN)/infoatoms run --quick

test: $(VENV)/.has-dev
	$(call pytest_in,$(VENV))

test-system: $(VENV)/.has-dev
	$(call pytest_in,$(VENV)) -m system --durations 10

# The core alone, with each library at its floor.
test-core: .venv-core/.has-floors
	$(call pytest_in,.venv-core) @packaging/core-tests.txt

# The whole product beside NeuroGym, with each library at its floor or the oldest that NeuroGym allows.
test-oldest: .venv-oldest/.has-floors
	$(call pytest_in,.venv-oldest) -m '' @packaging/oldest-tests.txt

lint: $(VENV)/.has-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: $(VENV)/.has-dev
	$(BIN)/sphinx-build -W --keep-going -q docs site

# The peers bring JAX and pins of their own, so they get an environment of their own.
bench: .venv-bench/.has-peers
	.venv-bench/bin/python -m benchmarks

# Environments. uv fills one several times as fast as pip, which is kept for an index that only pip is set up for.
uv_install = $(1)/bin/uv pip install --quiet --python $(1)/bin/python
install = $(call uv_install,$(1)) --compile-bytecode $(call pins,$(1)) --editable $(2) || \
	$(1)/bin/python -m pip install --quiet $(call pins,$(1)) --editable $(2)
# The versions of constraints.txt have no builds for every older Python.
pins = $$(test ! -d $(1)/lib/python$(PINNED_PYTHON) || echo --constraint constraints.txt)
floors_of = sed -n 's/^    "\([a-z0-9.-]*\)>=\([0-9.]*\)[",].*/\1==\2/p' $(1)

.venv-core/bin/uv .venv-oldest/bin/uv: override PYTHON = $(OLDEST_PYTHON)
$(VENV)/bin/uv .venv-core/bin/uv .venv-oldest/bin/uv .venv-bench/bin/uv: %/bin/uv:
	test -x $*/bin/python || $(PYTHON) -m venv $*
	$*/bin/python -m pip install --quiet --constraint constraints.txt uv

$(VENV)/.has-package: pyproject.toml constraints.txt | $(BIN)/uv
	$(call install,$(VENV),.)
	touch $@

$(VENV)/.has-dev: pyproject.toml constraints.txt | $(BIN)/uv
	$(call install,$(VENV),'.[dev]')
	touch $@ $(VENV)/.has-package

.venv-bench/.has-peers: pyproject.toml constraints.txt | .venv-bench/bin/uv
	$(call install,.venv-bench,'.[bench]')
	touch $@

.venv-core/.has-floors: packaging/core/pyproject.toml | .venv-core/bin/uv
	$(call floors_of,$<) > $(@D)/floors.txt
	$(call uv_install,$(@D)) --constraint $(@D)/floors.txt --editable packaging/core --group test
	touch $@

# NeuroGym pins NumPy 2.2, which the floors of these five do not work with.
.venv-oldest/.has-floors: pyproject.toml | .venv-oldest/bin/uv
	$(call floors_of,$<) | grep -vE '^(numpy|numba|pandas|scipy|h5py)==' > $(@D)/floors.txt
	$(call uv_install,$(@D)) --constraint $(@D)/floors.txt --resolution lowest-direct \
		--editable . --group test neurogym==2.3.1 'h5py>=3.11'
	touch $@
