"""A feedback policy that blends local linear controllers."""

from typing import Any

import numpy as np

from rl_control.control.policy import Policy
from rl_control.core.arrays import Array
from rl_control.core.channels import Channels


def features(channels: Channels, states: Array) -> Array:
    """For (size, count) states: the state with each angle's sine in its place, the angles' cosines, and 1."""
    size, angles = len(states), channels.angles
    rows = np.empty((size + len(angles) + 1, states.shape[1]), states.dtype)
    rows[:size], rows[-1] = states, 1
    for row, angle in enumerate(angles.tolist(), size):
        np.sin(states[angle], out=rows[angle])
        np.cos(states[angle], out=rows[row])
    return rows


class LocalExperts(Policy):
    """u = limit * tanh(sum_i w_i (b_i + K_i (z - c_i))), with w = softmax(-|s (z - c_i)|^2 / 2).

    z is the `features` of the state and of any remembered inputs, over `scales`. The arrays are `scales` and
    `log_sharpness` (feature), `centres` c (expert, feature), `offsets` b (input, expert) and `gains` K
    (input, expert, feature). A planned trajectory and its tracking gains fill them in directly.
    """

    kind = "policy/experts"
    trainable = "centres", "offsets", "gains", "log_sharpness"

    def __init__(self, channels: Channels, dt: float, arrays: dict[str, Array]) -> None:
        scales, centres, gains = arrays["scales"], arrays["centres"], arrays["gains"]
        self.size = len(scales) - len(channels.angles)
        self._precision = np.exp(2 * arrays["log_sharpness"])
        # The softmax ignores |z|^2, so the logits, like the experts, are affine in the features.
        slopes = np.concatenate([[centres * self._precision], gains])
        logit_offsets = -(slopes[0] * centres).sum(axis=1) / 2
        offsets = np.vstack([logit_offsets, arrays["offsets"] - (gains * centres).sum(axis=2)])
        self._affine = np.dstack([slopes / scales, offsets]).astype(np.float32)
        self._limits = channels.input_limits[:, None].astype(np.float32)
        super().__init__(channels, dt, arrays)

    def reset(self) -> None:
        self._memory = np.zeros(self.size - self.channels.size)

    def act(self, state: Any) -> Array:
        seen = np.concatenate([self.channels.as_state(state), self._memory])
        effort = self.channels.input_limits * np.tanh(self._blend(seen[:, None])[3][:, 0])
        self._memory = np.concatenate([effort, self._memory])[: len(self._memory)]
        return np.asarray(effort)

    def inputs(self, states: Array) -> Array:
        """(input, count), for states (size, count) that include the remembered inputs."""
        return np.asarray(self._limits * np.tanh(self._blend(states)[3]))

    def _blend(self, states: Array) -> tuple[Array, Array, Array, Array]:
        rows = features(self.channels, states)
        outputs = self._affine @ rows
        weights, opinions = outputs[0], outputs[1:]
        weights -= np.maximum.reduce(weights)
        np.maximum(weights, -30, out=weights)  # subnormal numbers are slow
        np.exp(weights, out=weights)
        weights /= np.add.reduce(weights)
        return rows, weights, opinions, np.add.reduce(opinions * weights, axis=1)

    def linearised(self, states: Array) -> "Linearisation":
        return Linearisation(self, states)


class Linearisation:
    """A policy's derivatives at many states. `jacobian` is d input / d state, (input, size, count)."""

    def __init__(self, policy: LocalExperts, states: Array) -> None:
        self._policy = policy
        self._rows, self._weights, opinions, blend = policy._blend(states)
        self._squash = policy._limits * (1 - np.tanh(blend) ** 2)
        self._by_logit = self._weights * (opinions - blend[:, None])
        slopes = policy._affine.swapaxes(1, 2)
        by_row = (slopes[0] @ self._by_logit + slopes[1:] @ self._weights) * self._squash[:, None]
        for row, angle in enumerate(policy.channels.angles, policy.size):
            by_row[:, angle] = by_row[:, angle] * self._rows[row] - by_row[:, row] * self._rows[angle]
        self.jacobian: Array = by_row[:, : policy.size]

    def gradient(self, by_input: Array) -> dict[str, Array]:
        """The gradient in each trainable array, given that in the inputs, (input, count)."""
        arrays, precision = self._policy.arrays, self._policy._precision
        centres, scales = arrays["centres"], arrays["scales"]
        weighted_rows = (self._rows * (by_input * self._squash)[:, None]).swapaxes(1, 2)
        gate, expert = (self._by_logit @ weighted_rows).sum(axis=0), self._weights @ weighted_rows
        gate_slope, gate_offset = gate[:, :-1] / scales, gate[:, -1:]
        offset = expert[:, :, -1:]
        return {
            "centres": (gate_slope - gate_offset * centres) * precision - (offset * arrays["gains"]).sum(axis=0),
            "offsets": offset[:, :, 0],
            "gains": expert[:, :, :-1] / scales - offset * centres,
            "log_sharpness": ((2 * gate_slope - gate_offset * centres) * centres).sum(axis=0) * precision,
        }


def along_path(
    channels: Channels, dt: float, states: Array, offsets: Array, gains: Array, scales: Array, sharpness: float
) -> LocalExperts:
    """One expert at each of `states` (size, expert). `offsets` and `gains` (input, expert, size) act before the
    tanh, and `scales` has one entry for each of a state's."""
    rows, angles = features(channels, states)[:-1], channels.angles
    size = len(states)
    scales = np.concatenate([scales, scales[angles]])
    # Near an expert's angle c, the error in the angle a is sin(a - c) = sin(a) cos(c) - cos(a) sin(c).
    gains = np.dstack([gains, -gains[:, :, angles] * rows[angles].T])
    gains[:, :, angles] *= rows[size:].T
    arrays = {
        "scales": scales,
        "centres": rows.T / scales,
        "offsets": offsets,
        "gains": gains * scales,
        "log_sharpness": np.full(len(scales), np.log(sharpness)),
    }
    return LocalExperts(channels, dt, {name: array.astype(float) for name, array in arrays.items()})
