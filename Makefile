PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
INSTALLED := $(VENV)/.installed
PYTEST := $(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist worksteal

.PHONY: help install demo test test-all test-engines lint acceptance bench docs published clean

help:  ## List these targets
	@sed -n 's/^\([a-z-]*\):.*## /\1\t/p' Makefile

install: $(INSTALLED)  ## Make the virtual environment, with buildkit and its development tools

demo: $(INSTALLED)  ## Build and smoke-test the jax-kernel wheel
	$(BIN)/buildkit build jax-kernel

test: $(INSTALLED)  ## Run the quick tests, which need no engine and download nothing
	$(PYTEST) -m 'not slow and not toolchain and not acceptance'

test-all: test test-engines  ## Run those, the slow ones, and those on real Bazel and real engines

test-engines: $(INSTALLED)
	@echo "The first run downloads about 2.5 GB of compilers, Bazel and wheels, and unpacks about 15 GB."
	@echo "They are kept in $${BUILDKIT_TEST_CACHE:-~/.cache/buildkit-tests} and in Docker."
	$(PYTEST) -m '(slow or toolchain) and not acceptance'

lint: $(INSTALLED)  ## Run ruff, mypy and import-linter
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

acceptance: acceptance-builds acceptance-faults acceptance-jobs acceptance-network acceptance-upstream \
	acceptance-tflite acceptance-other  ## Run the slow tests on real inputs, part by part (hours)

BUILDS := tests/runner tests/rebuild tests/released tests/examples
FAULTS := tests/runner/faults tests/bisect tests/test_shell.py
JOBS := tests/jobs tests/nightly
UPSTREAM := tests/frameworks tests/check
TFLITE := tests/runner/test_tflite.py
RUNTIME := tests/runner/test_tensorflow_runtime.py
PUBLISHED := tests/wheel/test_published.py tests/runner/test_published_wheels.py
without = $(addprefix --ignore=,$(1))

acceptance-builds: PART = $(BUILDS) $(call without,$(FAULTS) $(TFLITE) $(RUNTIME) $(PUBLISHED))
acceptance-faults: PART = $(FAULTS)
acceptance-jobs: PART = $(JOBS)
acceptance-network: PART = tests/network
acceptance-upstream: PART = $(UPSTREAM)
acceptance-tflite: PART = $(TFLITE)
acceptance-runtime: PART = $(RUNTIME)
acceptance-published: PART = $(PUBLISHED)
acceptance-other: PART = $(call without,$(BUILDS) $(FAULTS) $(JOBS) tests/network $(UPSTREAM) $(PUBLISHED))
acceptance-%: $(INSTALLED)
	$(BIN)/pytest -m acceptance $(PART)

bench: $(INSTALLED)  ## Measure buildkit against doing the same by hand
	$(BIN)/python -m benchmarks

docs: $(INSTALLED)  ## Write the reference pages from the code
	$(BIN)/python docs/generate.py

published: acceptance-published  ## Audit the newest published wheels, and write their table (2 GB)
	$(BIN)/python scripts/audit_published.py

clean:  ## Remove the virtual environment and the wheels
	rm -rf $(VENV) dist

$(INSTALLED): pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet --editable '.[dev]'
	touch $@
