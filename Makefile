PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/pip install --quiet --constraint constraints.txt --editable

.PHONY: run install test lint

run: .venv/.service
	$(BIN)/oddnodes serve --demo

install: .venv/.tools

test: .venv/.tools
	$(BIN)/pytest --numprocesses 2 --dist loadfile

lint: .venv/.tools
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/.service: pyproject.toml constraints.txt | $(BIN)/pip
	$(INSTALL) .
	touch $@

.venv/.tools: pyproject.toml constraints.txt | $(BIN)/pip
	$(INSTALL) '.[s3,cluster,test,lint]'
	touch $@ .venv/.service
