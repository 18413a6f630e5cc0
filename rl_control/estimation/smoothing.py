"""Looking back over a whole episode: the Rauch-Tung-Striebel smoother."""

from collections.abc import Sequence
from itertools import product

import numpy as np

from rl_control.core.arrays import Array
from rl_control.core.channels import Channels
from rl_control.core.clock import SECOND
from rl_control.core.episode import Measurement
from rl_control.estimation.estimator import EstimatorSettings
from rl_control.estimation.kinematic import KinematicFilter

# Factors on the declared position noise and agility, among which the data choose. Kinematics cannot
# tell noise in velocities from real changes in them, so that stays as declared.
_FACTORS = np.array(list(product((0.03, 0.1, 0.3, 1, 3, 10), (0.1, 0.3, 1, 3))))
_TUNING_SAMPLES = 1000


def smooth(samples: Sequence[Measurement], stamps: Array, channels: Channels, settings: EstimatorSettings) -> Array:
    """The states at `stamps`, (stamps, state), given all of `samples`, whose angles are unwrapped."""
    moments = np.concatenate([[sample.stamp for sample in samples], stamps])
    order = np.argsort(moments, kind="stable")
    measured = np.array([sample.values for sample in samples]).reshape(len(samples), 2, -1)
    readings = np.concatenate([measured, np.full((len(stamps), *measured.shape[1:]), np.nan)])[order]
    intervals = np.diff(moments[order], prepend=moments.min()) / SECOND
    first = measured[0, 0]

    tracks = KinematicFilter(first, *_likeliest_tuning(first, intervals, readings, *settings.per_joint(channels)))
    means, steps = [], []
    for interval, reading in zip(intervals, readings, strict=True):
        before = tracks.covariance
        transition = tracks.predict(interval, reading[1])
        steps.append((tracks.mean, tracks.covariance, transition @ before))
        tracks.correct(reading)
        means.append(tracks.mean)
    predicted, covariance, cross = (np.array(part) for part in zip(*steps, strict=True))
    gains = np.linalg.solve(covariance, cross)
    for index in range(len(means) - 1, 0, -1):
        means[index - 1] = means[index - 1] + ((means[index] - predicted[index])[:, None] @ gains[index])[:, 0]
    wanted = np.array(means)[np.argsort(order)[len(samples) :], :, :2]
    return wanted.transpose(0, 2, 1).reshape(len(stamps), -1)


def _likeliest_tuning(
    first: Array, intervals: Array, readings: Array, noise: Array, agility: Array
) -> tuple[Array, Array]:
    """Run every candidate tuning of every joint as one batch of tracks, and keep each joint's least surprised."""
    count, joints = len(_FACTORS), np.arange(len(first))
    noises = noise[:, None] * np.array([_FACTORS[:, :1], np.ones((count, 1))])
    agilities = agility * _FACTORS[:, 1:]
    tracks = KinematicFilter(np.tile(first, count), noises.reshape(2, -1), agilities.ravel())
    surprise = np.repeat(np.abs(np.log(_FACTORS)).sum(axis=1), len(first))  # ties go to what was declared
    for interval, reading in zip(intervals[:_TUNING_SAMPLES], readings, strict=False):
        alike = np.tile(reading, count)
        tracks.predict(interval, alike[1])
        surprise += tracks.correct(alike)
    best = np.nanargmin(surprise.reshape(count, -1), axis=0)
    return noises[:, best, joints], agilities[best, joints]
