"""Episodes in GridWorld, compiled: the environment's own `begin` and `move`, driven by a learner or a policy.

The kernels seed Numba's own generator, since Ctrl-C while Numba unpacks one of NumPy's is a segmentation fault.
"""

from random import random
from random import seed as reseed

import numpy as np
from numba import njit

from rl_control.core.arrays import Array
from rl_control.learners.tabular.q_learning import QTable, choose, learn
from rl_control.sim.gridworld import Rules, begin, move

SHOWN_MOVES = 1000  # of an episode, for its replay


@njit(cache=True, nogil=True)
def practise(
    rules: Rules, table: QTable, episodes: int, budget: int, seed: int, path: Array
) -> tuple[int, int, float, float, float]:
    """Q-learning for so many episodes, or until `budget` moves are made. `path` takes the first episode's states.

    Returns the episodes and moves made, the mean and greatest of each episode's largest change in Q, and the mean
    discounted return.
    """
    reseed(seed)
    done, moves, changes, greatest, returns = 0, 0, 0.0, 0.0, 0.0
    while done < episodes and moves < budget:
        state, largest, weight = begin(rules, random()), 0.0, 1.0
        if done == 0:
            path[0] = state
        for step in range(1, min(rules.max_moves, budget - moves) + 1):
            action = choose(table, state, random())
            following, reward, terminated = move(rules, state, action, random())
            largest = max(largest, learn(table, state, action, reward, following, terminated))
            state, moves, returns, weight = following, moves + 1, returns + weight * reward, weight * table.discount
            if done == 0 and step < len(path):
                path[step] = state
            if terminated:
                break
        done, changes, greatest = done + 1, changes + largest, max(greatest, largest)
    return done, moves, changes / done, greatest, returns / done


@njit(cache=True, nogil=True)
def follow(rules: Rules, actions: Array, discount: float, seed: int, path: Array, returns: Array, lasts: Array) -> int:
    """Fill in each episode's discounted return and last state under a policy, and return the moves made."""
    reseed(seed)
    moves = 0
    for episode in range(len(returns)):
        state, weight, total = begin(rules, random()), 1.0, 0.0
        if episode == 0:
            path[0] = state
        for step in range(1, rules.max_moves + 1):
            state, reward, terminated = move(rules, state, actions[state], random())
            moves, total, weight = moves + 1, total + weight * reward, weight * discount
            if episode == 0 and step < len(path):
                path[step] = state
            if terminated:
                break
        returns[episode], lasts[episode] = total, state
    return moves


def next_seed(rng: np.random.Generator) -> int:
    return int(rng.integers(2**32))


def empty_path() -> Array:
    """What an episode does not fill stays negative."""
    return np.full(SHOWN_MOVES + 1, -1, np.int32)
