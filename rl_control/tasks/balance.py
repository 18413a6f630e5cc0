"""Keeping upright what begins upright."""

import math

import numpy as np

from rl_control.core.arrays import Array
from rl_control.core.settings import setting
from rl_control.tasks.swing_up import SwingUp, SwingUpSettings


class BalanceSettings(SwingUpSettings):
    fall_angle: float = setting(math.radians(24), "Lean of a link at which a trial is lost", unit="rad", gt=0, le=1.5)


class Balance(SwingUp):
    """The swing-up's cost and goal, from a start at its target."""

    settings_type = BalanceSettings
    settings: BalanceSettings

    @property
    def held_start(self) -> Array:
        return self.target

    def starts(self, count: int, rng: np.random.Generator) -> Array:
        return self.target[:, None] + super().starts(count, rng)

    def forfeited(self, states: Array) -> Array:
        return super().forfeited(states) | (np.abs(self.leans(states)) > self.settings.fall_angle).any(axis=0)
