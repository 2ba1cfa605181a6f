PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
INSTALL := $(BIN)/pip install --quiet --constraint constraints.txt
INSTALLED_FROM := pyproject.toml setup.py constraints.txt $(shell find auditor -name '*.c')

# Many containers set it, and then every command and worker compiles its imports again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test check lint bench setup jobs protobuf constraints

demo: $(VENV)/runtime-installed
	$(BIN)/auditor demo

# TIER is quick, usual or all. Twice as many processes as a small machine has cores, since the daemon's tests mostly wait.
TIER ?= usual
test: setup
	$(BIN)/pytest -q -n 4 --dist loadfile --no-loadscope-reorder --tier $(TIER)

check: lint
	$(BIN)/pytest -q -n 2 --dist loadfile --tier quick

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

# BENCH names some of them, as in: make bench BENCH="speed gate"
bench: setup
	$(BIN)/python -m tests.benchmarks $(BENCH)

setup: $(VENV)/installed

$(VENV)/installed: $(INSTALLED_FROM)
	$(PYTHON) -m venv $(VENV)
	$(INSTALL) --editable ".[dev]"
	touch $@ $(VENV)/runtime-installed

# Python compiles what it imports, which is a small part of TensorFlow.
$(VENV)/runtime-installed: $(INSTALLED_FROM)
	$(PYTHON) -m venv $(VENV)
	$(INSTALL) --no-compile --editable .
	touch $@

# Two environments as training jobs have them, for the tests of loaders. pip must know a source of PyTorch's CPU builds.
# The imports at the end compile what is used.
JOBS := $(VENV)/jobs
jobs: $(JOBS)/installed

$(JOBS)/installed: tests/support/job-constraints.txt | setup
	rm -rf $(JOBS)
	for each in torch loaders; do $(PYTHON) -m venv --without-pip $(JOBS)/$$each; done
	$(BIN)/pip --python $(JOBS)/torch install --quiet --no-compile --constraint $< torch
	$(BIN)/pip --python $(JOBS)/loaders install --quiet --no-compile --constraint $< alembic datasets grain mlflow-skinny pillow
	echo $(abspath $(JOBS))/torch/lib/*/site-packages > $$(echo $(JOBS)/loaders/lib/*/site-packages)/torch.pth
	MLFLOW_DISABLE_TELEMETRY=true $(JOBS)/loaders/bin/python -c "import datasets, grain, mlflow, torch; torch.optim.SGD([torch.ones(1)])"
	touch $@

# protoc 3.21 writes a module that every protobuf from 3.20 on can load.
protobuf:
	protoc --python_out=. auditor/readers/records/example.proto

# Pins what is installed now.
constraints:
	{ echo "# The versions that CI tests. Rewrite with: make constraints"; \
	  $(BIN)/pip list --format freeze --exclude-editable --exclude pip --exclude setuptools; } > constraints.txt
