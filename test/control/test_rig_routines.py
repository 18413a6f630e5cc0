"""Homing and the wiring check."""

from dataclasses import replace

import numpy as np
import pytest

from rl_control.control import wiring_check
from rl_control.control.homing import Homing, HomingSettings
from rl_control.experiment import scenario as scenarios
from rl_control.experiment.lockstep import World, run_trial
from rl_control.experiment.trial import Trial

RIG = scenarios.load("cartpole_rig")


@pytest.mark.parametrize(
    "truth", [{}, {"cart_dry_friction": 1.2}, {"cart_mass": 0.4, "pole_mass": 0.05}, {"cart_mass": 1.2}]
)
@pytest.mark.parametrize("start", [[0.5, 3.1, 0, 0], [-0.3, 0, 0.5, 14]])
def test_homing_centres_the_cart_and_damps_a_frictionless_pole(truth, start):
    scenario = RIG.changed({f"sim.plant.{key}": value for key, value in truth.items()} | {"sim.sensor.rate": 0})
    simulator, homing = World(scenario).simulator, Homing(scenario.plant, HomingSettings(), 0.05)
    simulator.state = np.array(start, float)
    while not homing.settled:
        assert homing.elapsed < 40
        simulator.step(homing.act(simulator.state))
    assert abs(simulator.state[0]) < 0.06
    assert np.cos(simulator.state[1]) > 0.998


def test_homing_is_eased_for_a_short_pole_at_a_slow_rate():
    scenario = scenarios.load("cartpole_short", {"sim.sensor.delay": 0.02, "sim.sensor.position_noise": 0.001})
    simulator, homing = World(scenario).simulator, Homing(scenario.plant, HomingSettings(), 0.1)
    reading = simulator.reset(np.array([0.1, 1.0, 0, 0]), 0, np.random.default_rng(0))
    while not homing.settled:
        assert homing.elapsed < 40
        reading = simulator.step(homing.act(reading.values))[-1]
    assert np.cos(simulator.state[1]) > 0.998


def check(signs=(1, 1), offset=0.0, strength=0.15, rig=RIG, **truth):
    scenario, dt = rig.changed({f"sim.plant.{key}": value for key, value in truth.items()}), rig.task.dt
    world, policy = World(scenario), wiring_check.shaking(scenario.plant, dt, strength)
    first, steps = world.begin("check", 0), len(policy.arrays["inputs"])
    _, log, states = run_trial(scenario, world, first, Trial(0, "check", "", steps), policy)
    assert np.ptp(states[:, 0]) < 0.2
    episode = log.episode(first.stamp, steps, dt, scenario.plant.channels, scenario.estimator)
    episode = replace(episode, states=episode.states * np.tile(signs, 2) + offset * np.eye(len(states.T))[1])
    return wiring_check.verdict(scenario.plant, dt, 0.6, episode)


@pytest.mark.parametrize(
    ("name", "signs", "strength", "friction"),
    [("cartpole_short", (1, -1), 0.15, 0), ("double_cartpole", (1, 1, -1), 0.3, 3.5)],
)
def test_plants_that_swing_far_are_judged_too(name, signs, strength, friction):
    encoders = {"sim.sensor.rate": 200, "sim.sensor.position_noise": 0.0004, "estimator.position_noise": 0.001}
    rig = scenarios.load(name, encoders | {"task.start_deviation": 0.001, "sim.plant.cart_dry_friction": friction})
    assert check(np.abs(signs), strength=strength, rig=rig) == (True, "")
    assert f"moved {rig.plant.channels.joint_names[-1]} the wrong way" in check(signs, strength=strength, rig=rig)[1]


def test_a_sound_rig_passes():
    assert check() == (True, "")
    assert check(strength=0.3, cart_dry_friction=1.5) == (True, "")


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        ({"signs": (1, -1)}, "moved pole the wrong way"),
        ({"signs": (-1, 1)}, "moved cart the wrong way"),
        ({"signs": (-1, -1)}, "moved cart and pole the wrong way"),
        ({"offset": 3.1}, "pole should hang at 0"),
        ({"cart_mass": 3.0}, "brake too late"),
    ],
)
def test_each_mistake_is_named(mistake, message):
    decided, problem = check(**mistake)
    assert decided
    assert message in problem


def test_a_rig_that_does_not_move_is_undecided():
    decided, problem = check(cart_mass=1000, cart_friction=1000)
    assert not decided
    assert "did not respond" in problem
