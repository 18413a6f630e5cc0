import numpy as np
import pytest

from rl_control.core.integrators import runge_kutta
from rl_control.plants.double_cartpole import DoubleCartPole
from rl_control.plants.pendubot import Pendubot


def from_pilco(rows, upright=np.pi):
    """Its states are ([x, x',] a', b', a, b), with angles from upright and from the base. Derivatives need no turn."""
    *cart, first_rate, second_rate, first, second = np.array(rows).T
    return np.array([*cart[:1], first + upright, second - first, *cart[1:], first_rate, second_rate - first_rate]).T


def flow(plant, state, effort, duration):
    return runge_kutta(lambda x: plant.vector_field(x, np.array(effort(x))), state, duration, 0.001)


@pytest.mark.parametrize(("name", "plant"), [("cart_double_pendulum", DoubleCartPole()), ("pendubot", Pendubot())])
def test_equations_match_the_original_pilco(reference, name, plant):
    data = reference("pilco/plants.json")[name]
    for state, effort, slope in zip(from_pilco(data["x"]), data["u"], from_pilco(data["xdot"], 0), strict=True):
        np.testing.assert_allclose(plant.vector_field(state, np.array([effort])), slope, atol=1e-9)
    state, *later = from_pilco(data["traj_x"])
    for effort, expected in zip(data["traj_u"], later, strict=True):
        state = flow(plant, state, lambda _, effort=effort: [effort], data["dt"])
        np.testing.assert_allclose(state, expected, atol=1e-5)


def test_the_tip_is_where_the_original_has_it():
    x, first, second = 0.3, 0.4, -1.1
    tip = DoubleCartPole().skeleton(from_pilco([x, 0, 0, 0, first, second]), np)[-1]
    assert tip == pytest.approx((x - 0.6 * (np.sin(first) + np.sin(second)), 0.6 * (np.cos(first) + np.cos(second))))


def test_the_centre_of_mass_answers_to_the_motor_alone():
    plant, start = DoubleCartPole(masses=(0.8, 0.3), cart_friction=0), np.array([0.1, 2.0, -1.0, 0.5, 3.0, -2.0])
    before, after = (plant.coasters(state, np)[1] for state in (start, flow(plant, start, lambda _: [4.0], 1.0)))
    assert after.velocity - before.velocity == pytest.approx(4.0 / 1.6, abs=1e-6)
    assert after.position - before.position == pytest.approx(before.velocity + 2.0 / 1.6, abs=1e-6)


@pytest.mark.parametrize("plant", [DoubleCartPole(), Pendubot()])
def test_homing_brings_a_whirling_plant_to_rest(plant):
    state = np.full(plant.channels.size, 2.0)
    for _ in range(1000):
        held = plant.homing_input(state).clip(-plant.channels.input_limits, plant.channels.input_limits)
        state = runge_kutta(lambda x, held=held: plant.vector_field(x, held), state, 0.05, 0.01)
    assert np.abs(plant.channels.difference(state, np.zeros_like(state))).max() < 0.05
