from itertools import groupby

import numpy as np
import pytest
from scipy.linalg import solve_discrete_are

import rl_control
from rl_control.control.lqr import riccati
from rl_control.control.tracker import Tracker
from rl_control.experiment.lockstep import World
from rl_control.experiment.rig import Driver
from rl_control.experiment.trial import Trial, TrialRunner
from rl_control.plants.cartpole import CartPole

PATH = np.outer(np.linspace(0, np.pi, 21), [0, 1, 0, 0])
OFFSETS = np.linspace(0.5, 0.1, 21)[:, None]
SIDEWAYS = np.array([0, -np.pi / 2, 0, 5])


@pytest.fixture
def policy():
    arrays = {"scales": np.ones(4), "path": PATH, "offsets": OFFSETS, "gains": np.tile([0, -1.0, 0, 0], (21, 1, 1))}
    return Tracker(CartPole().channels, 0.05, arrays)


def test_it_follows_its_path_and_then_holds_its_last_step(policy):
    efforts = [policy.act(state) for state in [*PATH, PATH[-1], PATH[-1] + [0, 0.3, 0, 0]]]
    np.testing.assert_allclose(efforts, 10 * np.tanh([*OFFSETS, [0.1], [-0.2]]), atol=1e-5)


@pytest.mark.parametrize(
    ("ticks", "stamps"),
    [((0, 1, 3, 6, 7), (0, 50, 149, 302, 350)), ((0, 1, 2, 3, 4, 5), (0, 80, 120, 160, 200, 280))],
    ids=["missed", "uneven"],
)
def test_it_keeps_its_place_whatever_the_ticks(policy, cartpole, ticks, stamps):
    driver = Driver(cartpole, False, lambda _: None)
    driver.offer("path", policy)
    driver.order(Trial(0, "deployment", "path", 0))
    for tick, stamp in zip(ticks, stamps, strict=True):
        assert driver.step(stamp * 1_000_000, PATH[tick]) == pytest.approx(10 * np.tanh(OFFSETS[tick]), abs=1e-5)


def test_a_deployed_policy_that_falls_is_homed_and_starts_again(trained):
    scenario = trained.scenario()
    driver, simulator, activities = Driver(scenario, True, lambda _: None), World(scenario).simulator, []
    driver.set_armed(True)
    driver.offer("saved", rl_control.load_policy(trained.policy))
    driver.order(Trial(0, "deployment", "saved", 0))
    for step in range(1000):
        simulator.state[3] += 15 * (step == 80)
        simulator.step(driver.step(simulator.stamp, simulator.state))
        activities.append(driver.activity)
    assert [name for name, _ in groupby(activities)] == ["deployment", "homing", "deployment"]
    assert scenario.make_task().in_goal(simulator.state)


@pytest.mark.parametrize("asleep", [0.13, 0.55, 1.0])
def test_it_waits_for_a_drive_that_wakes_late(trained, asleep):
    scenario, policy = trained.scenario(), rl_control.load_policy(trained.policy)
    simulator = World(scenario).simulator
    for step in range(120):
        simulator.step(policy.act(simulator.state) * np.clip(step + 1 - asleep / 0.05, 0, 1))
    assert scenario.make_task().in_goal(simulator.state)


def test_a_plant_that_starts_at_the_target_is_held_there(policy):
    assert policy.act([0, -np.pi, 0, 0]) == pytest.approx(10 * np.tanh(0.1), abs=1e-5)


@pytest.mark.parametrize(("state", "offset"), [([0.7, 0, 0, 0], 0.5), ([0, np.pi, 0, 0], 0.1)])
def test_it_lets_go_after_a_fall_until_the_plant_is_near_either_end(policy, state, offset):
    policy.act(PATH[0])
    efforts = [policy.act(SIDEWAYS)[0] for _ in range(12)]
    assert all(efforts[:6])
    assert not any(efforts[8:])
    assert policy.act(state) == pytest.approx(10 * np.tanh(offset), abs=1e-5)
    assert not policy.lost


@pytest.mark.parametrize(("kind", "outcome"), [("learning", "missed"), ("test", "failed"), ("deployment", None)])
def test_a_trial_ends_when_its_policy_is_lost_but_a_deployment_goes_on(policy, cartpole, kind, outcome):
    runner = TrialRunner(Trial(0, kind, "", 120, 60), policy, cartpole.make_task())
    runner.step(PATH[0])
    ended = any(runner.step(SIDEWAYS) is None for _ in range(12))
    assert (runner.outcome if ended else None) == outcome


def test_the_riccati_recursion_settles_at_the_algebraic_solution():
    rng, weights = np.random.default_rng(0), np.array([1.0, 2, 3, 0.5, 4])
    a, b = rng.standard_normal((3, 3)), rng.standard_normal((3, 2))
    value = solve_discrete_are(a, b, np.diag(weights[:3]), np.diag(weights[3:]))
    curvature = np.tile(weights[:, None], (200, 1, 1))
    gains = riccati(np.tile(np.float32(np.hstack([a, b]))[..., None], (200, 1, 1, 1)), curvature, 0 * curvature)[1]
    np.testing.assert_allclose(
        gains[0, ..., 0], -np.linalg.solve(np.diag(weights[3:]) + b.T @ value @ b, b.T @ value @ a), rtol=1e-4
    )
