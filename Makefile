PYTHON ?= python3
BIN := .venv/bin
# uv finds or fetches the two Pythons: that of .python-version, and the older one that PsychoPy needs.
UV := .uv/bin/uv

.PHONY: demo play web test lint

demo: .venv/has-server
	$(BIN)/faceserver demo

play: .venv/has-server .venv/booth/ready
	$(BIN)/faceserver demo --play

web: .venv/has-server
	$(BIN)/faceserver demo --web

test: .venv/has-dev .venv/booth/ready
	$(BIN)/pytest --numprocesses 2

lint: .venv/has-dev node_modules
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	npm run --silent lint

node_modules: package-lock.json
	npm ci --silent
	touch $@

.venv/has-%: pyproject.toml .venv/pyvenv.cfg
	$(UV) pip install --quiet --compile-bytecode --python .venv --editable '.[$*]'
	touch $@

.venv/booth/ready: client/pyproject.toml .venv/pyvenv.cfg
	$(UV) venv --quiet --clear --no-project --python '>=3.11,<3.13' .venv/booth
	$(UV) pip install --quiet --compile-bytecode --python .venv/booth --editable client
	rm -r .venv/booth/lib/*/site-packages/facecommon  # a copy, which would hide edits to common/
	touch $@

.venv/pyvenv.cfg: .python-version | $(UV)
	$(UV) venv --quiet --clear --seed .venv

$(UV):
	$(PYTHON) -m venv .uv
	.uv/bin/pip install --quiet uv
