import json
import os
import re
import shutil
import signal
import subprocess
import sys
from statistics import median
from urllib.parse import unquote

import psutil
import pytest

from benchmarks.harness import wait_for
from rl_control.experiment.batch import run_of
from rl_control.experiment.run_folder import BATCH, RunFolder
from rl_control.report import batch_page

UNTESTED = "--set=experiment.test_every=0", "--set=env.max_steps=10"
ENVIRONMENT = """
from pathlib import Path
from gymnasium import register
from gymnasium.envs.classic_control import CartPoleEnv

class Watched(CartPoleEnv):
    steps = 0

    def step(self, action):
        self.steps += 1
        if self.steps == 200:
            Path("playing").touch()
        return super().step(action)

    def render(self):
        raise NotImplementedError

    def close(self):
        if self.steps and Path("fail once").exists():
            Path("fail once").unlink()
            raise ZeroDivisionError("<once>")

register("Watched-v0", Watched)
"""


@pytest.fixture
def watched(tmp_path, monkeypatch):
    """The arguments for two seeds on an environment that tells when it is being played, and fails on request."""
    (tmp_path / "watched.py").write_text(ENVIRONMENT)
    monkeypatch.syspath_prepend(tmp_path)
    return "train", "gym_cartpole_dqn", "--seeds=2", "--workers=1", "--set=env.id=watched:Watched-v0", *UNTESTED


def links(page):
    return [(page.parent / unquote(link)).resolve() for link in re.findall(r'href="([^"]*)', page.read_text())]


def statuses(folder):
    return [row["status"] for row in folder.summary()["runs"]]


@pytest.mark.usefixtures("trained", "flown")  # so that it waits for the kernels which other workers are compiling
@pytest.mark.parametrize(
    "arguments",
    [
        ["cartpole", "--set=experiment.max_experience=1.5", "--set=task.horizon=0.5", "--set=learner.plans=2"],
        ["unicycle"],
        ["gym_cartpole_dqn", "--set=experiment.max_steps=1200", *UNTESTED],
        ["gridworld", "--set=learner.steps=200000", "--set=learner.compare=false"],
    ],
    ids=lambda arguments: arguments[0],
)
def test_a_seed_gives_what_it_gives_alone_even_after_another_in_the_same_worker(command, tmp_path, arguments):
    result = command("train", *arguments, "--seed=4", "--seeds=2", "--workers=1", "--out=many")
    lone_result = command("train", *arguments, "--seed=5", "--out=lone")
    batch, lone = RunFolder(tmp_path / "many"), RunFolder(tmp_path / "lone")
    first, second, summary = run_of(batch, 4), run_of(batch, 5), batch.summary()
    assert {path.name for path in second.path.iterdir()} == {path.name for path in lone.path.iterdir()}
    assert second.params.read_bytes() == lone.params.read_bytes()
    assert first.policy.read_bytes() != second.policy.read_bytes() == lone.policy.read_bytes()
    for key in ("status", "reason", "seed", "experience_s", "interaction_s"):
        assert summary["runs"][1][key] == second.summary()[key] == lone.summary()[key]
    assert (result.returncode, result.stderr) == (int("unsolved" in statuses(batch)), "")
    assert result.returncode >= lone_result.returncode
    assert summary["medians"]["compute_s"] == median(run.summary()["compute_s"] for run in (first, second))
    assert re.findall(r"(?m)^ *(seed|4|5|median)  ", result.stdout) == ["seed", "4", "5", "median"]
    assert links(batch.report) == [first.report, second.report] and batch.report.read_text().count("<img") == 2


