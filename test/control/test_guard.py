import numpy as np
import pytest

from rl_control.control.guard import Guard, GuardSettings
from rl_control.plants.cartpole import CartPole
from rl_control.sim.simulator import SensorSettings, SimSettings, Simulator

PLANT, REST = CartPole(track_length=1.2), np.zeros(4)


def armed(state=REST, force=3.0):
    guard = Guard(PLANT, GuardSettings().envelope(PLANT, 0.01), timeout=0.12)
    guard.observe(state, 0.0)
    assert "not answering" in guard.arm(0.0)
    guard.request(np.zeros(1), 0.0)
    assert guard.arm(0.0) == ""
    guard.request(np.array([force]), 0.0)
    return guard


def test_it_starts_disarmed_and_arms_only_on_fresh_sound_state():
    guard = Guard(PLANT, GuardSettings().envelope(PLANT, 0.01), timeout=0.12)
    assert "no fresh state" in guard.arm(0.0)
    guard.observe(np.array([0.55, 0, 2, 0]), 0.0)
    guard.request(np.array([5.0]), 0.0)
    assert guard.command(0.0) == 0  # not even a brake: the signs are unproven, and hands may be on the rig
    assert "no fresh state" in guard.arm(0.2)
    guard.observe(np.array([0.7, 0, 0, 0]), 0.2)
    assert "cart is at 0.700" in guard.arm(0.2)


@pytest.mark.parametrize(("asked", "sent"), [(3, 3), (1e9, 10), (-11, -10)])
def test_it_clamps_inputs(asked, sent):
    assert armed(force=asked).command(0.0) == sent


@pytest.mark.parametrize(
    ("cause", "now", "reason"),
    [
        (lambda guard: guard.request(np.array([np.nan]), 0.0), 0.0, "asked for [nan]"),
        (lambda guard: guard.request(np.ones(2), 0.0), 0.0, "asked for [1.0, 1.0]"),
        (lambda guard: guard.observe(np.array([0, np.inf, 0, 0]), 0.0), 0.0, "the state is [0.0, inf"),
        (lambda guard: guard.observe(np.array([-0.61, 0, 0, 0]), 0.0), 0.0, "beyond its limit"),
        (lambda guard: guard.expect_request(0.07), 0.08, "command is stale"),
        (lambda guard: None, 0.13, "state is stale"),
    ],
)
def test_a_fault_gives_the_safe_input_until_it_is_armed_again(cause, now, reason):
    guard = armed()
    cause(guard)
    assert guard.command(now) == 0
    guard.observe(REST, 1.0)
    guard.request(np.array([3.0]), 1.0)
    assert guard.command(1.0) == 0
    assert reason in guard.fault
    assert guard.arm(1.0) == ""
    assert guard.command(1.0) == 0  # nothing asked for before arming carries over


def test_once_disarmed_it_still_brakes_for_the_end_until_the_cart_has_rested():
    guard, rushing = armed(), np.array([0.4, 0, 1.5, 0])
    guard.disarm(0.0)
    guard.observe(rushing, 0.1)
    assert guard.command(0.1) == -10
    guard.observe(REST, 1.5)
    guard.observe(rushing, 1.6)
    assert guard.command(1.6) == 0


@pytest.mark.parametrize(
    "truth", [{}, {"cart_mass": 0.9, "pole_mass": 0.1}, {"cart_mass": 0.8}, {"cart_mass": 0.3, "pole_mass": 0.2}]
)
@pytest.mark.parametrize("driver", ["full force", "pumping", "random"])
def test_no_controller_can_drive_the_cart_into_a_stop(truth, driver):
    sensor = SensorSettings(position_noise=0.001, delay=0.02)
    simulator = Simulator(PLANT.model_copy(update=truth), SimSettings(sensor=sensor), 0.01)
    guard, rng, seen, farthest = armed(), np.random.default_rng(0), REST, 0.0
    signs = np.repeat(rng.choice([-1, 1], 50), 30)
    for sign in signs:
        push = {"full force": 1, "pumping": -np.sign(seen[3] * np.cos(seen[1]) + 1e-9), "random": sign}[driver]
        guard.observe(seen, 0.0)
        guard.request(np.array([10.0 * push]), 0.0)
        seen = simulator.step(guard.command(0.0))[0].values
        farthest = max(farthest, abs(simulator.state[0]))
    assert 0.25 < farthest < 0.6


def test_usage_passes_one_exactly_where_the_guard_steps_in():
    envelope, rng, overruled = GuardSettings().envelope(PLANT, 0.01), np.random.default_rng(0), 0
    for _ in range(500):
        state, effort = rng.uniform(-1, 1, 4) * [0.2, 3, 1.5, 2], rng.uniform(-9, 9, 1)
        changed = envelope.confine(effort, state) != effort
        assert changed == (max(envelope.usage(state, effort, np)) > 1)
        overruled += changed
    assert 20 < overruled < 480


def test_until_the_signs_are_proven_it_faults_where_it_would_brake():
    guard = armed()
    guard.signs_proven = False
    assert guard.command(0.0) == 3
    guard.observe(np.array([0.4, 0, 1.5, 0]), 0.0)
    assert guard.command(0.0) == guard.command(0.0, halting=True) == 0
    assert "too near its limit" in guard.fault


@pytest.mark.parametrize("truth", [{}, {"cart_mass": 0.4, "pole_mass": 0.4}])
def test_when_the_sensor_fails_at_speed_it_brakes_by_dead_reckoning(truth):
    plant = PLANT.model_copy(update=truth | {"cart_dry_friction": 0.3})
    simulator, guard = Simulator(plant, SimSettings(), 0.01), armed(force=8.0)
    forces, farthest = [], 0.0
    for step in range(400):
        if step < 8:
            guard.observe(simulator.state, 0.01 * step)
        forces.append(guard.command(0.01 * step)[0])
        simulator.step(np.array(forces[-1:]))
        farthest = max(farthest, abs(simulator.state[0]))
    assert (min(forces), set(forces[40:])) == (-10, {0})
    assert farthest < 0.6  # left to coast, it would go some metres
