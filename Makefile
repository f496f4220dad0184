PYTHON ?= python3
BIN = .venv/bin

.PHONY: demo test lint

demo: .venv/installed
	out=$$(mkdir -p runs && mktemp -d runs/demo-XXXX) \
	&& $(BIN)/mazenav run HardMazeOpen-v0 --strategy mcns --seed 0 --out $$out \
	&& $(BIN)/mazenav replay $$out --gif $$out/champion.gif

test: .venv/installed-dev
	$(BIN)/pytest -q -n 2 --dist loadfile

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install -q -e .
	touch $@

.venv/installed-dev: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install -q -e '.[dev]'
	touch $@ .venv/installed
