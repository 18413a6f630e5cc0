"""A Kalman filter on kinematics alone, so it needs no mass, length or friction."""

import numpy as np

from rl_control.core.arrays import Array

_JUMP_SHARE = 0.8
# White jerk gives the covariance of a jump, divided entry by entry by these integers.
_MIXTURE = _JUMP_SHARE + (1 - _JUMP_SHARE) / np.array([[5, 4, 3], [4, 3, 2], [3, 2, 1]])
_CURVING = np.array([0.2, 0.1, 0.02])  # of the unexpected change; of the whole; and of the speed times the turn
_PRIOR = np.diag([1e2, 1e4, 1e4])


class KinematicFilter:
    """Independent tracks of (position, velocity, acceleration): `mean` is (tracks, 3).

    Acceleration is a random walk whose variance grows by `agility`^2 each second. Most of each increment
    comes as a jump at the start of the sample interval, because that is how held inputs change it.
    """

    def __init__(self, position: Array, noise: Array, agility: Array) -> None:
        """`noise` is (2, tracks): the standard deviations of position and of velocity readings."""
        self.mean = np.zeros((len(position), 3))
        self.mean[:, 0] = position
        self.covariance = np.tile(_PRIOR, (len(position), 1, 1))
        self._variance, self._growth = noise**2, agility[:, None, None] ** 2

    def predict(self, h: float, velocities: Array) -> Array:
        """Advance by `h` seconds, to where `velocities` are read or are NaN. Returns the transition matrix."""
        transition = np.array([[1, h, h * h / 2], [0, 1, h], [0, 0, 1]])
        jump = transition[:, 2]
        spread = h * jump * jump[:, None] * _MIXTURE
        before, self.mean = self.mean[:, 1], self.mean @ transition.T
        self.covariance = transition @ self.covariance @ transition.T + self._growth * spread
        # A velocity that changed much between readings took an unknown course, so it says less of the distance covered.
        changes = np.array([velocities - self.mean[:, 1], velocities - before, h * velocities**2])
        self.covariance[:, 0, 0] += np.fmax(0, (h * _CURVING) ** 2 @ changes**2)
        return transition

    def correct(self, readings: Array) -> Array:
        """Take in (2, tracks) positions and velocities, NaN where absent. Returns each track's surprise."""
        surprise = np.zeros(len(self.mean))
        for order, reading in enumerate(readings):
            present = np.isfinite(reading)
            if not present.any():
                continue
            innovation = np.where(present, reading - self.mean[:, order], 0.0)
            cross = self.covariance[:, order]
            variance = cross[:, order] + self._variance[order]
            gain = cross * (present / variance)[:, None]
            self.mean = self.mean + gain * innovation[:, None]
            self.covariance = self.covariance - gain[:, :, None] * cross[:, None, :]
            surprise += present * (np.log(variance) + innovation**2 / variance)
        return surprise
