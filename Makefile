# Everything is installed inside the checkout: uv in .tools, the locked packages in .venv.
# python3 is too old on some systems, such as AlmaLinux 9, which have a newer one beside it.
FITS := -c 'import sys; sys.exit(not (3, 11) <= sys.version_info[:2] <= (3, 14))'
PYTHON ?= $(shell for name in python3 python3.14 python3.13 python3.12 python3.11; do \
	$$name $(FITS) 2>/dev/null && echo $$name && break; done)
UV := .tools/bin/uv
BIN := .venv/bin
# uv compiles only the libraries, and an account that cannot write here would compile ours at each start.
COMPILE := $(BIN)/python -m compileall -q etl
# DuckDB plans with countless small allocations. With mimalloc, the quick tests take 10 to 20% less time.
MIMALLOC := $(firstword $(wildcard /usr/lib/*/libmimalloc.so /usr/lib64/libmimalloc.so))

.PHONY: install demo test test-system lint docs benchmark

$(UV):
	$(if $(PYTHON),,$(error No Python 3.11 to 3.14 was found. On AlmaLinux 9, run: dnf install python3.12))
	$(PYTHON) -m venv .tools
	.tools/bin/pip install --quiet uv

# What the command needs, without Airflow and the test tools.
install: $(UV)
	$(UV) sync --quiet --locked --inexact --no-dev --python .tools/bin/python
	$(COMPILE)

.venv/.dev: $(UV) pyproject.toml uv.lock $(wildcard scanner/*.*)
	$(UV) sync --quiet --locked --all-extras --python .tools/bin/python
	$(COMPILE)
	touch $@

demo: install
	$(BIN)/condor-ledger demo

test: .venv/.dev
	LD_PRELOAD=$(MIMALLOC) $(BIN)/pytest --numprocesses auto --dist worksteal tests/unit tests/pipeline $(ARGS)

# One of the workers mostly waits for HTCondor's daemons.
test-system: .venv/.dev
	$(BIN)/pytest --numprocesses 3 --dist loadgroup tests/system $(ARGS)

lint: .venv/.dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/sqlfluff lint --processes 2 sql
	$(BIN)/lint-imports

# Writes the pages that are made from the code.
docs: .venv/.dev
	$(BIN)/python tests/support/reference.py

# An edited module that Python may not cache would be compiled in every timed command.
benchmark: .venv/.dev
	$(COMPILE)
	PYTHONPATH=tests $(BIN)/python -m benchmarks $(ARGS)
