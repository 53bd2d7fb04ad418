PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
# pip compiles nothing for an editable install, and each command would then load slowly at first.
COMPILE := $(BIN)/python -m compileall -q protocol client server
ADAPTERS := openai_agents deepagents inspect_ai pydantic_ai

.PHONY: serve test test-fast lint generate bench clean

serve: $(VENV)/.installed
	exec $(BIN)/codework serve $(ARGS)

test: $(VENV)/.installed-dev
	$(BIN)/pytest -n auto --maxprocesses 4 --dist loadfile -ra $(ARGS)

test-fast: $(VENV)/.installed-dev
	$(BIN)/pytest -n auto --maxprocesses 4 --dist loadfile -q \
		-m 'not (engine or cluster or browser or agent_cli or root or toolchain or slow)' $(ARGS)

lint: $(VENV)/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	PATH="$(abspath $(BIN)):$$PATH" $(MAKE) --no-print-directory -j2 $(ADAPTERS:%=lint-%)

lint-%:
	python=$$(tests/rigs/frameworks.sh $*) && \
		mypy --config-file tests/integrations/mypy.ini --python-executable "$$python" \
			--cache-dir .mypy_cache/$* -m codework_client.integrations.$*

generate: $(VENV)/.installed-dev
	$(BIN)/python -m codework_protocol.generate
	$(BIN)/python -m codework_shell.commands.reference > docs/commands.md

bench: $(VENV)/.installed-dev
	$(BIN)/pip install --quiet --editable '.[bench]'
	$(BIN)/python -m tests.benchmarks $(ARGS)

clean:
	rm -rf $(VENV) .cache .mypy_cache .ruff_cache .pytest_cache .import_linter_cache dist

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(None if sys.version_info >= (3, 11) else "codework needs Python 3.11 or newer: make PYTHON=python3.11")'
	$(PYTHON) -m venv $(VENV)

$(VENV)/.installed: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable '.[all]'
	$(COMPILE)
	touch $@

$(VENV)/.installed-dev: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable '.[dev]'
	$(COMPILE)
	touch $@ $(VENV)/.installed
