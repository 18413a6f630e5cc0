"""What a released version stored must open in every later one. Never regenerate these files."""

import shutil
from pathlib import Path

import numpy as np
import pytest
from gymnasium import make

import rl_control
from rl_control.core.artifacts import Artifact
from rl_control.experiment import procedures
from rl_control.experiment.env_history import History
from rl_control.experiment.evaluation import evaluate
from rl_control.experiment.run_folder import RunFolder
from rl_control.experiment.trial import TrialRecord
from rl_control.report.page import write_report
from rl_control.tuning.study import tune


def test_a_run_folder_of_format_1_opens_whole(tmp_path):
    folder = RunFolder(Path(__file__).with_name("format_1"))
    records = folder.trials()
    assert len(records) == len(folder.summary()["trials"])
    assert evaluate(folder.scenario(), rl_control.load_policy(folder.policy), starts=5).good
    episode = records[-1].episode
    predicted = rl_control.load_model(folder.model).rollout(episode.states[0], episode.inputs[:10])
    np.testing.assert_allclose(predicted[:, :2], episode.states[1:11, :2], atol=0.05)
    write_report(folder, tmp_path / "report.html")
    assert "solved" in (tmp_path / "report.html").read_text()


@pytest.mark.parametrize("method", ["particles", "moments"])
def test_the_policies_and_models_of_each_method_act_and_predict_as_when_saved(method):
    folder = Path(__file__).with_name("format_1_methods") / method
    episode = TrialRecord.from_artifact(Artifact.from_bytes((folder / "trial.safetensors").read_bytes())).episode
    policy = rl_control.load_policy(folder / "policy.safetensors")
    np.testing.assert_allclose([policy.act(state) for state in episode.observed[:-1]], episode.inputs, atol=1e-3)
    predicted = rl_control.load_model(folder / "model.safetensors").rollout(episode.states[0], episode.inputs[:6])
    np.testing.assert_allclose(predicted[:, :2], episode.states[1:7, :2], atol=0.05)


def test_a_mission_of_format_1_opens_whole(tmp_path):
    folder = RunFolder(Path(__file__).with_name("format_1_mission"))
    steps = folder.track("steps").read()
    predicted = rl_control.load_model(folder.model).rollout(steps["state"][-3], steps["command"][-3:-1])
    np.testing.assert_allclose(predicted, steps["state"][-2:], atol=0.01)
    assert rl_control.load_policy(folder.policy).act([1.0, 0.0, 0.0]).shape == (2,)
    write_report(folder, tmp_path / "report.html")
    assert "The goal was reached after 13 steps" in (tmp_path / "report.html").read_text()


def test_a_fit_of_format_1_opens_whole(tmp_path):
    folder = RunFolder(Path(__file__).with_name("format_1_fit"))
    shown, model = folder.track("predictions").read(), rl_control.load_model(folder.model)
    np.testing.assert_allclose(
        model.rollout(shown["measured"][0, 0], shown["inputs"][0]), shown["predicted"][0], atol=1e-4
    )
    write_report(folder, tmp_path / "report.html")
    assert "cart_mass" in (tmp_path / "report.html").read_text()


@pytest.fixture
def model_free(tmp_path):
    """A copy, since these runs are carried on."""
    copy = shutil.copytree(Path(__file__).with_name("format_1_model_free"), tmp_path / "copy")
    return lambda name: RunFolder(copy / name)


def test_a_gymnasium_run_of_format_1_acts_as_when_saved_and_resumes(model_free):
    folder = model_free("environment")
    play, policy, env = (
        History.read(folder.history).plays[-1],
        rl_control.load_policy(folder.policy),
        make("CartPole-v1"),
    )
    seen = env.reset(seed=play.seed)[0]
    for action in play.actions[:30]:
        assert policy.act(seen) == action
        seen = env.step(action)[0]
    before = folder.summary()
    more = {"experiment.test_every": 0, "experiment.max_episodes": before["episodes"] + 2}
    procedures.train(folder, folder.scenario(more), print)
    assert folder.summary()["updates"] > before["updates"]
    write_report(folder, folder.report)
    assert "Episode 1:" in folder.report.read_text()


def test_a_model_free_run_on_a_plant_of_format_1_resumes(model_free):
    folder = model_free("plant")
    updates = rl_control.load_policy(folder.policy).arrays["counts"][1]
    folder.reopen(scenario := folder.scenario({"experiment.max_experience": 4}))
    procedures.train(folder, scenario, print)
    assert not folder.summary()["failed_updates"]
    assert rl_control.load_policy(folder.policy).arrays["counts"][1] > updates > 0


def test_a_gridworld_run_of_format_1_opens_whole(model_free):
    folder = model_free("grid")
    assert procedures.evaluate(folder, folder.scenario(), 10).good
    write_report(folder, folder.report)
    assert "solved" in folder.report.read_text()


def test_a_study_of_format_1_goes_on(model_free):
    folder = model_free("study")
    before = folder.summary()["trials"]
    after = tune(None, {"tune.trials": 3}, folder.path, resume=True).summary()["trials"]
    assert [(row["settings"], row["score"]) for row in after[:-1]] == [
        (row["settings"], row["score"]) for row in before
    ]
