"""The running estimate of a plant's state."""

import numpy as np

from rl_control.core.arrays import Array, wrap
from rl_control.core.channels import Channels
from rl_control.core.clock import SECOND, nanoseconds
from rl_control.core.episode import Measurement
from rl_control.core.settings import Settings, setting
from rl_control.estimation.kinematic import KinematicFilter


class EstimatorSettings(Settings):
    position_noise: float = setting(0.001, "Expected error of position readings", unit="m, rad", ge=0, le=10)
    velocity_noise: float = setting(0.01, "Expected error of velocity readings", unit="m/s, rad/s", ge=0, le=10)
    linear_agility: float = setting(
        30.0, "How far a slider's acceleration wanders in a second", unit="m/s^2", gt=0, le=1e6
    )
    angular_agility: float = setting(
        150.0, "How far a hinge's acceleration wanders in a second", unit="rad/s^2", gt=0, le=1e6
    )

    def per_joint(self, channels: Channels) -> tuple[Array, Array]:
        """The noise and agility of a `KinematicFilter` with a track for each joint."""
        noise = np.maximum([[self.position_noise], [self.velocity_noise]], 1e-5)  # zero would be singular
        agility = [self.angular_agility if joint.angular else self.linear_agility for joint in channels.joints]
        return np.repeat(noise, len(agility), axis=1), np.array(agility)


def longest_gap(dt: float) -> int:
    """Samples further apart than this belong to different episodes."""
    return nanoseconds(max(0.5, 4 * dt))


class Estimator:
    """Filters measurements as they come. It starts afresh after a gap, or when the clock jumps back."""

    def __init__(self, channels: Channels, settings: EstimatorSettings, dt: float) -> None:
        self._angles, self._tuning, self._gap = channels.angles, settings.per_joint(channels), longest_gap(dt)
        self._filter: KinematicFilter | None = None
        self._stamp = 0
        self.restarts = 0

    @property
    def state(self) -> Array:
        assert self._filter is not None
        return self._filter.mean[:, :2].T.flatten()

    def update(self, measurement: Measurement) -> Measurement:
        """Take in a sample that has every position, and return it with its angles unwrapped."""
        readings = measurement.values.reshape(2, -1).copy()
        elapsed, self._stamp = measurement.stamp - self._stamp, measurement.stamp
        if self._filter is None or not 0 <= elapsed <= self._gap:
            readings[0, self._angles] = wrap(readings[0, self._angles])
            self._filter = KinematicFilter(readings[0], *self._tuning)
            self.restarts += 1
        else:
            self._filter.predict(elapsed / SECOND, readings[1])
            expected = self._filter.mean[self._angles, 0]
            readings[0, self._angles] = expected + wrap(readings[0, self._angles] - expected)
        self._filter.correct(readings)
        return Measurement(measurement.stamp, readings.ravel())
