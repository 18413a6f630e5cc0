"""Braking, homing and the wiring check of plants that state none of their own."""

from dataclasses import replace

import numpy as np
import pytest

from rl_control.control import wiring_check
from rl_control.control.homing import Homing
from rl_control.experiment import scenario as scenarios
from rl_control.experiment.brake_test import weaknesses
from rl_control.experiment.lockstep import World, guarded, lockstep_guard, run_trial
from rl_control.experiment.trial import Trial
from rl_control.plants.cartpole import CartPole
from rl_control.plants.double_cartpole import DoubleCartPole

TURNTABLE = {
    "plant.type": "black_box",
    "plant.joints": ["arm", "pole"],
    **{f"plant.arm.{key}": value for key, value in [("kind", "turntable"), ("length", 0.2), ("limit", 2.5)]},
    **{"plant.arm.effort_limit": 0.3, "plant.arm.inertia": 0.008, "plant.pole.kind": "link", "plant.pole.length": 0.3},
    **{"sim.plant.type": "furuta:Furuta", "task.dt": 0.03, "sim.sensor.position_noise": 0.002},
}


@pytest.fixture(params=["furuta", "crane", "turntable"])
def rig(request, examples):
    if request.param == "turntable":
        return scenarios.build("", TURNTABLE)
    return scenarios.load(examples[request.param])


def test_the_equations_give_the_masses_and_moments():
    (single,) = CartPole(cart_mass=0.7, pole_mass=0.3, pole_length=0.6, cart_dry_friction=1.0).drives
    assert (single.inertia, *single.moments, single.span) == pytest.approx((1.0, 0.09, 0.6))
    assert (1 / single.response[0], single.rate**2) == pytest.approx((0.7 + 0.3 / 4, 1.5 * 9.82 / 0.6))
    plant = DoubleCartPole(masses=(0.2, 0.4), lengths=(0.5, 0.3))
    assert (plant.drives[0].inertia, *plant.drives[0].moments) == pytest.approx((1.1, *plant.links.moments))


def test_the_guard_keeps_the_limit_under_random_full_inputs(rig):
    channels, furthest = rig.plant.channels, 0.0
    for seed in range(12):
        simulator, guard, rng = World(rig).simulator, lockstep_guard(rig), np.random.default_rng(seed)
        for sign in np.repeat(rng.choice([-1, 1], 40), rng.integers(3, 15, 40))[:150]:
            simulator.step(guarded(guard, simulator.state, sign * channels.input_limits))
            furthest = max(furthest, abs(simulator.state[0]) / channels.position_limits[0])
    assert 0.7 < furthest < 1


@pytest.mark.parametrize("start", [[0.5, 3.1, 0, 0], [-0.3, 0, 0.5, 14]])
def test_homing_brings_it_to_rest(rig, start):
    simulator, homing = World(rig).simulator, Homing(rig.plant, rig.homing, rig.task.dt)
    simulator.state = np.array(start, float)
    while not homing.settled:
        assert homing.elapsed < 30
        simulator.step(homing.act(simulator.state))
    assert abs(simulator.state[0]) < 0.06 and np.cos(simulator.state[1]) > 0.998


def test_motors_on_links_damp_them():
    scenario = scenarios.build("", {"plant.type": "double_pendulum"})
    simulator, homing = World(scenario).simulator, Homing(scenario.plant, scenario.homing, scenario.task.dt)
    simulator.state = np.array([3.0, 1.0, 0, 0])
    while not homing.settled:
        assert homing.elapsed < 60
        simulator.step(homing.act(simulator.state))


@pytest.mark.parametrize("signs", [(1, 1), (1, -1), (-1, 1)])
def test_the_wiring_check_names_a_wrong_sign(rig, signs):
    world, policy, dt = World(rig), wiring_check.shaking(rig.plant, rig.task.dt, 0.3), rig.task.dt
    first, steps = world.begin("check", 0), len(policy.arrays["inputs"])
    log = run_trial(rig, world, first, Trial(0, "check", "", steps), policy)[1]
    episode = log.episode(first.stamp, steps, dt, rig.plant.channels, rig.estimator)
    verdict = wiring_check.verdict(rig.plant, dt, 0.6, replace(episode, states=episode.states * np.tile(signs, 2)))
    if -1 in signs:
        assert f"moved {rig.plant.channels.joint_names[signs.index(-1)]} the wrong way" in verdict[1]
    else:
        assert verdict == (True, "")


def test_the_brake_test_finds_what_the_guard_cannot_hold(examples):
    crane = scenarios.load(examples["crane"])
    assert list(weaknesses(crane)) == []
    assert "trolley runs past its limit" in next(weaknesses(crane.changed({"sim.plant.cart_mass": 8.0})))
    assert "cable has no motor" in next(weaknesses(crane.changed({"plant.cable.limit": 1.0})))
