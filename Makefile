PYTHON ?= python3
VENV ?= .venv
BIN := $(abspath $(VENV))/bin
# The service cannot read home folders, so it runs on the system's Python.
SYSTEM_PYTHON ?= /usr/bin/python3
REQUIRE_VERSION := -c 'import sys; (3, 11) <= sys.version_info < (3, 14) or \
	sys.exit("csi-sense needs Python 3.11 to 3.13, but %s is %d.%d" % (sys.executable, *sys.version_info[:2]))'
UNINSTALLED := $(SYSTEM_PYTHON) $(REQUIRE_VERSION) && PYTHONPATH=daemon $(SYSTEM_PYTHON) -B
IN_VENV := PATH="$(BIN):$$PATH:/usr/sbin"
SLOW := $(IN_VENV) pytest -m slow -v -rP --timeout 3600
DRY := $(if $(DRY_RUN),--dry-run)

.PHONY: help demo test lint format check-pi install uninstall purge restore-wifi \
	check-systemd check-aarch64 check-home-assistant check-wheel check-slow \
	models comparison bench bench-long fuzz screenshots clean

help: ## List these targets
	@awk -F ':.*## ' '/^[a-z0-9-]+:.*## / {printf "  %-22s %s\n", $$1, $$2}' Makefile

demo: $(VENV)/.demo ## Watch a simulated person through the real daemon; needs no Pi
	@$(BIN)/csi-sense demo

# More workers than a small machine has cores, because most tests wait on real processes.
test: lint ## Run ruff, mypy and the tests
	$(IN_VENV) pytest --numprocesses 3

lint: $(VENV)/.dev ## Run only ruff, mypy and the check of the layers
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	PYTHONPATH=daemon:training $(BIN)/lint-imports --no-cache

format: $(VENV)/.dev ## Format the code
	$(BIN)/ruff check --fix
	$(BIN)/ruff format

check-pi: ## Say whether this Pi can run Nexmon CSI
	@$(UNINSTALLED) -m firmware_setup check

install: ## Install or upgrade the service (sudo)
	@$(UNINSTALLED) systemd/install.py install $(DRY)

uninstall: ## Remove it, keeping config and calibration (sudo)
	@$(UNINSTALLED) systemd/install.py uninstall $(DRY)

purge: ## Remove those too (sudo)
	@$(UNINSTALLED) systemd/install.py purge $(DRY)

restore-wifi: ## Go back to stock firmware and ordinary Wi-Fi (sudo)
	@$(UNINSTALLED) -m firmware_setup restore $(DRY)

check-systemd: $(VENV)/.dev ## Install, set up, upgrade and uninstall in a container (sudo)
	$(SLOW) tests/system/test_systemd.py

check-aarch64: $(VENV)/.dev ## Compare the wheel's labels on an emulated Pi 4 processor (sudo)
	$(SLOW) tests/system/test_aarch64.py

check-home-assistant: $(VENV)/.dev ## Check discovery and controls with Home Assistant's own code
	$(SLOW) tests/mqtt/test_home_assistant_schemas.py

check-wheel: $(VENV)/.dev ## Install from a wheel and from git, outside the checkout
	$(SLOW) tests/cli/test_installed.py

check-slow: $(VENV)/.dev ## Run the tests that take longest
	$(SLOW) tests/pi tests/service tests/history tests/calibration tests/pipeline tests/training \
		tests/cli/test_commands.py

models: $(VENV)/.dev ## Rebuild the shipped models from PUBLIC=folder (an hour)
	for name in zprcn mba; do \
		$(BIN)/csi-sense-train build models/$$name.tflite --recipe $$name \
			--public "$(or $(PUBLIC),$(error name the public data sets' folder with PUBLIC=))" || exit; \
	done

comparison: $(VENV)/.dev ## Compare every method on Proto-CSNet in DATA=folder (many hours)
	$(BIN)/csi-sense-train compare "$(or $(DATA),$(error name the Proto-CSNet folder with DATA=))"

bench: $(VENV)/.bench ## Measure speed and memory (10 minutes; needs GNU time)
	$(IN_VENV) python -m benchmarks

bench-long: $(VENV)/.bench ## Measure big files, a day of memory and the other commands (15 minutes)
	$(IN_VENV) python -m benchmarks --long

fuzz: $(VENV)/.fuzz ## Fuzz the parsers
	$(IN_VENV) python tests/fuzz/run_atheris.py

screenshots: $(VENV)/.dev ## Redraw the pictures in docs/images
	$(SLOW) tests/dashboard/test_screenshots.py

clean: ## Remove the environment and build output
	rm -rf $(VENV) build dist *.egg-info

$(BIN)/uv:
	@$(PYTHON) $(REQUIRE_VERSION)
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet --disable-pip-version-check uv

$(VENV)/.demo $(VENV)/.dev $(VENV)/.bench $(VENV)/.fuzz: $(VENV)/.%: pyproject.toml | $(BIN)/uv
	@echo "Installing into $(VENV); the first time takes a minute or two."
	$(BIN)/uv pip install --quiet --compile-bytecode --python $(BIN)/python --editable ".[$*]"
	@touch $@
