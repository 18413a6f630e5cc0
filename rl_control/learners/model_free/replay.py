"""The replay memory."""

from typing import NamedTuple

import numpy as np
from numba import njit

from rl_control.core.arrays import Array
from rl_control.learners.model_free.experience import Problem, Transitions
from rl_control.learners.model_free.scaling import Scaling


class Batch(NamedTuple):
    """A choice's target is `returns + weights * value(following)`. Observations and returns are scaled."""

    observations: Array
    choices: Array
    returns: Array
    following: Array
    weights: Array


@njit("(i8[::1], i8, f4[::1], f4[::1], f4[::1], i8, f8, f8)", cache=True)
def _look_ahead(
    rows: Array, newest: int, rewards: Array, terminated: Array, cut: Array, steps: int, discount: float, factor: float
) -> tuple[Array, Array, Array]:
    """From each row, up to `steps` on: the discounted rewards, the last row, and the weight of the value after it."""
    returns, lasts, weights = np.zeros(len(rows), np.float32), rows.copy(), np.empty(len(rows), np.float32)
    for index, row in enumerate(rows):
        weight = 1.0
        for _ in range(steps):
            returns[index] += weight * factor * rewards[row]
            weight, lasts[index] = weight * discount * (1 - terminated[row]), row
            if cut[row] or row == newest:
                break
            row = (row + 1) % len(rewards)
        weights[index] = weight
    return returns, lasts, weights


class Replay:
    """The latest `capacity` transitions, in a ring."""

    def __init__(self, capacity: int, problem: Problem) -> None:
        self._ring, self._capacity, self._added = Transitions.zeros(capacity, problem), capacity, 0

    def __len__(self) -> int:
        return min(self._added, self._capacity)

    def add(self, steps: Transitions) -> None:
        count = min(len(steps.rewards), self._capacity)
        rows = np.arange(self._added, self._added + count) % self._capacity
        for kept, new in zip(self._ring, steps, strict=True):
            kept[rows] = new[len(new) - count :]
        self._added += count

    def contents(self) -> Transitions:
        """Oldest first. What is added to them later does not carry on from the last."""
        rows = np.arange(self._added - len(self), self._added) % self._capacity
        steps = Transitions(*(kept[rows] for kept in self._ring))
        steps.cut[-1:] = 1
        return steps

    def draw(self, count: int, lookahead: int, discount: float, scaling: Scaling, rng: np.random.Generator) -> Batch:
        ring, newest = self._ring, (self._added - 1) % self._capacity
        rows = (rng.random(count) * len(self)).astype(np.int64)  # several times quicker than `integers`
        returns, lasts, weights = _look_ahead(
            rows, newest, ring.rewards, ring.terminated, ring.cut, lookahead, discount, scaling.reward_factor
        )
        observations, following = scaling(ring.observations.take(rows, 0)), scaling(ring.following.take(lasts, 0))
        return Batch(observations, ring.choices.take(rows, 0), returns, following, weights)
