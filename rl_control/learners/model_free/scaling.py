"""Running statistics that bring observations and rewards to about unit size."""

import numpy as np
from numba import njit

from rl_control.control.actor import CLIP
from rl_control.core.arrays import Array
from rl_control.learners.model_free.experience import Transitions

_LEAST = 0.1  # deviation; what has hardly varied so far, such as a cosine near 1, is not blown up


@njit("(f4[:, ::1], f4[::1], f8[:, ::1], f4[:, ::1])", cache=True)
def _absorb(observations: Array, rewards: Array, sums: Array, normaliser: Array) -> None:
    """Welford's update of the count, mean and sum of squared offsets. The last column is the reward's, about zero."""
    count, mean, squares = sums[0], sums[1], sums[2]
    for row in range(len(rewards)):
        count += 1
        squares[-1] += float(rewards[row]) ** 2
        for index in range(observations.shape[1]):
            offset = observations[row, index] - mean[index]
            mean[index] += offset / count[index]
            squares[index] += offset * (observations[row, index] - mean[index])
    for index in range(observations.shape[1]):
        normaliser[0, index] = mean[index]
        normaliser[1, index] = 1 / max(np.sqrt(squares[index] / count[index]), _LEAST)


@njit("(f4[:, ::1], f4[:, ::1])", cache=True)
def normalised(observations: Array, normaliser: Array) -> Array:
    result = np.empty_like(observations)
    for row in range(len(observations)):
        for index in range(observations.shape[1]):
            value = (observations[row, index] - normaliser[0, index]) * normaliser[1, index]
            result[row, index] = min(max(value, -CLIP), CLIP)
    return result


class Scaling:
    """Until it absorbs something, it changes nothing."""

    def __init__(self, observations: int) -> None:
        self.normaliser = np.array([[0] * observations, [1] * observations], np.float32)
        self._sums = np.zeros((3, observations + 1))

    def absorb(self, steps: Transitions) -> None:
        _absorb(steps.observations, steps.rewards, self._sums, self.normaliser)

    def __call__(self, observations: Array) -> Array:
        return normalised(observations, self.normaliser)

    @property
    def reward_factor(self) -> float:
        count, _, squares = self._sums[:, -1].tolist()
        return (count / squares) ** 0.5 if squares else 1.0

    def state(self) -> dict[str, Array]:
        return {"normaliser": self.normaliser, "sums": self._sums}
