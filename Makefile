# Every target first installs what it needs into .venv. To use an environment of your own instead,
# name its folder: make book ENV=$CONDA_PREFIX
PYTHON ?= python3
ENV ?= .venv
BIN := $(abspath $(ENV))/bin
ONLY ?= 1
PIP = "$(BIN)/python" -m pip install --quiet --constraint constraints.txt

# numba's own cache misses edits to a function in another module, so key it on all kernel sources.
KERNELS := $(shell grep -rlE --include='*.py' 'numba|_jit' lattice_core | sort)
export NUMBA_CACHE_DIR := $(CURDIR)/.cache/numba-$(firstword $(shell cat $(KERNELS) | cksum))
export PATH := $(BIN):$(PATH)

.PHONY: book test lint lab bench reproduce verify snapshots setup

book: setup
	TQDM_DISABLE=1 "$(BIN)/jupyter-book" build . --all -W --keep-going

test: setup
	"$(BIN)/python" -m pytest --nbval --nbval-current-env

lint: setup
	"$(BIN)/ruff" check .
	"$(BIN)/ruff" format --check .
	"$(BIN)/mypy"

lab: setup
	$(PIP) -e '.[lab]'
	"$(BIN)/jupyter" lab book

bench: setup
	$(PIP) -e '.[bench]'
	"$(BIN)/python" benchmarks/run.py $(PARTS)

reproduce: setup
	"$(BIN)/python" tools/chapters.py reproduce --only $(ONLY) $(PAGES)

verify: setup
	"$(BIN)/python" tools/chapters.py verify $(RECORDS)

snapshots: setup
	"$(BIN)/python" tools/chapters.py snapshot $(PAGES)

setup: $(ENV)/.installed

$(ENV)/.installed: pyproject.toml constraints.txt
	test -x "$(BIN)/python" || $(PYTHON) -m venv "$(ENV)"
	$(PIP) -e '.[dev]'
	touch "$@"
