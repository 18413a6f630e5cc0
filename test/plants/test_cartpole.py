import math

import numpy as np
import pytest
import torch

from rl_control.core.integrators import runge_kutta
from rl_control.plants.cartpole import CartPole

FROM_PILCO = [0, 3, 1, 2]  # its order is (x, x', angle', angle)


def energy(plant, state):
    _, angle, speed, spin = state
    arm = plant.pole_length / 2
    centre = (speed + arm * math.cos(angle) * spin) ** 2 + (arm * math.sin(angle) * spin) ** 2
    pole = centre / 2 + plant.pole_length**2 * spin**2 / 24 - plant.gravity * arm * math.cos(angle)
    return plant.cart_mass * speed**2 / 2 + plant.pole_mass * pole


def flow(plant, state, force, duration):
    return runge_kutta(lambda x: plant.vector_field(x, np.array([force])), state, duration, 0.002)


def test_equations_match_the_original_pilco(reference):
    data, plant = reference("pilco/plants.json")["cartpole"], CartPole()
    for state, force, slope, total in zip(data["x"], data["u"], data["xdot"], data["energy"], strict=True):
        state = np.array(state)[FROM_PILCO]
        np.testing.assert_allclose(
            plant.vector_field(state, np.array([force])), np.array(slope)[FROM_PILCO], atol=1e-10
        )
        assert energy(plant, state) == pytest.approx(total)
    states = np.array(data["traj_x"])[:, FROM_PILCO]
    state = states[0]
    for force, expected in zip(data["traj_u"], states[1:], strict=True):
        state = flow(plant, state, force, data["dt"])
        np.testing.assert_allclose(state, expected, atol=1e-6)


def test_energy_changes_only_by_the_work_done():
    plant, start = CartPole(cart_mass=0.8, pole_mass=0.3, cart_friction=0), np.array([0.1, 2.5, -0.4, 1.0])
    assert energy(plant, flow(plant, start, 0, 10)) == pytest.approx(energy(plant, start), abs=1e-6)
    end = flow(plant, start, 2, 1)
    assert energy(plant, end) - energy(plant, start) == pytest.approx(2 * (end[0] - start[0]), abs=1e-6)


@pytest.mark.parametrize("friction", ["cart_friction", "cart_dry_friction", "pole_friction"])
def test_each_friction_drains_energy(friction):
    plant, start = CartPole(**{"cart_friction": 0, friction: 0.05}), np.array([0, 2.0, 1.0, 0])
    assert energy(plant, flow(plant, start, 0, 1)) < energy(plant, start) - 0.01


def test_one_definition_serves_numbers_and_torch():
    plant, state = CartPole(cart_dry_friction=0.3), torch.tensor([0.1, 1.0, 0.5, -2.0], dtype=torch.float64)
    traced = torch.stack(plant.acceleration(state[:2], state[2:], torch.tensor([3.0]), torch))
    np.testing.assert_allclose(traced, plant.vector_field(state.numpy(), np.array([3.0]))[2:])
