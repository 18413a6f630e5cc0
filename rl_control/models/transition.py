"""The part of a time step that is known without learning: kinematics and delay."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from rl_control.core.arrays import Array
from rl_control.core.episode import Episode

MOST_LAG = 10  # control periods; each adds to the state that the policy search carries


def periods(duration: float, dt: float) -> int:
    """How many steps it takes to cover `duration`. An excess that is only rounding does not count."""
    return math.ceil(duration / dt - 1e-9)


@dataclass(frozen=True)
class Transition:
    """next state = `carry` @ drive + `spread` @ f(`query` @ drive), where only f, the velocity change, is learned.

    The drive is (positions, velocities, past inputs, input). The query is the positions half a step ahead,
    where the accelerations are closest to their average, the velocities, and the mean input that acts
    during the step. Positions follow by the trapezoid rule.
    """

    joints: int
    inputs: int
    dt: float
    delay: float

    @property
    def memory(self) -> int:
        """How many past inputs still matter."""
        return periods(self.delay, self.dt)

    @property
    def size(self) -> int:
        return 2 * self.joints + self.memory * self.inputs

    def _lagged(self, lag: int) -> Array:
        """The matrix that picks, from a drive, the input of `lag` steps ago."""
        first = 2 * self.joints + (lag - 1) * self.inputs if lag else self.size
        return np.eye(self.inputs, self.size + self.inputs, first)

    def _coasting(self, duration: float) -> Array:
        matrix = np.eye(2 * self.joints, self.size + self.inputs)
        matrix[: self.joints] += duration * matrix[self.joints :]
        return matrix

    @cached_property
    def shares(self) -> Array:
        """Of this step's command, and of each earlier one, in the mean input that acts during the step."""
        return np.asarray(np.maximum(0, 1 - np.abs(np.arange(self.memory + 1) - self.delay / self.dt)))

    @cached_property
    def point(self) -> Array:
        """Picks the plant's state and that mean input."""
        acting = np.sum([share * self._lagged(lag) for lag, share in enumerate(self.shares)], axis=0)
        return np.vstack([self._coasting(0.0), acting])

    @cached_property
    def query(self) -> Array:
        return np.vstack([self._coasting(self.dt / 2), self.point[2 * self.joints :]])

    @cached_property
    def carry(self) -> Array:
        return np.vstack([self._coasting(self.dt), *(self._lagged(lag) for lag in range(self.memory))])

    @cached_property
    def spread(self) -> Array:
        return np.eye(self.size, self.joints) * self.dt / 2 + np.eye(self.size, self.joints, -self.joints)

    def examples(self, episode: Episode) -> tuple[Array, Array]:
        """Queries, (steps, query), and their velocity changes, (steps, joints). Inputs before the first are zero."""
        padded = np.vstack([np.zeros((self.memory, self.inputs)), episode.inputs])
        past = [padded[self.memory - lag :][: episode.steps] for lag in range(1, self.memory + 1)]
        drives = np.hstack([episode.states[:-1], *past, episode.inputs])
        return drives @ self.query.T, np.diff(episode.states[:, self.joints :], axis=0)
