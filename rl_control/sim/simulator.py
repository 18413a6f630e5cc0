"""A plant with sensors that are noisy and late."""

from collections import deque
from collections.abc import Callable
from contextlib import suppress

import numpy as np

from rl_control.core.arrays import Array
from rl_control.core.clock import SECOND, nanoseconds
from rl_control.core.episode import Measurement
from rl_control.core.errors import RunError
from rl_control.core.integrators import runge_kutta
from rl_control.core.settings import Settings, setting
from rl_control.plants.base import Plant


class SensorSettings(Settings):
    position_noise: float = setting(0.01, "Standard deviation of position readings", unit="m, rad", ge=0, le=10)
    velocity_noise: float = setting(0.01, "Standard deviation of velocity readings", unit="m/s, rad/s", ge=0, le=10)
    velocities: bool = setting(True, "Whether velocities are measured at all")
    delay: float = setting(0.0, "How much older a reading is than its stamp", unit="s", ge=0, le=1)
    rate: float = setting(
        0.0, "Sample rate, rounded to a multiple of the control rate; 0 for once a step", unit="Hz", ge=0, le=1000
    )


class StepSettings(Settings):
    max_step: float = setting(0.005, "Longest step of the integrator", unit="s", ge=1e-5, le=0.1)
    network: bool = setting(False, "Let other computers see the simulation's topics")


class SimSettings(StepSettings):
    sensor: SensorSettings = SensorSettings()


def integrate(field: Callable[[Array], Array], state: Array, duration: float, max_step: float) -> Array:
    with suppress(OverflowError, ValueError):
        state = runge_kutta(field, state, duration, max_step)
        if np.isfinite(state).all():
            return state
    raise RunError("the simulation diverged: lower sim.max_step, or check the constants under sim.plant")


class Simulator:
    """Owns the true state. Its clock only ever advances."""

    def __init__(self, plant: Plant, settings: SimSettings, dt: float) -> None:
        self._plant, self._settings, self._period = plant, settings, nanoseconds(dt)
        sensor, joints = settings.sensor, len(plant.channels.joints)
        self._limits = plant.channels.input_limits
        self._noise = np.repeat([sensor.position_noise, sensor.velocity_noise if sensor.velocities else np.nan], joints)
        self.samples_per_step = max(1, round(sensor.rate * dt))
        self._past: deque[tuple[int, Array, Array]] = deque()  # stamp, state, and the input held from then on
        self.reset(np.zeros(2 * joints), 0, np.random.default_rng(0))

    def reset(self, state: Array, stamp: int, rng: np.random.Generator) -> Measurement:
        self.state, self.stamp, self._rng = state, stamp, rng
        self._past.clear()
        return self._measure()

    def step(self, effort: Array) -> list[Measurement]:
        """Hold `effort` for one control period."""
        return [self.advance(effort, until) for until in self.sample_stamps()]

    def sample_stamps(self) -> list[int]:
        """When the sensor reads during the coming control period."""
        count = self.samples_per_step
        return [self.stamp + self._period * (index + 1) // count for index in range(count)]

    def advance(self, effort: Array, until: int) -> Measurement:
        """Hold `effort` until the given stamp, and measure."""
        effort = np.clip(effort, -self._limits, self._limits)
        self._past.append((self.stamp, self.state, effort))
        self.state, self.stamp = self._flow(self.state, effort, until - self.stamp), until
        return self._measure()

    def hold(self, state: Array, until: int) -> Measurement:
        """As an operator's hand would."""
        return self.reset(state, until, self._rng)

    def _flow(self, state: Array, effort: Array, span: int) -> Array:
        return integrate(
            lambda point: self._plant.vector_field(point, effort), state, span / SECOND, self._settings.max_step
        )

    def _measure(self) -> Measurement:
        moment = self.stamp - nanoseconds(self._settings.sensor.delay)
        while len(self._past) > 1 and self._past[1][0] <= moment:
            self._past.popleft()
        seen = self.state
        if self._past and moment < self.stamp:
            stamp, state, effort = self._past[0]
            seen = self._flow(state, effort, max(0, moment - stamp))
        return Measurement(self.stamp, seen + self._noise * self._rng.standard_normal(len(seen)))
