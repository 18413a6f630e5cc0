"""Tabular Q-learning. It sees only the moves that it is shown. Its functions run as Python, or inside a kernel."""

from typing import NamedTuple

import numpy as np
from numba.extending import register_jitable

from rl_control.core.arrays import Array
from rl_control.learners.tabular.settings import TabularSettings


class QTable(NamedTuple):
    q: Array  # (states, actions)
    visits: Array  # (states, actions)
    discount: float
    epsilon: float
    rate_halving: float


def optimistic_table(states: int, actions: int, best_return: float, settings: TabularSettings) -> QTable:
    """Whatever is untried looks as good as can be, which draws the learner to it."""
    q = np.full((states, actions), best_return, float)
    return QTable(q, np.zeros(q.shape, np.int64), settings.discount, settings.epsilon, settings.rate_halving)


@register_jitable
def greedy(table: QTable, state: int) -> int:
    best = 0
    for action in range(1, table.q.shape[1]):
        if table.q[state, action] > table.q[state, best]:
            best = action
    return best


@register_jitable
def choose(table: QTable, state: int, draw: float) -> int:
    """Epsilon-greedy, where `draw` is uniform in [0, 1)."""
    return int(draw / table.epsilon * table.q.shape[1]) if draw < table.epsilon else greedy(table, state)


@register_jitable
def learn(table: QTable, state: int, action: int, reward: float, following: int, terminated: bool) -> float:
    """Q(s, a) += rate * (r + discount * max Q(s') - Q(s, a)), and returns the size of that change.

    Only termination drops the term in s': a time limit says nothing about what s' is worth. After n visits the rate
    is h / (h + n), where h is `rate_halving`.
    """
    ahead = 0.0 if terminated else table.q[following, greedy(table, following)]
    rate = table.rate_halving / (table.rate_halving + table.visits[state, action])
    change = rate * (reward + table.discount * ahead - table.q[state, action])
    table.q[state, action] += change
    table.visits[state, action] += 1
    return float(abs(change))
