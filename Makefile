PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

.PHONY: demo test lint bench setup protobuf constraints

demo: setup
	$(BIN)/auditor demo

test: setup
	$(BIN)/pytest -q -n 3 --dist worksteal

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

# BENCH names some of them, as in: make bench BENCH="speed gate"
bench: setup
	$(BIN)/python -m tests.benchmarks $(BENCH)

setup: $(VENV)/installed

$(VENV)/installed: pyproject.toml setup.py constraints.txt $(shell find auditor -name '*.c')
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet --constraint constraints.txt --editable ".[dev]"
	touch $@

# protoc 3.21 writes a module that every protobuf from 3.20 on can load.
protobuf:
	protoc --python_out=. auditor/records/example.proto

# Pins what is installed now.
constraints:
	{ echo "# The versions that CI tests. Rewrite with: make constraints"; \
	  $(BIN)/pip list --format freeze --exclude-editable --exclude pip --exclude setuptools; } > constraints.txt
