PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/pip install --quiet --constraint requirements.lock
NATIVE := $(shell find native -name '*.cpp' -o -name '*.h')

# More than there are cores, since the longest files mostly wait. With 0, the tests run one by one.
WORKERS ?= 8

.PHONY: demo models test lint lock

demo: .venv/installed
	$(BIN)/newswatch demo $(DEMO)

models: .venv/installed-for-tests
	$(BIN)/newswatch models fetch

# Tests start hundreds of processes. Where Python may not cache its bytecode, each would compile the product anew.
test: models
	$(BIN)/python -m compileall -q appliance
	$(BIN)/python -m pytest --numprocesses $(WORKERS) --dist loadfile --no-loadscope-reorder \
		$(if $(filter 0,$(shell id -u)),,-m 'not root') $(TESTS)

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
