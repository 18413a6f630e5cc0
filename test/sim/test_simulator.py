import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

from rl_control.plants.cartpole import CartPole
from rl_control.sim.simulator import SensorSettings, SimSettings, Simulator


def record(force, steps, **sensor):
    simulator = Simulator(CartPole(), SimSettings(sensor=SensorSettings(**sensor)), 0.05)
    rows = [row for _ in range(steps) for row in simulator.step(np.array([force]))]
    return np.array([row.stamp for row in rows]), np.array([row.values for row in rows])


def test_noise_has_the_stated_deviation():
    _, values = record(0.0, 1500, position_noise=0.02, velocity_noise=0.1)
    np.testing.assert_allclose(values.std(axis=0), [0.02, 0.02, 0.1, 0.1], rtol=0.08)


def test_a_delayed_sensor_shows_the_earlier_state():
    exact = {"position_noise": 0, "velocity_noise": 0}
    stamps, prompt = record(4.0, 10, rate=100, **exact)
    _, late = record(4.0, 10, delay=0.07, **exact)
    assert set(np.diff(stamps)) == {10**7}
    np.testing.assert_allclose(late[1:], prompt[2::5][:9], atol=1e-6)


def test_velocities_can_be_absent_and_inputs_saturate():
    _, values = record(1e6, 5, velocities=False)
    assert np.isnan(values[:, 2:]).all()
    np.testing.assert_array_equal(values[:, :2], record(10.0, 5)[1][:, :2])


@pytest.mark.filterwarnings("error")
def test_the_registered_environment_passes_check_env():
    check_env(gymnasium.make("rl_control/CartPoleSwingUp-v0").unwrapped)


def test_the_environment_follows_its_settings():
    settings = {"task.horizon": 1.0, "plant.track_length": 1.0}
    environment = gymnasium.make("rl_control/CartPoleSwingUp-v0", settings=settings)
    environment.reset(seed=0)
    assert [environment.step(np.zeros(1, np.float32))[3] for _ in range(20)] == [False] * 19 + [True]
    environment.reset()
    assert any(environment.step(np.ones(1, np.float32))[2] for _ in range(12))
