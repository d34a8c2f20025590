PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/pip install --quiet --constraint requirements.lock
NATIVE := $(shell find native -name '*.cpp' -o -name '*.h')

.PHONY: demo test lint lock

demo: .venv/installed
	$(BIN)/newswatch demo $(DEMO)

test: .venv/installed-for-tests
	$(BIN)/python -m pytest $(if $(filter 0,$(shell id -u)),,-m 'not root') $(TESTS)

lint: .venv/installed-for-tests
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/clang-format --dry-run --Werror $(NATIVE)

lock: $(BIN)/pip
	$(BIN)/pip install --quiet uv
	$(BIN)/uv pip compile --quiet --all-extras --universal --python-version 3.11 --no-header --no-annotate \
		--output-file requirements.lock pyproject.toml

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml setup.py requirements.lock $(NATIVE) $(wildcard native/bic/*) | $(BIN)/pip
	$(INSTALL) --editable .
	touch $@

.venv/installed-for-tests: pyproject.toml setup.py requirements.lock $(NATIVE) $(wildcard native/bic/*) | $(BIN)/pip
	bash .ci/packages
	$(INSTALL) --editable '.[test,systemd]'
	touch .venv/installed $@
