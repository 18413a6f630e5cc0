"""What every fitted Gaussian process has in common."""

import numpy as np

from rl_control.core.arrays import Array, rms
from rl_control.core.channels import Channels
from rl_control.models.base import Model
from rl_control.models.transition import Transition

_PROCESS_SHARE = 0.7  # of the unexplained deviation that disturbs the state; the rest is error of measurement


def typical_scales(channels: Channels, states: Array) -> Array:
    """Of each state and then each input. The floor keeps a joint that has hardly moved from magnifying its noise."""
    return np.concatenate([np.maximum(1.5 * rms(states), 0.5), channels.input_limits])


def step_disturbance(unexplained: Array, dt: float) -> Array:
    """`Model.disturbance`, from the deviation that a fit leaves unexplained in a step's change of each velocity."""
    return _PROCESS_SHARE * np.concatenate([dt / 2 * unexplained, unexplained])


class GpBase(Model):
    """`arrays` holds all that was learned, with `disturbance` (state) and perhaps `calibration` (state) among it."""

    def __init__(self, channels: Channels, dt: float, delay: float, arrays: dict[str, Array]) -> None:
        self.channels, self.dt, self.delay, self.arrays = channels, dt, delay, arrays
        self.transition = Transition(len(channels.joints), len(channels.inputs), dt, delay)

    @property
    def size(self) -> int:
        return self.transition.size

    @property
    def disturbance(self) -> Array:
        return self.arrays["disturbance"]

    @property
    def calibration(self) -> Array:
        return self.arrays.get("calibration", super().calibration)

    def widen(self, factors: Array) -> None:
        self.arrays["calibration"] = self.calibration * factors
