VENV := .venv
CONSTRAINTS := constraints.txt
TESTS :=
ONLY :=
WORKERS := 3
BIN := $(VENV)/bin

# Asked outside the checkout, where pyenv does not follow .python-version.
USUAL_PYTHON = $(shell cd / && python3 -c 'import sys; print(sys.executable)')

# With ROS 2 sourced, use its Python and rclpy. Otherwise take the wheels, where they exist.
ifdef ROS_DISTRO
PYTHON ?= $(USUAL_PYTHON)
VENV_FLAGS := --system-site-packages
EXTRAS := postgres,test,lint
else
PYTHON ?= $(or $(shell command -v python$(file < .python-version)),$(USUAL_PYTHON))
EXTRAS := ros,postgres,test,lint
endif

# The ROS wheels set these when they restart Python. Inherited, they would point at another environment's libraries.
ifdef _ROS_WHEELS_BOOTSTRAP_COMPLETE
unexport _ROS_WHEELS_BOOTSTRAP_COMPLETE LD_LIBRARY_PATH
endif

.PHONY: demo test lint bench venv

demo: venv
	@if $(BIN)/python -c 'import rclpy' 2>/dev/null; then \
		exec $(BIN)/rl-control run cartpole; \
	else \
		echo "ROS 2 is not installed and has no wheels for this machine, so the demo runs in one process: rl-control train"; \
		exec $(BIN)/rl-control train cartpole; \
	fi

test: venv
	$(BIN)/python -m pytest -n $(WORKERS) $(TESTS)

lint: venv
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

bench: venv
	$(BIN)/python -m pip install --quiet -c $(CONSTRAINTS) -e '.[bench]'
	$(BIN)/python -m benchmarks $(ONLY)

venv: $(VENV)/installed

$(VENV)/installed: setup.py $(CONSTRAINTS)
	test -x $(BIN)/python || $(PYTHON) -m venv $(VENV_FLAGS) $(VENV)
	touch $(VENV)/COLCON_IGNORE
	$(BIN)/python -m pip install --quiet -c $(CONSTRAINTS) -e '.[$(EXTRAS)]'
	touch $@
