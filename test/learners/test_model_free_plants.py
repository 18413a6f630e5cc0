"""Model-free learners in the trial loop."""

from dataclasses import replace

import numpy as np
import pytest

import rl_control
from rl_control.core.artifacts import Artifact
from rl_control.core.errors import InputError
from rl_control.experiment import scenario
from rl_control.experiment.evaluation import evaluate
from rl_control.experiment.rig import Driver
from rl_control.experiment.run_folder import RunFolder
from rl_control.experiment.training import train
from rl_control.experiment.trial import Trial
from rl_control.experiment.updates import PolicyStage

LEARNERS = {
    "dqn": {},
    "ddpg": {"learner.forces": []},
    "ppo": {"learner.train_every": 40, "learner.forces": []},
    "reinforce": {"learner.train_every": 40, "learner.forces": [-2, 2]},
}


def brief(learner, seconds):
    return scenario.load(
        "cartpole_dqn", {"experiment.max_experience": seconds, "learner.type": learner} | LEARNERS[learner]
    )


def trained(path, chosen):
    train(folder := RunFolder.create(path, chosen, "train"), lambda _: None)
    return folder


@pytest.fixture(scope="module")
def balanced(tmp_path_factory):
    return trained(tmp_path_factory.mktemp("balanced"), scenario.load("cartpole_dqn", {"experiment.confirmations": 8}))


def test_dqn_learns_to_balance_with_only_the_forces_that_it_is_given(balanced):
    chosen, policy = balanced.scenario(), rl_control.load_policy(balanced.policy)
    assert balanced.summary()["solved"] and not balanced.model.exists()
    assert evaluate(chosen, policy, 10).successes >= 8
    forces = {float(policy.act(state)[0]) for state in balanced.trials()[-1].episode.observed}
    assert len(forces) >= 2 and forces <= set(chosen.learner.forces)


@pytest.mark.parametrize("learner", LEARNERS)
def test_a_resumed_run_is_the_same_as_an_unbroken_one(tmp_path, learner):
    whole, broken = (
        trained(tmp_path / "whole", brief(learner, 8)),
        RunFolder.create(tmp_path / "broken", brief(learner, 8), "train"),
    )

    def interrupt(line):
        if line.startswith("trial 7 "):
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        train(broken, interrupt)
    train(broken, lambda _: None)
    assert broken.policy.read_bytes() == whole.policy.read_bytes()
    assert Artifact.from_bytes(whole.policy.read_bytes()).arrays["counts"][1] > 0
    assert not whole.summary()["failed_updates"]


def test_ppo_takes_only_episodes_that_its_latest_policy_explored_and_recovers_its_own_draws(tmp_path):
    chosen = brief("ppo", 1).changed({"learner.train_every": 1000, "learner.exploration": 2.0})
    folder = trained(tmp_path, chosen)
    arrays, records = Artifact.from_bytes(folder.policy.read_bytes()).arrays, folder.trials()
    applied = np.vstack([record.episode.inputs for record in records[1:]])
    assert np.abs(arrays["memory.choices"]).max() > 1
    np.testing.assert_allclose(10 * arrays["memory.choices"].clip(-1, 1), applied, atol=1e-4)

    stage, episodes = PolicyStage(chosen, chosen.task.dt), [record.experience for record in records]
    stage.last = folder.policy.read_bytes()
    for stale in (episodes[-1], replace(episodes[-1], explorer="")):
        update = stage.update(episodes := [*episodes, stale], b"", chosen)
        assert len(Artifact.from_bytes(update.data).arrays["memory.choices"]) == len(applied)


def test_a_balancer_is_refused_where_nothing_would_notice_a_fall(balanced, cartpole):
    with pytest.raises(InputError, match="only balances"):
        cartpole.check_identity(Artifact.from_bytes(balanced.policy.read_bytes()).manifest["plant"])


def test_between_trials_a_rig_waits_for_its_operator_without_a_time_limit(balanced):
    news, chosen = [], balanced.scenario().changed({"homing.timeout": 1})
    driver = Driver(chosen, True, news.append)
    driver.offer("a", rl_control.load_policy(balanced.policy))
    driver.order(Trial(0, "learning", "a", 60))
    driver.set_armed(True)
    for step, angle in enumerate([np.pi] * 15 + [0.0] * 50):
        driver.step(step * 50_000_000, np.array([0, angle, 0, 0]))
    assert [(row.outcome, row.problem) for row in news] == [(None, ""), ("cut short", "")]


def test_a_deployed_balancer_lets_go_once_fallen_and_waits_to_be_held_upright(balanced):
    chosen = balanced.scenario()
    driver, stamps = Driver(chosen, True, lambda _: None), iter(range(0, 10**12, 50_000_000))
    driver.offer("a", rl_control.load_policy(balanced.policy))
    driver.order(Trial(0, "deployment", "a", 0))
    driver.set_armed(True)

    def hold(lean, steps):
        return [driver.step(next(stamps), np.array([0, np.pi + lean, 0, 0]))[0] for _ in range(steps)]

    assert not any(hold(np.pi, 20) + hold(0.2, 20))
    hold(0.0, 13)
    assert all(hold(0.2, 3))
    assert not any(hold(0.5, 1) + hold(0.2, 20))
