PYTHON ?= python3
VENV ?= .venv
EXTRAS ?= dev
BIN := $(VENV)/bin

.PHONY: demo test lint setup

demo: setup
	@$(BIN)/hitherto demo

test: setup
	$(BIN)/pytest -q --numprocesses 2 --dist worksteal -m "not full"

lint: setup
	.ci/lint $(BIN)

setup: $(VENV)/.installed

$(VENV)/.installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet --constraint constraints.txt --editable ".[$(EXTRAS)]"
	@touch $@
