"""The original PILCO's policy: a network of radial basis functions, squashed by sines."""

from typing import Any

import numpy as np

from rl_control.control.policy import Policy
from rl_control.core.arrays import Array
from rl_control.core.channels import Channels

SQUASH = (1, 9 / 8), (3, 1 / 8)  # frequencies and amplitudes of (9 sin x + sin 3x) / 8, which lies within +-1


class RbfPolicy(Policy):
    """u = limit * (9 sin x + sin 3x) / 8, with x = sum_i w_i exp(-sum_d p_d (z_d - c_di)^2 / 2).

    z is the state and any remembered inputs over `scales`, with each angle's sine in its place, and then the angles'
    cosines. The arrays are `scales` (size), `centres` c (feature, basis), `weights` w (input, basis) and
    `log_precisions` log p (input, feature).
    """

    kind = "policy/rbf"
    trainable = "centres", "weights", "log_precisions"

    def __init__(self, channels: Channels, dt: float, arrays: dict[str, Array]) -> None:
        self.size, (inputs, bases) = len(arrays["scales"]), arrays["weights"].shape
        features = self.size + len(channels.angles)
        shapes = inputs, arrays["centres"].shape, arrays["log_precisions"].shape
        if self.size < channels.size or shapes != (len(channels.inputs), (features, bases), (inputs, features)):
            raise ValueError("its arrays do not fit its channels")
        self.precisions: Array = np.exp(arrays["log_precisions"])
        super().__init__(channels, dt, arrays)

    def reset(self) -> None:
        self._memory = np.zeros(self.size - self.channels.size)

    def act(self, state: Any) -> Array:
        effort = self.inputs(0, np.concatenate([self.channels.as_state(state), self._memory])[:, None])[:, 0]
        self._memory = np.concatenate([effort, self._memory])[: len(self._memory)]
        return effort

    def inputs(self, step: int, states: Array) -> Array:
        """(input, count), for states (size, count) that include the remembered inputs, at any step."""
        offsets = features(self.channels, self.arrays["scales"], states).T[:, :, None] - self.arrays["centres"]
        drive = (np.exp(self.precisions @ np.square(offsets) / -2) * self.arrays["weights"]).sum(axis=2).T
        squashed = np.sum([amplitude * np.sin(frequency * drive) for frequency, amplitude in SQUASH], axis=0)
        return np.asarray(self.channels.input_limits[:, None] * np.clip(squashed, -1, 1))


def features(channels: Channels, scales: Array, states: Array) -> Array:
    """z (feature, count), for states (size, count)."""
    rows, angles = states / scales[:, None], states[channels.angles]
    rows[channels.angles] = np.sin(angles)
    return np.vstack([rows, np.cos(angles)])
