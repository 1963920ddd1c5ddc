# Every target first installs what it needs into .venv. To use an environment of your own instead,
# name its folder: make book ENV=$CONDA_PREFIX
ifeq ($(OS),Windows_NT)
$(error On Windows, run make inside WSL. book/reference/notebooks.md also has commands that need no make)
endif

PYTHON ?= python3
ENV ?= .venv
BIN := $(abspath $(ENV))/bin
ONLY ?= 1
SINCE ?= HEAD
PIP = "$(BIN)/python" -m pip install --quiet --only-binary :all: --constraint constraints.txt
CHAPTERS = "$(BIN)/python" scripts/chapters.py

export PATH := $(BIN):$(PATH)

.PHONY: book test lint lab edit bench reproduce carry verify models trial snapshots setup

book: setup
	"$(BIN)/jupyter-book" build . -W --keep-going

# A worker takes whole files, since a notebook's cells share a kernel. The workers fill the cores,
# so each gets one thread. The first line builds matplotlib's font cache, whose notice would
# otherwise land in a notebook's output.
test: setup
	"$(BIN)/python" -c "import matplotlib.font_manager"
	LATTICE_THREADS=1 OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 VECLIB_MAXIMUM_THREADS=1 \
	"$(BIN)/python" -m pytest --nbval --nbval-current-env -n logical --maxprocesses 6 --dist loadfile $(TESTS)

lint: setup
	"$(BIN)/ruff" check .
	"$(BIN)/ruff" format --check .
	"$(BIN)/mypy"

lab: setup
	"$(BIN)/lattice" lab notebooks $(LAB)

edit: setup
	JUPYTER_CONFIG_PATH="$(CURDIR)/lattice_tools/pages/jupyter:$$JUPYTER_CONFIG_PATH" \
	"$(BIN)/jupyter" lab book --ContentsManager.hide_globs='*.ipynb' --ContentsManager.hide_globs=__pycache__ $(LAB)

bench: setup
	$(PIP) -e '.[bench,observer]'
	"$(BIN)/python" benchmarks/run.py $(PARTS)

reproduce: setup
	$(CHAPTERS) reproduce --only $(ONLY) $(PAGES)

carry: setup
	$(CHAPTERS) carry --since $(SINCE) $(PAGES)

verify: setup
	$(CHAPTERS) verify $(RECORDS)

models: setup
	$(CHAPTERS) models $(PAGES)

trial: setup
	$(CHAPTERS) trial $(PAGES)

snapshots: setup
	$(CHAPTERS) snapshot $(PAGES)

setup: $(ENV)/.installed

$(ENV)/.installed: pyproject.toml constraints.txt
	@"$$(command -v "$(BIN)/python" || echo "$(PYTHON)")" scripts/check_platform.py
	test -x "$(BIN)/python" || $(PYTHON) -m venv "$(ENV)"
	$(PIP) -e '.[dev]'
	touch "$@"
