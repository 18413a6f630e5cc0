import numpy as np
import pytest
import torch

import rl_control
from benchmarks import pushes
from benchmarks.autograd_reference import autograd_gradient
from rl_control.control.tracker import Tracker
from rl_control.experiment import scenario as scenarios
from rl_control.experiment.evaluation import evaluate
from rl_control.experiment.run_folder import RunFolder
from rl_control.experiment.training import train
from rl_control.experiment.updates import PolicyStage
from rl_control.learners.pilco import search
from rl_control.learners.pilco.imagination import Imagination
from rl_control.learners.pilco.objective import Objective
from rl_control.learners.pilco.plans import planned_policies
from rl_control.plants.cartpole import CartPole


class MisalignedCartPole(CartPole):
    """Its pole reads 3 degrees too much."""

    def acceleration(self, position, velocity, effort, xp):
        return super().acceleration((position[0], position[1] - 0.05), velocity, effort, xp)


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"sim.sensor.delay": 0.07, "plant.track_length": 0.9},
        {"plant.type": "test.conftest:DrivenCartPole"},
        {"scenario": "double_cartpole"},
    ],
    ids=["plain", "delay and walls", "two inputs", "two angles"],
)
def test_the_adjoint_gradient_is_autograds(explore, settings):
    changes, rng = settings | {"task.horizon": 1.0}, np.random.default_rng(0)
    scenario = scenarios.load(changes.pop("scenario", "cartpole"), changes)
    episodes, task = [episode for episode, _ in explore(scenario)], scenario.make_task()
    model = scenario.make_fitter().fit(episodes, scenario.model)
    world = Imagination(model, task, episodes)
    objective = Objective(task, scenario.guard.envelope(scenario.plant, 0.05), world.scales, 0.05)
    planned = planned_policies(world, None, task.channels.position_limits, 4, rng)[3][0]
    # Softer gains keep the rollout out of chaos, where float32 and float64 would part ways.
    policy = Tracker(planned.channels, 0.05, planned.arrays | {"gains": 0.1 * planned.arrays["gains"]})
    particles = world.training(policy.arrival + 4, 16, rng)

    cost, gradient = objective.gradient(policy, particles, np.inf)
    expected_cost, expected = autograd_gradient(objective, model, policy, particles, torch.float64)
    assert cost == pytest.approx(expected_cost, rel=1e-3)
    for name, slope in expected.items():
        assert np.linalg.norm(gradient[name] - slope) < 5e-3 * np.linalg.norm(slope), name
    clipped = objective.gradient(policy, particles, 0.1)[1]["offsets"]
    assert np.linalg.norm(clipped) < 0.8 * np.linalg.norm(expected["offsets"])


def test_it_learns_a_good_policy_from_little_experience(trained):
    assert trained.summary()["experience_s"] <= 6
    scenario, policy = trained.scenario(), rl_control.load_policy(trained.policy)
    assert evaluate(scenario, policy).good
    assert pushes.holds(scenario, policy)
    assert pushes.unfiltered(scenario, policy, 5) == 5


@pytest.mark.parametrize("delay", [0.012, 0.018])
@pytest.mark.parametrize("share", [0.85, 1.15], ids=["lighter", "heavier"])
def test_a_rehearsed_policy_swings_up_a_rig_of_other_masses(rig_policy, share, delay):
    rehearsed = scenarios.load("cartpole_rig").truth
    masses = {f"sim.plant.{name}": share * getattr(rehearsed, name) for name in ("cart_mass", "pole_mass")}
    rig = scenarios.load("cartpole_rig", masses | {"sim.sensor.delay": delay})
    assert evaluate(rig, rl_control.load_policy(rig_policy), starts=4).good


@pytest.mark.parametrize(
    ("name", "changes", "most"),
    [
        ("cartpole_short", {}, 8.75),
        ("cartpole", {"plant.type": f"{__name__}:MisalignedCartPole", "learner.iterations": 40}, 12),
        ("pendubot", {"learner.iterations": 40}, 24),
        ("cartpole_physics", {"sim.plant.cart_mass": 1.0, "sim.plant.pole_mass": 0.25, "learner.iterations": 40}, 6),
    ],
)
def test_it_learns_the_harder_problems(tmp_path, name, changes, most):
    scenario = scenarios.load(name, changes)
    train(folder := RunFolder.create(tmp_path, scenario, "train"))
    assert folder.summary()["solved"]
    assert folder.summary()["experience_s"] <= most
    assert evaluate(scenario, rl_control.load_policy(folder.policy), starts=10).good


def test_the_same_learner_swings_up_another_plant(tmp_path):
    scenario = scenarios.build("pendulum", {"plant.type": "test.conftest:Pendulum", "task.horizon": 4.0})
    folder = RunFolder.create(tmp_path, scenario, "train")
    train(folder)
    assert folder.summary()["solved"]
    assert evaluate(scenario, rl_control.load_policy(folder.policy), starts=10).good


def test_a_policy_takes_wrapped_angles_and_refuses_nonsense(trained):
    policy = rl_control.load_policy(trained.policy)
    twin, turns = rl_control.load_policy(trained.policy), np.array([0, -6 * np.pi, 0, 0])
    for state in trained.trials()[-1].episode.observed:
        effort = policy.act(state)
        assert effort.shape == (1,)
        assert abs(effort[0]) <= 10
        assert twin.act(state + turns) == pytest.approx(effort, abs=1e-3)
    with pytest.raises(ValueError, match="finite"):
        policy.act([0, np.nan, 0, 0])


def test_a_failed_update_keeps_the_last_good_policy(trained, monkeypatch):
    scenario, episodes = trained.scenario({"learner.iterations": 10}), [row.episode for row in trained.trials()]
    stage = PolicyStage(scenario, 0.05)
    good = stage.update(episodes[:2], trained.model.read_bytes(), scenario)

    def singular(*_):
        raise np.linalg.LinAlgError("singular")

    monkeypatch.setattr(search, "planned_policies", singular)
    failed = stage.update(episodes, trained.model.read_bytes(), scenario)
    assert (good.error, failed.error, failed.data) == ("", "LinAlgError: singular", good.data)


def test_threads_do_not_change_the_policy(trained):
    episodes, model = [row.episode for row in trained.trials()][:2], trained.model.read_bytes()
    one, three = (trained.scenario({"learner.iterations": 40, "learner.threads": count}) for count in (1, 3))
    updates = [PolicyStage(scenario, 0.05).update(episodes, model, scenario) for scenario in (one, three)]
    assert [update.error for update in updates] == ["", ""]
    assert updates[0].data == updates[1].data


def test_the_horizon_and_the_cost_width_change_what_is_learned(trained, tmp_path):
    episodes, states = [row.episode for row in trained.trials()], trained.trials()[-1].episode.states[:20]

    def commands(**changes):
        scenario = trained.scenario({"learner.iterations": 60} | {f"task.{k}": v for k, v in changes.items()})
        update = PolicyStage(scenario, 0.05).update(episodes, trained.model.read_bytes(), scenario)
        (path := tmp_path / "variant").write_bytes(update.data)
        return np.array(list(map(rl_control.load_policy(path).act, states)))

    usual = commands()
    np.testing.assert_array_equal(commands(), usual)
    assert np.abs(commands(horizon=5.0) - usual).max() > 0.5
    assert np.abs(commands(cost_width=1.0) - usual).max() > 0.5
