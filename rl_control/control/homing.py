"""Bringing a real plant back to its start."""

import numpy as np

from rl_control.core.arrays import Array
from rl_control.core.settings import Settings, setting
from rl_control.plants.base import Plant

_SETTLED_FOR = 0.5  # s
_MOST_FRICTION = 0.3  # of an input limit
_MOST_CORRECTED = 0.5  # of a speed, in one step; a homing input that is stiffer is eased, or it would shake the plant
_SMALL = 1e-3


class HomingSettings(Settings):
    position_tolerance: float = setting(0.05, "How near zero each joint must rest", unit="m, rad", gt=0, le=10)
    velocity_tolerance: float = setting(0.3, "How slow each joint must be", unit="m/s, rad/s", gt=0, le=100)
    timeout: float = setting(120.0, "How long the plant may take to come home", unit="s", gt=0, le=86_400)
    strength: float = setting(0.6, "Share of the input limits that homing may use; 0 only waits", ge=0, le=1)


class Homing:
    """Applies the plant's homing input, and a little more for as long as dry friction holds a joint fast.

    Given `held`, it only waits for an operator to hold the plant there.
    """

    def __init__(self, plant: Plant, settings: HomingSettings, dt: float, held: Array | None = None) -> None:
        self._plant, self._settings, self._dt, self._held = plant, settings, dt, held
        self._channels = channels = plant.channels
        joints = len(channels.joints)
        self._tolerances = np.repeat([settings.position_tolerance, settings.velocity_tolerance], joints)
        self._driven = [joints + joint for joint in channels.driven]
        self._friction = np.zeros(len(channels.inputs))
        self._calm = self.elapsed = 0.0
        self._ease = 1 / max(1.0, self._quickest() * dt / _MOST_CORRECTED)

    def _quickest(self) -> float:
        """The highest rate, in 1/s, at which the homing input takes a driven joint's speed away."""
        plant, rates = self._plant, []
        for drive, speed in zip(plant.drives, _SMALL * np.eye(self._channels.size)[self._driven], strict=True):
            effort = (plant.safe_input() - plant.homing_input(speed))[drive.input]
            rates.append(effort * drive.response[drive.joint] / _SMALL)
        return float(max(rates))

    @property
    def settled(self) -> bool:
        return self._calm >= _SETTLED_FOR

    def act(self, state: Array) -> Array:
        offset = self._channels.difference(state, np.zeros_like(state) if self._held is None else self._held)
        home = (np.abs(offset) <= self._tolerances).all()
        self._calm = self._calm + self._dt if home else 0.0
        self.elapsed += self._dt
        if self._held is not None:
            return self._plant.safe_input()
        limits = self._channels.input_limits
        share = self._ease * self._plant.homing_input(state) / limits
        stuck = (np.abs(state[self._driven]) < 0.02) & ~home
        self._friction = np.clip(self._friction + self._dt * np.where(stuck, 0.04, -0.02), 0, _MOST_FRICTION)
        share += self._friction * np.tanh(share / 0.02)
        return np.asarray(limits * np.clip(share, -self._settings.strength, self._settings.strength))
