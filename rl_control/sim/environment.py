"""Any plant and task as a Gymnasium environment."""

from typing import Any

import gymnasium
import numpy as np

from rl_control.core.arrays import Array
from rl_control.core.episode import Measurement
from rl_control.sim.simulator import SimSettings, Simulator
from rl_control.tasks.base import Task


class PlantEnv(gymnasium.Env[Array, Array]):
    """Observations are the sensor's readings, with angles wrapped. Actions are shares of the input limits.

    The reward is 1 minus the task's cost of the reading. An episode is truncated at the task's horizon, and
    terminated when the task is forfeited, as by a joint past its limit.
    """

    def __init__(self, task: Task, settings: SimSettings) -> None:
        self._task, self._channels, self.dt = task, task.channels, task.settings.dt
        self._simulator = Simulator(task.plant, settings, task.settings.dt)
        self._size = self._channels.size if settings.sensor.velocities else len(self._channels.joints)
        high = np.full(self._channels.size, np.finfo(np.float32).max, np.float32)
        high[self._channels.angles] = np.pi
        self.observation_space = gymnasium.spaces.Box(-high[: self._size], high[: self._size])
        self.action_space = gymnasium.spaces.Box(-1.0, 1.0, (len(self._channels.inputs),))
        self._steps = 0

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Array, dict[str, Any]]:
        super().reset(seed=seed)
        self._steps, start = 0, self._task.starts(1, self.np_random)[:, 0]
        return self._observation(self._simulator.reset(start, self._simulator.stamp, self.np_random)), {}

    def step(self, action: Array) -> tuple[Array, float, bool, bool, dict[str, Any]]:
        reading = self._simulator.step(np.asarray(action, float).reshape(-1) * self._channels.input_limits)[-1]
        self._steps += 1
        positions = reading.values[: len(self._channels.joints)]
        beyond = bool(self._task.forfeited(positions))
        reward = 1 - float(self._task.cost(positions))
        return self._observation(reading), reward, beyond, self._steps >= self._task.settings.steps, {}

    def _observation(self, reading: Measurement) -> Array:
        return self._channels.difference(reading.values, np.zeros(self._channels.size))[: self._size].astype(np.float32)
