PYTHON ?= python3
VENV := .venv
BIN := $(VENV)/bin

.PHONY: demo test lint bench docs clean

demo: $(VENV)/.core
	$(BIN)/jumar run examples/add.py
	$(BIN)/jumar run examples/swiglu.py
	$(BIN)/jumar run examples/cpp_add.py

test: lint
	$(BIN)/pytest -q -n auto --dist loadfile

lint: $(VENV)/.full
	$(BIN)/ruff check .
	$(BIN)/ruff format --check -q .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: $(VENV)/.full
	$(BIN)/python -m benchmarks $(AREAS)

docs: $(VENV)/.core
	$(BIN)/python tools/reference.py

clean:
	rm -rf $(VENV)

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.core: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install -q -e '.[cpp]'
	touch $@

# TileLang's wheel wants torch to be there first.
$(VENV)/.full: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install -q torch==2.13.0
	$(BIN)/python -m pip install -q -e '.[tile,cpp,dev]'
	touch $@ $(VENV)/.core
