import gymnasium
import numpy as np
import pytest

import rl_control
from rl_control.core.errors import InputError
from rl_control.experiment import grid_loop
from rl_control.experiment import scenario as scenarios
from rl_control.experiment.run_folder import RunFolder
from rl_control.report.grid_page import contents


def trained(path, changes):
    scenario = scenarios.load("gridworld", changes)
    folder = RunFolder.create(path, scenario, "train")
    grid_loop.train(folder, scenario, lambda _: None)
    return folder


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    return trained(tmp_path_factory.mktemp("grid"), {})


def test_q_learning_comes_within_two_percent_of_the_planners(run):
    score, summary = grid_loop.evaluate(run, run.scenario(), 2000), run.summary()
    assert summary["solved"] and score.good
    assert score.value >= 0.98 * summary["methods"]["policy_iteration"]["predicted_value"]
    assert score.mean_return == pytest.approx(score.value, abs=0.01)


def test_every_move_is_counted(run):
    summary = run.summary()
    tests = {method: entry["tests"]["moves"] for method, entry in summary["methods"].items()}
    assert summary["env_steps"] == summary["experience_s"] == 64 * 50_000
    assert summary["validation_s"] == tests["q_learning"] > 14 * 10_000
    assert summary["interaction_s"] == summary["experience_s"] + sum(tests.values())


def test_the_saved_policy_earns_its_value_in_the_gymnasium_environment(run):
    env, policy, returns = gymnasium.make("rl_control/GridWorld-v0"), rl_control.load_policy(run.policy), []
    for seed in range(200):
        policy.reset()
        state, rewards, over = env.reset(seed=seed)[0], [], False
        while not over:
            state, reward, terminated, truncated, _ = env.step(policy.act(state))
            rewards, over = [*rewards, reward], terminated or truncated
        returns.append(np.polyval(rewards[::-1], 0.99))
    assert np.mean(returns) == pytest.approx(run.summary()["methods"]["q_learning"]["predicted_value"], abs=0.03)
    for wrong in (-1, 64, 0.5, [1, 2]):
        with pytest.raises(ValueError, match="0 to 63"):
            policy.act(wrong)


def test_the_seed_alone_fixes_what_q_learning_does(run, tmp_path):
    same, other = (
        trained(tmp_path / str(seed), {"learner.compare": False, "experiment.seed": seed}) for seed in (0, 1)
    )
    assert list(same.summary()["methods"]) == ["q_learning"]
    assert same.summary()["reason"] == run.summary()["reason"] != other.summary()["reason"]
    assert same.policy.read_bytes() == run.policy.read_bytes()


def test_a_time_limit_does_not_cut_the_values_short(tmp_path):
    """Every episode is one move long, so only bootstrapping can bring the gold's value along the row."""
    changes = {"grid.map": ["....G", "#####"], "grid.slip": 0, "grid.max_moves": 1, "learner.discount": 0.5}
    folder = trained(tmp_path, changes | {"learner.steps": 20_000})
    assert folder.summary()["methods"]["q_learning"]["predicted_value"] == pytest.approx(1.875 / 4, abs=1e-6)


def test_too_few_steps_are_unsolved_and_the_failed_confirmation_is_experience(tmp_path):
    folder = trained(tmp_path, {"learner.steps": 300})
    summary = folder.summary()
    tests = summary["methods"]["q_learning"]["tests"]
    assert summary["status"] == "unsolved" and "learner.steps" in summary["reason"]
    assert (summary["env_steps"], summary["validation_s"], tests["episodes"]) == (300 + tests["moves"], 0, 100)
    assert not grid_loop.evaluate(folder, folder.scenario(), 10).good


def test_a_planners_policy_is_saved_when_chosen_and_needs_no_experience(tmp_path):
    folder = trained(tmp_path, {"learner.type": "policy_iteration", "learner.steps": 300})
    score = grid_loop.evaluate(folder, folder.scenario(), 10)
    assert folder.summary()["solved"] and folder.summary()["env_steps"] == 0
    assert score.value == pytest.approx(score.optimal_value, abs=1e-8)
    with pytest.raises(InputError, match=r"a map of 8 x 8, but grid\.map is 2 x 2"):
        grid_loop.evaluate(folder, folder.scenario({"grid.map": ["S.", ".G"]}), 10)


def test_a_policy_that_shuns_the_gold_is_unsolved(tmp_path):
    changes = {"grid.map": ["#BBB#", "S...G", "#BBB#"], "grid.slip": 0.5, "learner.type": "value_iteration"}
    summary = trained(tmp_path, changes | {"learner.compare": False}).summary()
    assert summary["status"] == "unsolved" and "too risky" in summary["reason"]


def test_the_report_compares_the_methods_and_replays_three_episodes(run):
    figures, scene = contents(run, run.scenario())
    assert b"largest change in Q" in figures["curve"]
    assert [(row["title"], row["saved"]) for row in scene["methods"]] == [
        ("Value iteration", False),
        ("Policy iteration", False),
        ("Q-learning", True),
    ]
    assert [row["optimal_share"] for row in scene["methods"][:2]] == [1, 1]
    clips, last = scene["replay"]["clips"], run.summary()["methods"]["q_learning"]["iterations"]
    early, middle, late = (int(clip["title"].split()[2][:-1].replace(",", "")) for clip in clips[:3])
    assert early == 1 and 100 < middle < 1000 and late > 0.98 * last
    for clip in clips:
        assert clip["states"][0] == 0 and set(np.abs(np.diff(clip["states"]))) <= {0, 1, 8}
