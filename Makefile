BIN := .venv/bin
# uv finds or fetches the interpreter in .python-version. Where it is not on PATH, it gets a private environment.
UV := $(or $(shell command -v uv),.uv/bin/uv)
INSTALL := $(UV) pip install --quiet --python $(BIN)/python --constraint constraints.txt
EXTRAS := baselines,ckip,deep,dev,parquet,plots,ray,serve,stanza,train
# Without cached bytecode, every process that a test starts would compile torch again.
unexport PYTHONDONTWRITEBYTECODE
export INCONG_DATA ?= $(abspath ../shared/data)

.PHONY: demo test lint models lock

demo: .venv/.installed
	$(BIN)/incong check examples/articles.jsonl

test: lint
	$(BIN)/pytest -q -n 2

lint: .venv/.installed-extras
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports --no-logo
	$(BIN)/mypy

models: .venv/.installed-extras
	for task in incongruence stance verifiers style comments; do $(BIN)/python scripts/build_$$task.py $(INCONG_DATA) || exit; done

lock: | $(UV)
	$(UV) pip compile --quiet --upgrade --all-extras --no-header --no-annotate pyproject.toml -o constraints.txt

.uv/bin/uv:
	python3 -m venv .uv
	.uv/bin/pip install --quiet uv

$(BIN)/pip: | $(UV)
	$(UV) venv --quiet --seed --clear .venv

.venv/.installed: pyproject.toml constraints.txt | $(BIN)/pip $(UV)
	$(INSTALL) --compile-bytecode --editable ".[parquet]"
	touch $@

.venv/.installed-extras: pyproject.toml constraints.txt | $(BIN)/pip $(UV)
	$(INSTALL) --editable ".[$(EXTRAS)]"
	$(BIN)/incong install dgl gensim
	$(INSTALL) --editable ".[bnlp]"
	touch $@ .venv/.installed
