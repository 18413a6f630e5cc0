"""Every cell of the table of methods and plants, at the least cost that still makes it learn once."""

from pathlib import Path

import numpy as np
import pytest

import rl_control
from rl_control.core.errors import InputError
from rl_control.experiment import procedures
from rl_control.experiment import scenario as scenarios
from rl_control.experiment.checks import check_plant
from rl_control.experiment.run_folder import RunFolder

PILCO = {"learner.type": "pilco", "model.type": "gp"}
METHODS = {
    "PILCO": PILCO,
    "Physics prior": PILCO | {"model.type": "pinn"},
    "Moments": PILCO | {"learner.propagation": "moments"},
    "Interval MPC": {"learner.type": "interval_mpc"},
    **{name: {"learner.type": name.lower()} for name in ("DQN", "DDPG", "PPO", "REINFORCE")},
    "Tabular": {"learner.type": "q_learning"},
}


def cells():
    lines = (Path(__file__).parents[2] / "docs" / "methods.md").read_text("utf-8").partition("| Plant |")[2].split("\n")
    head, _, *rows = ([cell.strip(" `") for cell in line.split("|")] for line in lines if "|" in line)
    return [(row[2], method, bool(mark)) for row in rows for method, mark in zip(head[1:-1], row[3:-1], strict=True)]


def pairs(supported, fitting):
    return [cell[:2] for cell in cells() if cell[2] == supported and (cell[1] == "fit") == fitting]


@pytest.fixture
def source(examples):
    return lambda name: examples.get(Path(name).stem, name)


def combined(source, method):
    """The scenario's plant and task, with nothing of its own method unless that is the one wanted."""
    name, values = scenarios.values_of(source, {})
    if method != "Interval MPC":
        values = {key: value for key, value in values.items() if not key.startswith(("learner.", "model."))}
    if method == "DQN" and name != "gym_cartpole_dqn" and "grid.map" not in values:
        values["learner.forces"] = [-0.1, 0.1]
    chosen = scenarios.build(name, values | METHODS[method])
    check_plant(chosen, simulated=True)
    return chosen


@pytest.mark.parametrize(("name", "method"), pairs(supported=True, fitting=False))
def test_it_learns_a_policy_that_acts(source, briefly, tmp_path, name, method):
    scenario = (whole := combined(source(name), method)).changed(briefly(whole))
    folder = RunFolder.create(tmp_path, scenario, "train")
    procedures.train(folder, scenario, print)
    summary = folder.summary()
    assert summary["status"] in ("solved", "unsolved", "trained") and not summary.get("failed_updates")
    assert summary["env_steps"] > 0 and rl_control.load_policy(folder.policy).dt > 0
    assert np.isfinite([x for x in vars(procedures.evaluate(folder, scenario, 1)).values() if x is not None]).all()


@pytest.mark.parametrize(("name", "method"), pairs(supported=False, fitting=False))
def test_an_empty_cell_is_refused(source, name, method):
    with pytest.raises(InputError):
        combined(source(name), method)


@pytest.mark.parametrize("name", [name for name, _ in pairs(supported=True, fitting=True)])
def test_it_fits_a_model_that_predicts(source, command, record, cheapest, tmp_path, name):
    scenario, fitted = scenarios.load(source(name)), scenarios.load_for_fitting(source(name)).values()
    data, window = record(scenario, tmp_path / "data.csv"), f"--window={4 * scenario.task.dt}"
    settings = {key: value for key, value in cheapest.items() if key.startswith("model.") and key in fitted}
    settings |= {key: "''" for key in fitted if key.startswith("data.columns.") and key.endswith(".name")}
    options = [f"--set={key}={value}" for key, value in settings.items()]
    result = command("fit", source(name), data, "--out", tmp_path / "fit", window, *options)
    assert result.returncode == 0, result.stderr
    row, size = np.loadtxt(data, delimiter=",", skiprows=1)[0, 1:], len(scenario.plant.space.states)
    assert np.isfinite(
        rl_control.load_model(tmp_path / "fit/model.safetensors").rollout(row[:size], [row[size:]])
    ).all()


@pytest.mark.parametrize("name", [name for name, _ in pairs(supported=False, fitting=True)])
def test_there_is_nothing_to_fit(command, name):
    result = command("fit", name, "data.csv")
    assert result.returncode == 2 and "has no plant" in result.stderr
