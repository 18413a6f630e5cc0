"""Value iteration and policy iteration. They are planners: they are given the model, and make no moves."""

from dataclasses import dataclass
from itertools import count

import numpy as np
from numba import njit
from scipy.sparse import csr_array, identity
from scipy.sparse.linalg import splu

from rl_control.core.arrays import Array

_ROUNDING = float(np.finfo(float).eps)


@dataclass(frozen=True)
class Solution:
    """For each state, the action and what the method takes it to be worth."""

    actions: Array
    values: Array
    iterations: int  # sweeps, improvements or episodes


@dataclass(frozen=True)
class Mdp:
    """`transitions` has P(s' | s, a) in the row `s * actions + a`, and `rewards` the shape (states, actions)."""

    transitions: csr_array
    rewards: Array
    discount: float

    def action_values(self, values: Array) -> Array:
        """Q(s, a) = r(s, a) + discount * sum of P(s' | s, a) V(s')."""
        return np.asarray(self.rewards + self.discount * (self.transitions @ values).reshape(self.rewards.shape))

    def policy_values(self, actions: Array) -> Array:
        """The exact values of a policy: the solution of (I - discount * P) V = r."""
        rows = np.arange(len(actions)) * self.rewards.shape[1] + actions
        system = identity(len(actions), format="csr") - self.discount * self.transitions[rows]
        # The system is diagonally dominant, so it needs no pivoting; and its factors are too sparse for supernodes.
        factors = splu(system.tocsc(), diag_pivot_thresh=0.0, relax=1, panel_size=1)
        return np.asarray(factors.solve(self.rewards.ravel()[rows]))


def value_iteration(mdp: Mdp, tolerance: float) -> Solution:
    """V <- max Q until V is within `tolerance` times the largest reward of the optimum.

    Sweeps work in place and alternate in direction, so that one can carry a value right across a map. Each is a
    contraction, so the error after it is at most its largest change times discount / (1 - discount).
    """
    matrix, values = mdp.transitions, np.zeros(len(mdp.rewards))
    enough = tolerance * np.abs(mdp.rewards).max() * (1 - mdp.discount) / mdp.discount
    rows, columns = matrix.indptr.astype(np.uint32), matrix.indices.astype(np.uint32)
    for sweeps in count(1):
        change = _sweep(rows, columns, matrix.data, mdp.rewards, mdp.discount, values, sweeps % 2 == 0)
        if change <= max(enough, 4 * _ROUNDING * np.abs(values).max()):
            break
    return Solution(mdp.action_values(values).argmax(1), values, sweeps)


def policy_iteration(mdp: Mdp) -> Solution:
    """Solve for a policy's values and make it greedy in them, until it no longer changes."""
    actions, states = mdp.rewards.argmax(1), np.arange(len(mdp.rewards))
    for improvements in count(1):  # noqa: B007
        values = mdp.policy_values(actions)
        q = mdp.action_values(values)
        # Equally good actions would take turns for ever on the rounding of the solve.
        better = q.max(1) > q[states, actions] + 16 * _ROUNDING * np.abs(values).max() / (1 - mdp.discount)
        if not better.any():
            break
        actions = np.where(better, q.argmax(1), actions)
    return Solution(actions, values, improvements)


@njit("f8(u4[::1], u4[::1], f8[::1], f8[:, ::1], f8, f8[::1], b1)", cache=True, nogil=True)
def _sweep(
    rows: Array, columns: Array, chances: Array, rewards: Array, discount: float, values: Array, backwards: bool
) -> float:
    """One Bellman backup of each state, from a CSR matrix's three arrays. Returns the largest change."""
    (states, actions), change = rewards.shape, 0.0
    for index in range(states):
        state, best = states - 1 - index if backwards else index, -np.inf
        for action in range(actions):
            row, ahead = state * actions + action, 0.0
            for entry in range(rows[row], rows[row + 1]):
                ahead += chances[entry] * values[columns[entry]]
            best = max(best, rewards[state, action] + discount * ahead)
        change = max(change, abs(best - values[state]))
        values[state] = best
    return change
