PYTHON ?= python3
VENV ?= .venv
EXTRAS ?= dev,documents
BIN := $(VENV)/bin

.PHONY: demo test lint setup

demo: setup
	@$(BIN)/hitherto demo

test: setup
	$(BIN)/pytest -q --numprocesses 2 --dist worksteal -m "not full"

lint: setup
	.ci/lint $(BIN)

setup: $(VENV)/.installed .cache/editor

# Editors cannot follow the mapping of folders to packages, so [tool.pyright] points them at links laid out
# as in the wheel. They are made again when a file is added at the top of memory/.
.cache/editor: memory
	@rm -rf $@ && mkdir -p $@/hitherto
	@cd $@/hitherto && ln -s ../../../memory/* $(addprefix ../../../,graph ingest models retrieval serve text) .

$(VENV)/.installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet --constraint constraints.txt --editable ".[$(EXTRAS)]"
	@touch $@
