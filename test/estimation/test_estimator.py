import numpy as np
import pytest

from rl_control.core.arrays import rms, wrap
from rl_control.core.episode import Measurement
from rl_control.estimation.episodes import Log
from rl_control.estimation.estimator import Estimator, EstimatorSettings

MS = 10**6


def errors(results):
    truth = np.vstack([truth[2:] for _, truth in results])
    return (rms(np.vstack([getattr(row, name)[2:] for row, _ in results]) - truth) for name in ("observed", "states"))


def test_filtering_beats_the_sensor_and_smoothing_beats_filtering(cartpole, explore):
    filtered, smoothed = errors(explore(cartpole, count=5))
    assert (filtered[:2] < 0.009).all()
    assert (smoothed[:2] < 0.95 * filtered[:2]).all()
    assert (smoothed[2:] < 0.012).all()


def test_velocities_come_from_positions_alone(cartpole, explore):
    encoders = {"sim.sensor.velocities": False, "sim.sensor.rate": 500, "sim.sensor.position_noise": 0.0005}
    filtered, smoothed = errors(explore(cartpole.changed(encoders | {"estimator.position_noise": 0.001})))
    differencing = 0.0005 * 2**0.5 * 500
    assert (filtered[2:] < differencing / 4).all()
    assert (smoothed[2:] < 0.8 * filtered[2:]).all()


@pytest.mark.parametrize("convention", [wrap, lambda angle: angle % (2 * np.pi), lambda angle: angle - 14 * np.pi])
def test_any_angle_convention_gives_the_same_unwrapped_estimate(cartpole, convention):
    estimator = Estimator(cartpole.plant.channels, EstimatorSettings(), 0.05)
    for step in range(300):
        angle = -0.2 + 0.12 * step
        unwrapped = estimator.update(Measurement(step * 10 * MS, np.array([0, convention(angle), np.nan, np.nan])))
        assert unwrapped.values[1] == pytest.approx(angle)
    np.testing.assert_allclose(estimator.state, [0, angle, 0, 12], atol=1e-6)


@pytest.mark.parametrize("jump", [-3000, 3000])
def test_no_estimate_or_episode_spans_a_clock_jump(cartpole, jump):
    channels, settings, log = cartpole.plant.channels, EstimatorSettings(), Log()
    estimator = Estimator(channels, settings, 0.05)
    for step in range(20):
        stamp, position = (5000 + 50 * step + jump * (step >= 10)) * MS, 0.05 * step if step < 10 else 7.0
        log.samples.append(estimator.update(Measurement(stamp, np.array([position, 0, np.nan, np.nan]))))
        log.estimates.append(Measurement(stamp, estimator.state))
        log.commands.append(Measurement(stamp, np.ones(1)))
    np.testing.assert_allclose(log.estimates[10].values, [7, 0, 0, 0], atol=1e-6)
    episode = log.episode(5000 * MS, 19, 0.05, channels, settings)
    assert episode.steps == 9
    np.testing.assert_allclose(episode.states[:, 2], 1, atol=1e-3)


def test_a_steps_input_is_the_mean_of_the_commands_applied_in_it(cartpole):
    rows = [Measurement(time * MS, np.zeros(4)) for time in (0, 50, 100)]
    commands = [Measurement(time * MS, np.array([force])) for time, force in ((0, 10.0), (30, -10.0), (60, 5.0))]
    episode = Log(rows, rows, commands).episode(0, 2, 0.05, cartpole.plant.channels, EstimatorSettings())
    np.testing.assert_allclose(episode.inputs[:, 0], [2, 2])


def test_turns_made_before_an_episode_do_not_show_in_it(cartpole):
    rows = [Measurement(time * MS, np.array([7, 0.1 - 4 * np.pi, 0, 0])) for time in (0, 50, 100)]
    commands = [Measurement(row.stamp, np.zeros(1)) for row in rows]
    episode = Log(rows, rows, commands).episode(0, 2, 0.05, cartpole.plant.channels, EstimatorSettings())
    np.testing.assert_allclose([episode.states, episode.observed], np.tile([7, 0.1, 0, 0], (2, 3, 1)), atol=1e-9)
