"""A damaged run folder gets one clear error from every command, and stays as it was."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

from rl_control.cli import main
from rl_control.core import artifacts
from rl_control.core.artifacts import Artifact

STORED = Path(__file__).parents[1] / "experiment"
TRIALS, ENV, PLANT = "format_1", "format_1_model_free/environment", "format_1_model_free/plant"
EVALUATE, REPORT, RESUME = "evaluate {}", "report {}", "train --resume {}"
DEPLOY = "run cartpole --out {}/new --policy {}/policy.safetensors"


def cut(path):
    path.write_bytes(path.read_bytes()[:-20])


def empty(path):
    path.write_bytes(b"")


def newer(path):
    artifact = Artifact.from_bytes(path.read_bytes())
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(artifacts, "FORMAT_VERSION", 2)
        path.write_bytes(artifact.to_bytes())


def a_model(path):
    shutil.copy(STORED / TRIALS / "model.safetensors", path)


def facts(**changes):
    def edit(path):
        if path.suffix == ".json":
            return path.write_text(json.dumps(json.loads(path.read_text()) | changes))
        old = Artifact.from_bytes(path.read_bytes())
        path.write_bytes(Artifact(old.kind, old.manifest | changes, old.arrays).to_bytes())

    return edit


def arrays(change, *names):
    def edit(path):
        old = Artifact.from_bytes(path.read_bytes())
        changed = {name: change(old.arrays[name]) for name in old.arrays if name.startswith(names)}
        path.write_bytes(Artifact(old.kind, old.manifest, old.arrays | changed).to_bytes())

    return edit


def setting_from_the_future(path):
    path.write_text(path.read_text() + "    learner.novelty: 1\n")


def one_row_of_7(array):
    return np.full((1, *array.shape[1:]), 7, array.dtype)


CASES = [
    (TRIALS, "summary.json", cut, [EVALUATE, REPORT, RESUME], "summary.json: damaged"),
    (TRIALS, "summary.json", facts(format=2), [EVALUATE, REPORT, RESUME], "upgrade rl_control"),
    (TRIALS, "summary.json", facts(mode=None), [EVALUATE, REPORT, RESUME], "mode is None"),
    (TRIALS, "summary.json", facts(changes=[1]), [REPORT, RESUME], "changes is not a list of objects"),
    (TRIALS, "summary.json", lambda path: path.write_text("[" * 10**5), [REPORT], "summary.json: damaged"),
    (TRIALS, "params.yaml", empty, [EVALUATE, REPORT, RESUME], "params.yaml: settings belong under"),
    (TRIALS, "params.yaml", setting_from_the_future, [EVALUATE, REPORT, RESUME], "unknown setting 'learner.novelty'"),
    (TRIALS, "policy.safetensors", empty, [EVALUATE, RESUME, DEPLOY], "policy.safetensors: the file is empty"),
    (TRIALS, "policy.safetensors", cut, [EVALUATE, RESUME, DEPLOY], "policy.safetensors: damaged"),
    (TRIALS, "policy.safetensors", newer, [EVALUATE, RESUME, DEPLOY], "upgrade rl_control"),
    (TRIALS, "policy.safetensors", a_model, [EVALUATE, RESUME, DEPLOY], "it holds a model/gp"),
    (TRIALS, "policy.safetensors", facts(proposal={"steps": "60"}), [RESUME, DEPLOY], "steps is '60'"),
    (TRIALS, "policy.safetensors", facts(plant={}), [DEPLOY], "it lacks 'type'"),
    (TRIALS, "trials/0001.safetensors", cut, [REPORT, RESUME], "0001.safetensors: damaged"),
    (TRIALS, "trials/0001.safetensors", Path.unlink, [REPORT, RESUME], "0001.safetensors is missing"),
    (TRIALS, "trials/0001.safetensors", arrays(lambda a: a * np.nan, "states"), [REPORT, RESUME], "is not finite"),
    (TRIALS, "trials/0001.safetensors", arrays(lambda a: a[1:], "inputs"), [REPORT, RESUME], "inputs has the shape"),
    (TRIALS, "trials/0000.safetensors", arrays(lambda a: a[:, :2], "states", "obs"), [RESUME], "of another plant"),
    (PLANT, "policy.safetensors", arrays(lambda a: a[:1], "values.mom"), [RESUME], "values.moments has the shape"),
    (ENV, "checkpoint.safetensors", cut, [RESUME], "checkpoint.safetensors: damaged"),
    (ENV, "checkpoint.safetensors", a_model, [RESUME], "it holds a model/gp"),
    (ENV, "checkpoint.safetensors", facts(books={"trained": "many"}), [RESUME], "trained"),
    (ENV, "checkpoint.safetensors", arrays(one_row_of_7, "memory."), [RESUME], "not among the actions"),
    (ENV, "history.safetensors", arrays(np.ravel, "episodes"), [REPORT], "episodes has the shape"),
    ("format_1_fit", "summary.json", facts(errors={"rms": 1}), [REPORT], "has summary.json been edited?"),
    ("format_1_mission", "trials/steps-000000.safetensors", arrays(lambda a: a[:5], "time"), [REPORT], "in length"),
    (
        "format_1_model_free/grid",
        "trials/q_learning.safetensors",
        arrays(lambda a: a + 4, "actions"),
        [REPORT],
        "0 to 3",
    ),
]


@pytest.mark.parametrize(("run", "name", "damage", "commands", "message"), CASES)
def test_damage_is_refused_and_nothing_changes(run, name, damage, commands, message, tmp_path, capsys):
    def contents():
        return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}

    damage((folder := shutil.copytree(STORED / run, tmp_path / "run")) / name)
    before = contents()
    for command in commands:
        assert main([word.format(folder) for word in command.split()]) == 2
        (line,) = capsys.readouterr().err.splitlines()
        assert message in line
        assert contents() == before


@pytest.mark.parametrize(
    ("scenario", "settings", "message"),
    [
        ("cartpole_physics", "model.max_step=0.001 learner.particles=1024", "learner.particles (at least 256) x"),
        ("cartpole_physics", "model.max_step=1e-4", "learner.particles (at least 256) x"),
        ("cartpole", "task.dt=0.01 learner.particles=1024 learner.iterations=1e5", "learner.iterations x"),
        ("cartpole", "learner.propagation=moments model.max_points=5000 task.dt=0.01", "moments.evaluations x"),
        ("cartpole", "model.type=pinn model.horizon=10 model.windows=2e4", "model.windows x"),
        ("acrobot_dqn", "learner.hidden=[2048,2048] learner.batch_size=8192 learner.updates=1e4", "learner.updates x"),
        ("acrobot_dqn", "learner.hidden=[2048,2048] learner.batch_size=8192 learner.train_every=1", "/ train_every"),
        ("acrobot_ppo", "learner.hidden=[2048,2048] learner.train_every=1e5", "the network's units"),
        ("acrobot_ppo", "learner.hidden=[1000,1000] learner.train_every=1e5 learner.epochs=1e3", "learner.epochs x"),
        ("quadrotor_mavros", f"task.waypoints=[{'1,' * 6000}]", "task.waypoints: too long"),
    ],
    ids=lambda value: value[:40],
)
def test_sizes_that_are_absurd_together_are_refused(scenario, settings, message, tmp_path, capsys):
    options = [f"--set={setting}" for setting in settings.split()]
    assert main(["train", scenario, "--out", str(tmp_path / "run"), *options]) == 2
    error = capsys.readouterr().err
    assert message in error and "limit" in error and not (tmp_path / "run").exists()
