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


def check(signs=(1, 1), offset=0.0, strength=0.15, **truth):
    scenario = RIG.changed({f"sim.plant.{key}": value for key, value in truth.items()})
    world, policy = World(scenario), wiring_check.shaking(scenario.plant, 0.05, strength)
    first, steps = world.begin("check", 0), len(policy.arrays["inputs"])
    _, log, states = run_trial(scenario, world, first, Trial(0, "check", "", steps), policy)
    assert np.ptp(states[:, 0]) < 0.2
    episode = log.episode(first.stamp, steps, 0.05, scenario.plant.channels, scenario.estimator)
    episode = replace(episode, states=episode.states * np.tile(signs, 2) + [0, offset, 0, 0])
    return wiring_check.verdict(scenario.plant, 0.05, 0.6, episode)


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
