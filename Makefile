PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
INSTALL := $(BIN)/uv pip install --quiet --compile-bytecode --python $(BIN)/python

.PHONY: demo test test-slow test-services lint bench figures kept-store lock

demo: $(VENV)/.run
	$(BIN)/tsdiff run flows/specs/convergence.toml --out results/convergence.zarr

test: $(VENV)/.dev
	$(BIN)/pytest -n auto --dist loadfile

test-slow: $(VENV)/.dev
	$(BIN)/pytest -n auto --dist loadfile -m slow

test-services: $(VENV)/.dev
	$(BIN)/pytest -m services

lint: $(VENV)/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

bench: $(VENV)/.bench
	$(BIN)/python -m benchmarks $(ARGS)

figures: $(VENV)/.run
	$(BIN)/python docs/draw_studies.py $(ARGS)

kept-store: $(VENV)/.dev
	$(BIN)/python -m tests.pipeline.kept_store

lock: $(BIN)/uv
	$(BIN)/uv pip compile pyproject.toml --group dev --group bench --universal \
		--python-version 3.11 --no-header --no-annotate --quiet --output-file constraints.txt

$(BIN)/uv:
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet --disable-pip-version-check uv==0.14.0

$(VENV)/.run: pyproject.toml constraints.txt | $(BIN)/uv
	$(INSTALL) --constraints constraints.txt --editable .
	@touch $@

$(VENV)/.dev $(VENV)/.bench: $(VENV)/.%: $(VENV)/.run
	$(INSTALL) --constraints constraints.txt --group $*
	@touch $@
