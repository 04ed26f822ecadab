PYTHON ?= python3
BIN := .venv/bin
# Only root can put a Unix socket where a chrooted Postfix finds it.
ARGS ?= $(if $(filter 0,$(shell id -u)),,--socket inet:7357@127.0.0.1)

.PHONY: run test install lint bench

run: .venv/.serving
	@sh scripts/system-packages.sh postfix
	@exec $(BIN)/spamlens serve $(ARGS)

test: install
	@sh scripts/system-packages.sh postfix tests
	$(BIN)/pytest

install: .venv/.everything

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

$(BIN)/pip:
	@sh scripts/system-packages.sh build
	$(PYTHON) -m venv .venv

.venv/.serving: setup.cfg | $(BIN)/pip
	@sh scripts/system-packages.sh build
	$(BIN)/pip install --quiet --editable .
	@touch $@

.venv/.everything: setup.cfg | $(BIN)/pip
	@sh scripts/system-packages.sh build
	$(BIN)/pip install --quiet --editable '.[train,test]'
	@touch $@ .venv/.serving

bench: install
	@test -n "$(MESSAGES)" || { echo "Name some mail: make bench MESSAGES='FOLDER [FOLDER...]'"; exit 2; }
	@sh scripts/system-packages.sh peers
	$(if $(filter 0,$(shell id -u)),,sudo) $(BIN)/python bench/throughput.py $(MESSAGES) $(BENCH_ARGS)
