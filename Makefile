# Each target makes its own virtual environment in .venv, with only what it needs.
PYTHON ?= python3
BIN := .venv/bin
GAZEWARD_DATA ?= ../shared/data
export GAZEWARD_DATA
# The labs' other two sets are excerpts of the sittings.
LABS := lookatpoint-dots marseille-pursuit mathot-saccades nantes-video stanford-depth zhejiang-phone
TRAINING := $(foreach set,gazebase bioeye bioeye-more gazebase-tasks,"$(GAZEWARD_DATA)/$(set)") \
	$(foreach set,$(LABS),--labs "$(GAZEWARD_DATA)/labs/$(set)") --labs build/sittings
FOLDS := $(foreach fold,1 2 3 4,build/fold$(fold))
BENCHMARKS := reading audit_speed evaluate desk wheels

.PHONY: demo test test-full test-desktop test-windows lint model accuracy bench

demo: .venv/base.installed
	$(BIN)/gazeward demo

test: .venv/test.installed
	$(BIN)/pytest -n 2 --dist worksteal -m "not full"

# Also needs chromium, dbus-daemon, python3-dbusmock, mosquitto, node and systemd-analyze; a test skips where its program is missing.
test-full: .venv/full.installed
	$(BIN)/pytest -n 2 -m full

# The lock under real systemd, logind and X11 lockers, in qemu. tests/desktop/run.sh says what it needs.
test-desktop:
	PYTHON=$(PYTHON) tests/desktop/run.sh

# Windows CPython under Wine. tests/windows/run.sh says what it needs.
test-windows:
	PYTHON=$(PYTHON) tests/windows/run.sh

lint: .venv/full.installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

model: .venv/neural.installed build/sittings
	$(BIN)/gazeward train $(TRAINING) --checkpoints build/checkpoints --out agent/gazeward_agent/shipped_model

accuracy: .venv/neural.installed build/sittings $(FOLDS:=/manifest.json)
	$(BIN)/python benchmarks/sittings.py
	$(BIN)/python benchmarks/sittings.py luebeck-twodays ohio-saccades
	$(BIN)/python benchmarks/labs.py
	$(BIN)/python benchmarks/participant.py
	$(BIN)/python benchmarks/keep_fresh.py
	set -e; for name in accuracy seat check audit tricks; do $(BIN)/python benchmarks/$$name.py $(FOLDS); done

build/sittings: | .venv/base.installed
	$(BIN)/python "$(GAZEWARD_DATA)/sittings/unpack" $@.part
	mv $@.part $@

build/fold%/manifest.json: agent/gazeward_agent/shipped_model/manifest.json | .venv/neural.installed build/sittings
	$(BIN)/gazeward train $(TRAINING) --checkpoints build/checkpoints --skip-papers --hold-out $*/4 --out $(@D)

# `make bench AGAINST=COMMIT` measures that commit too, in turns with the present code.
bench: .venv/bench.installed build/sittings
	$(BIN)/python benchmarks/speed.py $(if $(AGAINST),--against $(AGAINST))
	set -e; for name in $(BENCHMARKS); do $(BIN)/python benchmarks/$$name.py; done

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/base.installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

.venv/%.installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable ".[$*]"
	touch $@
