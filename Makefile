# `make demo` and `make test` set up what they need. Everything lands in .venv.
PYTHON ?= python3
BIN := $(CURDIR)/.venv/bin
# A system ROS brings its own NumPy, which the pinned versions would hide.
INSTALL := "$(BIN)/python" -m pip install --quiet --disable-pip-version-check \
	$(if $(ROS_DISTRO),,--constraint constraints.txt)
INTERFACES := $(wildcard ros2_ws/src/motorcade_msgs/msg/* ros2_ws/standins/*/*/*)

.PHONY: setup setup-train setup-dev demo test lint pytest colcon-test

setup: .venv/core.done
setup-train: .venv/train.done
setup-dev: .venv/dev.done

.venv/core.done: pyproject.toml constraints.txt scripts/setup_ros.py $(INTERFACES)
	$(PYTHON) -m venv $(if $(ROS_DISTRO),--system-site-packages) .venv
	$(INSTALL) --editable .
	"$(BIN)/python" scripts/setup_ros.py
	"$(BIN)/python" -m motorcade.simulation.warm_up
	@touch $@

.venv/train.done: .venv/core.done
	$(INSTALL) --editable '.[train]'
	@touch $@

.venv/dev.done: .venv/train.done
	$(INSTALL) --editable '.[dev]'
	@touch $@

demo: setup
	"$(BIN)/motorcade" run navigation
	"$(BIN)/motorcade" run parking
	@echo "Open each report above in a browser to watch the cars."

test: lint pytest colcon-test

lint: setup-dev
	"$(BIN)/ruff" check .
	"$(BIN)/ruff" format --check .
	"$(BIN)/mypy"

pytest: setup-dev
	"$(BIN)/pytest"

colcon-test: setup-dev
	"$(BIN)/python" scripts/colcon_test.py
