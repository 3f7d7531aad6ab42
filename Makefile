# `make run` and `make test` need only Python 3.11 or later. Each area adds its own targets in a *.mk file.

PYTHON ?= python3
PORT ?= 8000
UV_VERSION := 0.13.15
BIN := .venv/bin
INSTALLED := .venv/.installed
export UV_PYTHON_DOWNLOADS := never

.DEFAULT_GOAL := help
.PHONY: ci help install run test test-slow lint format bench services services-stop test-services test-services-stop

help:
	@grep -hE '^[a-z0-9-]+:.*## ' $(MAKEFILE_LIST) | sed -E 's/:.*## /\t/' | expand -t 22

install: $(INSTALLED) ## Install the locked dependencies in .venv

$(INSTALLED): pyproject.toml uv.lock
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("Python 3.11 or later is needed: set PYTHON.")'
	@echo 'Installing into .venv'
	@test -x $(BIN)/uv || { $(PYTHON) -m venv .venv && $(BIN)/python -m ensurepip >/dev/null \
		&& $(BIN)/python -m pip install --quiet --disable-pip-version-check uv==$(UV_VERSION); }
	@$(BIN)/uv sync --frozen --inexact --quiet --python $(BIN)/python
	@touch $@

run: export HEADWATER_HOME ?= $(CURDIR)/.headwater
run: $(INSTALLED) ## Serve the example estate on PORT, with its state in .headwater
	@exec $(BIN)/headwater serve --example --port $(PORT)

SPREAD ?= --numprocesses 2 --dist loadfile
test: $(INSTALLED) ## Run the tests that need no real component, on SQLite
	$(BIN)/pytest $(SPREAD) -m "not slow"

test-slow: $(INSTALLED) ## Run the others, then those that use the database again on PostgreSQL
	$(BIN)/pytest $(SPREAD) -m slow
	$(BIN)/pytest $(SPREAD) --postgresql

lint: $(INSTALLED) ## Check style, types and the import rule
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/lint-imports
	HEADWATER_HOME=$(CURDIR)/.mypy_cache/home $(BIN)/mypy

format: $(INSTALLED) ## Mend what ruff can
	$(BIN)/ruff check --fix-only
	$(BIN)/ruff format

ci: # What .ci/run checks besides `lint`, `test` and `test-slow`. An area adds its own with `ci: TARGET`.
	@:

BENCHMARKS ?= $(basename $(notdir $(wildcard benchmarks/[a-z]*.py)))
bench: $(INSTALLED) ## Run every benchmark, or those named in BENCHMARKS
	@status=0; for name in $(BENCHMARKS); do echo "== $$name"; $(BIN)/python -m benchmarks.$$name || status=1; done; \
		exit $$status

services: ## Start PostgreSQL and Neo4j on loopback, and write their settings to .services/env
	@tests/services/install
	@$(PYTHON) -m tests.services start .services

services-stop: ## Stop them, and keep their data
	@$(PYTHON) -m tests.services stop .services

test-services: ## Start a second pair for tests to share, which saves a start for each run of pytest
	@tests/services/install
	@$(PYTHON) -m tests.services start .services/tests

test-services-stop: ## Stop that pair, and delete its data
	@$(PYTHON) -m tests.services destroy .services/tests

-include $(wildcard benchmarks/*.mk deploy/*.mk deploy/*/*.mk docs/*.mk tests/*.mk tests/*/*.mk)
