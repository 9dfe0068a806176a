PYTHON ?= python3
BIN := .venv/bin
READY := .venv/.ready

.PHONY: demo test lint lock

demo: $(READY)
	$(BIN)/arimaflow sample configs
	$(BIN)/arimaflow run configs/demo.yaml

test: $(READY)
	$(BIN)/pytest -q -n 2 --dist loadfile

# mypy cannot follow setuptools' package-dir, so it reads a copy laid out as the wheel is.
lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	rm -rf build/layout && mkdir -p build/layout
	cp -Rp arimaflow build/layout/ && cp -Rp flows tasks build/layout/arimaflow/
	cd build/layout && ../../$(BIN)/mypy --config-file ../../pyproject.toml --cache-dir ../../.mypy_cache -p arimaflow
	cd build/layout && ../../$(BIN)/lint-imports --config ../../pyproject.toml --no-cache

lock:
	$(BIN)/uv pip compile -q --universal --python-version 3.11 --no-annotate --no-header \
		--all-extras --group dev pyproject.toml -o requirements.lock

$(READY): pyproject.toml requirements.lock
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	test -x $(BIN)/uv || ($(BIN)/python -m ensurepip && $(BIN)/python -m pip install -q uv)
	$(BIN)/uv pip install -q --compile-bytecode --python $(BIN)/python -r requirements.lock -e .
	touch $@
