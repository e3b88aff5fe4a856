PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint

demo: .venv/installed
	$(BIN)/retro train --minutes 1

test: .venv/installed
	$(BIN)/python -m pytest -n 2 --dist loadfile

# mypy reads the three folders as they are installed.
lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	rm -rf build/lib && mkdir -p build/lib
	cp -R retro_env build/lib/ && cp -R agents training build/lib/retro_env/
	cd build/lib && ../../$(BIN)/python -m mypy --config-file ../../pyproject.toml --cache-dir ../../.mypy_cache -p retro_env

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet -c constraints.txt torch
	$(BIN)/python -m pip install --quiet -c constraints.txt -e ".[dev]"
	touch $@
