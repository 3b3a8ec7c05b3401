# Each target first sets up .venv. It needs Python 3.11 or later, and Java 17 or 21.
PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/.installed

.PHONY: setup demo test lint wheel model selectors docs

setup: $(INSTALLED)

$(INSTALLED): pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "byomei needs Python 3.11 or later: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --progress-bar off --constraint constraints.txt --editable ".[dev]"
	touch $@

demo: setup
	$(BIN)/byomei code examples/records.csv --out out/demo --keep-column admission_id
	$(BIN)/python examples/show_codes.py out/demo

test: setup
	$(BIN)/pytest

lint: setup
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

wheel: setup
	$(BIN)/python -m pip wheel --no-deps --wheel-dir dist .

model: setup
	$(BIN)/python -m byomei.training.default_model ../shared/data corpus

selectors: setup
	$(BIN)/python benchmarks/mining_selectors.py

docs: setup
	$(BIN)/python docs/scripts/tables.py
	$(BIN)/python docs/scripts/screenshots.py
