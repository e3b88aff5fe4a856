PYTHON ?= python3
BIN := .venv/bin
PIP := $(BIN)/python -m pip install --quiet -c constraints.txt
TORCH_INDEX ?= https://download.pytorch.org/whl/cpu

.PHONY: demo test lint

demo: .venv/runtime
	$(BIN)/retro train --minutes 1

test: .venv/installed
	$(BIN)/python -m pytest -n 2 --dist loadfile

# mypy and import-linter read the three folders as they are installed.
lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	rm -rf build/lib && mkdir -p build/lib
	cp -R retro_env build/lib/ && cp -R agents training build/lib/retro_env/
	cd build/lib && ../../$(BIN)/python -m mypy --config-file ../../pyproject.toml --cache-dir ../../.mypy_cache -p retro_env
	cd build/lib && ../../$(BIN)/lint-imports --config ../../pyproject.toml --no-cache

# On Linux, torch's default build brings 3 GB of CUDA libraries, and training runs on the CPU.
# A wheel that pip already has on disk comes first, so that a machine without the internet never waits.
define environment
$(PYTHON) -m venv .venv
@[ "$$(uname)" != Linux ] \
  || $(PIP) --no-deps --no-index torch 2>/dev/null \
  || $(PIP) --no-deps --retries 1 --timeout 10 --index-url $(TORCH_INDEX) torch \
  || echo "No CPU build of torch could be fetched, so the default build is installed."
endef

.venv/runtime: pyproject.toml constraints.txt
	$(environment)
	$(PIP) -e .
	touch $@

# With the tools and libraries that only the tests and checks need.
.venv/installed: pyproject.toml constraints.txt
	$(environment)
	$(PIP) -e ".[dev]"
	touch $@ .venv/runtime
