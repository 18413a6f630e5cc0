"""The commands on a Gymnasium environment and on GridWorld."""

import json
import shutil
import signal
import subprocess
import sys

import numpy as np
import pytest

import rl_control
from rl_control.core.artifacts import Artifact
from rl_control.experiment import grid_practice
from rl_control.experiment.run_folder import RunFolder


def test_a_stopped_run_resumes_with_its_memory_and_optimiser(command, tmp_path):
    folder, endless = RunFolder(tmp_path), ("--set=experiment.test_every=0", "--set=env.max_steps=50")
    arguments = [sys.executable, "-m", "rl_control", "train", "gym_cartpole_dqn", "--out", tmp_path, *endless]
    with subprocess.Popen(arguments, stdout=subprocess.PIPE, text=True) as process:
        next(line for line in process.stdout if "mean return" in line)
        process.send_signal(signal.SIGINT)
        assert process.wait(60) == 0
    stopped, before = folder.summary(), Artifact.from_bytes(folder.checkpoint.read_bytes()).arrays
    assert stopped["status"] == "stopped"
    result = command("train", "--resume", tmp_path, f"--set=experiment.max_steps={stopped['env_steps'] + 64}")
    assert result.returncode == 0, result.stderr
    after, kept = Artifact.from_bytes(folder.checkpoint.read_bytes()).arrays, len(before["memory.cut"])
    assert len(after["memory.cut"]) == kept + 64
    np.testing.assert_array_equal(after["memory.observations"][:kept], before["memory.observations"])
    learner = folder.scenario().learner
    assert after["values.count"] - before["values.count"] == 64 // learner.train_every * learner.updates
    assert folder.report.read_text().count("data:image/gif") == 3
    assert command("evaluate", tmp_path, "--starts=3").stdout.startswith("mean return")
    assert "cannot change" in command("train", "--resume", tmp_path, "--set=learner.hidden=[8]").stderr


def test_ctrl_c_keeps_what_was_learned_and_writes_the_report(command, tmp_path, monkeypatch):
    practise, made = grid_practice.practise, []

    def interrupted(*arguments):
        made.append((result := practise(*arguments))[1])
        if len(made) == 50:
            raise KeyboardInterrupt
        return result

    monkeypatch.setattr(grid_practice, "practise", interrupted)
    assert command("train", "gridworld", "--out", tmp_path).returncode == 0
    summary = json.loads((tmp_path / "summary.json").read_text())
    assert (summary["status"], summary["env_steps"]) == ("stopped", sum(made))
    assert rl_control.load_policy(tmp_path / "policy.safetensors").actions.shape == (8, 8)
    assert "Q-learning, episode 1:" in (tmp_path / "report.html").read_text()


def test_a_run_on_a_large_map_file_outlives_that_file_and_can_move(command, tmp_path):
    (source := tmp_path / "source").mkdir()
    (source / "big.txt").write_text("\n".join(["S" + "." * 299, *["." * 300] * 298, "." * 299 + "G"]))
    (source / "big.yaml").write_text(
        "/**:\n  ros__parameters:\n    grid: {map: big.txt, slip: 0}\n"
        "    learner: {type: value_iteration, compare: false}\n"
    )
    assert command("train", source / "big.yaml", "--out", tmp_path / "run").returncode == 0
    shutil.rmtree(source)
    moved = (tmp_path / "run").rename(tmp_path / "moved")
    assert command("evaluate", moved).returncode == 0
    assert json.loads((moved / "evaluation.json").read_text())["value"] == pytest.approx(0.99**597)
    assert (moved / "report.html").stat().st_size < 10**6
