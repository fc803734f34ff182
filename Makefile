VERSION := $(shell cat .python-version)
PYTHON ?= python$(VERSION)
VENV := .venv
BIN := $(VENV)/bin

.PHONY: demo test test-all lint format constraints bazel

demo: $(VENV)/ready
	$(BIN)/tfcap demo

# One process for each of two cores, so their ops get one thread each.
PYTEST := TF_NUM_INTRAOP_THREADS=1 $(BIN)/pytest --numprocesses=2 --dist=loadfile

test: $(VENV)/ready
	$(PYTEST) -m "not slow"

test-all: $(VENV)/ready
	$(PYTEST)

lint: $(VENV)/ready
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

format: $(VENV)/ready
	$(BIN)/ruff check --fix-only .
	$(BIN)/ruff format .

# Bazel takes Python and the third-party packages from the environment that is first on PATH.
bazel: $(VENV)/ready
	PATH="$(CURDIR)/$(BIN):$$PATH" bazel $(BAZEL_STARTUP) test $(BAZEL_FLAGS) //:all

constraints: $(VENV)/ready
	$(BIN)/uv pip compile setup.cfg --extra=dev --universal --python-version=$(VERSION) --upgrade \
		--no-header --no-annotate --quiet --output-file=constraints.txt

SUPPORTED := import sys; sys.exit("%d.%d" % sys.version_info[:2] != "$(VERSION)")

# A sound environment is kept. One that another Python or a failed attempt has left is cleared.
$(VENV)/ready: setup.cfg constraints.txt .python-version
	@$(BIN)/python -c 'import pip; $(SUPPORTED)' 2>/dev/null || { \
		$(PYTHON) -c '$(SUPPORTED)' || { \
			echo "tfcap needs Python $(VERSION), and $(PYTHON) is $$($(PYTHON) --version 2>&1)." \
				"Install it, or name it, as in: make $(MAKECMDGOALS) PYTHON=/path/to/python" >&2; \
			exit 1; }; \
		$(PYTHON) -m venv --clear $(VENV); }
	$(BIN)/python -m pip install --quiet --constraint=constraints.txt --editable='.[dev]'
	$(BIN)/python tools/install_spacy_model.py
	touch $@
