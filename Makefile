PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check --editable

.PHONY: demo test lint

# Looks up an error in the bundled examples, whatever other database you have.
demo: $(BIN)/knownfix
	$(BIN)/knownfix add corpus/examples --site https://forum.example.org --db $(VENV)/demo/knownfix.db
	$(BIN)/knownfix similar "OSError: [Errno 28] No space left on device" --limit 2 --db $(VENV)/demo/knownfix.db

test: $(VENV)/.has-test
	$(BIN)/pytest --numprocesses auto

lint: $(VENV)/.has-test $(VENV)/.has-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

$(BIN)/knownfix: pyproject.toml | $(BIN)/pip
	$(INSTALL) .
	$(BIN)/python -m compileall -q src

$(VENV)/.has-%: pyproject.toml | $(BIN)/pip
	$(INSTALL) ".[$*]"
	touch $@

# Not python, which is left behind when venv fails for want of ensurepip, as on Debian.
$(BIN)/pip:
	$(PYTHON) -m venv $(VENV)
