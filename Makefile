PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
# Extras that only slow tests need.
HEAVY := xgboost,lightgbm,catboost,survival

# Libraries are compiled as they are first imported, which takes half as long as compiling them all.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test slow encoders browsers docs lint lock

demo: $(VENV)/.made
	$(BIN)/planner demo

test: $(VENV)/.made
	$(BIN)/pytest -q -n auto --dist loadfile --ignore tests/desk -m "not slow"

slow: $(VENV)/.made
	$(BIN)/python -m pip install --quiet --constraint requirements.lock --editable '.[$(HEAVY)]'
	$(BIN)/pytest -q -n auto --dist loadfile --ignore tests/desk -m slow

# The real pretrained models, in an environment of their own. They are downloaded on first use.
# To get the CPU build of torch on Linux, point pip at PyTorch's index for it.
TORCH ?= torch==2.13.0
encoders:
	$(PYTHON) -m venv $(VENV)-encoders
	$(VENV)-encoders/bin/python -m pip install --quiet '$(TORCH)'
	$(VENV)-encoders/bin/python -m pip install --quiet --constraint requirements.lock \
		--editable '.[pretrained,test]'
	$(VENV)-encoders/bin/python -c 'import sentence_transformers'
	$(VENV)-encoders/bin/pytest -q tests/encoders "tests/test_manual.py::test_a_how_to[pretrained-encoder]"

# The supervisor's desk, the printed page and the manual, in the system's Chromium and Firefox.
browsers: $(VENV)/.made docs
	$(BIN)/pytest -q tests/desk

# The manual as a site, in dist/site. It needs none of the package's own libraries.
SPHINX := sphinx==9.0.4 myst-parser==5.2.1 furo==2025.12.19 sphinx-copybutton==0.5.2 \
	sphinx-external-toc==1.1.0
docs: $(VENV)-docs/.made
	$(VENV)-docs/bin/sphinx-build --quiet --fail-on-warning --fresh-env \
		--doctree-dir dist/doctrees docs dist/site

$(VENV)-docs/.made: Makefile
	$(PYTHON) -m venv $(VENV)-docs
	$(VENV)-docs/bin/python -m pip install --quiet $(SPHINX)
	touch $@

lint: $(VENV)/.made
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

# Every extra but `pretrained`, whose torch comes in several builds.
LOCKED = $(addprefix --extra ,all test lint $(subst $(COMMA), ,$(HEAVY)))
COMMA := ,

# Needs uv. Run it after changing the dependencies in pyproject.toml.
lock:
	uv pip compile pyproject.toml $(LOCKED) --universal --python-version 3.11 \
		--no-header --no-annotate --quiet --output-file requirements.lock

$(VENV)/.made: pyproject.toml requirements.lock
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet --no-compile --constraint requirements.lock \
		--editable '.[all,test,lint]'
	touch $@
