"""What to do before anything is known."""

from typing import Any

import numpy as np

from rl_control.control.policy import Policy
from rl_control.core.arrays import Array
from rl_control.core.channels import Channels


class InputSequence(Policy):
    """Plays `arrays["inputs"]`, (steps, input), whatever the state, and then sends zero."""

    kind = "policy/sequence"

    def reset(self) -> None:
        self._remaining = iter(self.arrays["inputs"])

    def act(self, state: Any) -> Array:
        return next(self._remaining, np.zeros(len(self.channels.inputs)))


def random_inputs(shape: tuple[int, ...], dt: float, rng: np.random.Generator) -> Array:
    """Signals in (-1, 1) along the first axis: a slow wave that moves the plant far, and noise that tells the
    input's effect from the state's."""
    time = dt * np.arange(shape[0]).reshape(-1, *[1] * (len(shape) - 1))
    frequency, phase = rng.uniform(0.7, 1.4, shape[1:]), rng.integers(2, size=shape[1:]) * np.pi
    return np.asarray(0.6 * np.cos(2 * np.pi * frequency * time + phase) + rng.uniform(-0.4, 0.4, shape))


def explorer(channels: Channels, dt: float, steps: int, strength: float, rng: np.random.Generator) -> InputSequence:
    inputs = random_inputs((steps, len(channels.inputs)), dt, rng)
    return InputSequence(channels, dt, {"inputs": strength * channels.input_limits * inputs})
