"""Choices that every Gaussian process makes alike: which samples to tune on, and which delay to believe."""

from collections.abc import Callable

import numpy as np

from rl_control.core.arrays import Array
from rl_control.models.transition import MOST_LAG

_EVIDENCE_OF_DELAY = 4.0  # nats; a delay makes the state longer, so noise alone must not suggest one


def most_distinct_first(points: Array, count: int) -> Array:
    """Up to `count` row numbers, each of the row farthest from those before it."""
    distance, order = np.full(len(points), np.inf), []
    for _ in range(min(count, len(points))):
        order.append(int(distance.argmax()))
        distance = np.minimum(distance, np.square(points - points[order[-1]]).sum(axis=1))
        distance[order[-1]] = -1
    return np.array(order)


def likeliest_delay(
    longest: float, dt: float, tuned: Callable[[float], tuple[Array, float]], surprise: Callable[[float, Array], float]
) -> tuple[float, Array]:
    """The delay and its hyperparameters: a scan under fixed ones, then a new fit, twice.

    `tuned` gives the best hyperparameters for a delay, and their cost; `surprise` gives the cost of any.
    """
    delay, (best, cost), longest = 0.0, tuned(0.0), min(longest, MOST_LAG * dt)
    for spacing, reach in ((longest / 10, 10), (longest / 80, 5)) if longest else ():
        grid = np.unique(np.clip(delay + spacing * np.arange(-reach, reach + 1), 0, longest).round(9))
        grid = np.minimum(grid, longest)  # rounded up, it would need one more period than MOST_LAG
        costs = [surprise(value, best) for value in grid]
        if abs((candidate := float(grid[np.argmin(costs)])) - delay) > 1e-9:
            refit, lower = tuned(candidate)
            if lower < cost - (0 if delay else _EVIDENCE_OF_DELAY):
                delay, best, cost = candidate, refit, lower
    return delay, best