def test_a_batch_is_extended_redrawn_and_evaluated(command, tmp_path):
    (tmp_path / "maze.txt").write_text("S..\n.B.\n..G\n")
    (tmp_path / "maze.yaml").write_text("/**: {ros__parameters: {grid: {map: maze.txt}, learner: {compare: false}}}")
    batch = RunFolder(tmp_path / "a #1%")
    planning = "--set=learner.type=value_iteration"
    assert command("train", "maze.yaml", planning, "--seeds=7-8", "--workers=1", "--out", batch.path).returncode == 0
    kept = run_of(batch, 7).summary()
    run_of(batch, 7).report.unlink()
    for arguments, message in (
        (["train", "--seeds=1", "--resume"], "drops none"),
        (["train", "--seeds=8-12", "--resume"], "experiment.seed cannot change"),
        (["train", "--set=learner.discount=0.5", "--resume"], "learner.discount cannot change"),
        (["run", "--resume"], "many seeds"),
        (["report", "--gif"], "many seeds"),
        (["tune", "--resume"], "not a study"),
    ):
        result = command(*arguments, batch.path)
        assert result.returncode == 2 and message in result.stderr
    assert command("train", "maze.yaml", "--resume", batch.path, "--seeds=3", "--workers=1").returncode == 0
    assert statuses(batch) == ["solved"] * 3 and batch.summary()["solved"] and run_of(batch, 7).summary() == kept

    assert command("report", batch.path, "--out=elsewhere").returncode == 0
    assert links(tmp_path / "elsewhere" / "report.html") == [run_of(batch, seed).report for seed in (7, 8, 9)]

    run_of(batch, 8).policy.unlink()
    result = command("evaluate", batch.path, "--starts=5")
    assert result.returncode == 1 and "holds no policy" in result.stdout and "2 of 3 seeds are good" in result.stdout
    runs = json.loads((batch.path / "evaluation.json").read_text())["runs"]
    assert [(run["good"], run.get("starts")) for run in runs] == [(True, 5), (False, None), (True, 5)]

    run_of(batch, 9).update_summary(methods={})
    assert command("report", batch.path).returncode == 0
    assert "of 3 seeds, 2 solved, 1 faulted" in batch.report.read_text() and "is damaged" in batch.report.read_text()
    batch.update_summary(seeds=["../elsewhere"])
    for way in (["evaluate"], ["report"], ["train", "--resume"]):
        assert "summary.json is damaged" in command(*way, batch.path).stderr


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_a_stop_or_a_kill_saves_the_run_under_way_and_leaves_no_worker(command, watched, tmp_path, number):
    batch = RunFolder(tmp_path / "my runs")
    run = run_of(batch, 0)
    arguments = [sys.executable, "-m", "rl_control", *watched, "--out=my runs"]
    with subprocess.Popen(arguments, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        try:
            wait_for((tmp_path / "playing").exists)
            (worker,) = psutil.Process(process.pid).children()
            assert os.getsid(worker.pid) == os.getsid(0) and os.getpgid(worker.pid) == worker.pid
        finally:
            process.send_signal(number)
        output, errors = process.communicate()  # the worker shares the second, so it has ended too
    assert errors == "" and run.summary()["status"] == "stopped" and run.checkpoint.exists()
    if number == signal.SIGINT:
        assert (process.returncode, statuses(batch), worker.is_running()) == (0, ["stopped", "waiting"], False)
        assert "--resume 'my runs'" in output and links(batch.report) == [run.report]
    before = run.summary()
    more = f"--set=experiment.max_steps={before['env_steps'] + 64}"
    assert carry_on(command, batch, more) == (0, ["trained", "trained"])
    assert (run.summary()["id"], run.summary()["env_steps"]) == (before["id"], before["env_steps"] + 64)


def carry_on(command, batch, *arguments):
    return command("train", "--resume", batch.path, "--workers=1", *arguments).returncode, statuses(batch)


def test_one_seeds_fault_spares_the_others_and_is_tried_again(command, watched, tmp_path):
    (tmp_path / "fail once").touch()
    result = command(*watched, "--set=experiment.max_steps=100", "--out=many")
    batch = RunFolder(tmp_path / "many")
    assert (result.returncode, result.stderr) == (1, "rl-control: seed 0: ZeroDivisionError('<once>')\n")
    assert statuses(batch) == ["faulted", "trained"] and "&lt;once&gt;" in batch.report.read_text()
    assert batch.summary()["medians"]["compute_s"] == run_of(batch, 1).summary()["compute_s"]
    assert carry_on(command, batch) == (0, ["trained", "trained"])


def test_a_run_that_has_ended_goes_on_only_under_new_settings(command, root, tmp_path):
    stored = RunFolder(root / "test" / "experiment" / "format_1_model_free" / "plant")
    batch = RunFolder.create(tmp_path / "many", stored.scenario(), BATCH, seeds=[0], runs=[])
    shutil.copytree(stored.path, (run := run_of(batch, 0)).path)
    assert carry_on(command, batch) == (1, ["unsolved"]) and run.summary() == stored.summary()
    assert carry_on(command, batch, "--set=experiment.max_experience=4") == (1, ["unsolved"])
    assert run.summary()["experience_s"] == 4 > stored.summary()["experience_s"]


def test_the_plot_shows_tests_where_there_are_any_and_leaves_out_a_damaged_run(root, tmp_path):
    stored = RunFolder(root / "test" / "experiment" / "format_1_model_free" / "environment")
    batch = RunFolder.create(tmp_path / "many", stored.scenario(), BATCH, seeds=[0, 1], runs=[])
    sound, damaged = (RunFolder(shutil.copytree(stored.path, run_of(batch, seed).path)) for seed in (0, 1))
    damaged.history.write_bytes(b"")
    for tested, label in ((10.0, b"return in tests"), (None, b"return in training")):
        for run in (sound, damaged):
            run.update_summary(test_return=tested)
        assert label in batch_page.contents(batch, stored.scenario(), batch.report)[0]["curves"]
