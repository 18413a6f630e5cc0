"""A policy's expected cost under a GP, by moment matching, and its gradient."""

from typing import Any

import numpy as np
from scipy.special import ndtr

from rl_control.control.envelope import Envelope
from rl_control.control.rbf import RbfPolicy
from rl_control.core.arrays import Array
from rl_control.learners.pilco.moments.network import Bumps, Network
from rl_control.learners.pilco.moments.requirements import tip_offset
from rl_control.learners.pilco.moments.settings import MomentsSettings
from rl_control.learners.pilco.moments.walls import walls
from rl_control.models.gp_posterior import GpModel
from rl_control.tasks.base import Task

_WIDTHS, _SHARES = np.array([1.0, 3.0]), np.array([0.7, 0.3])  # the task's cost, and a wider one to give it a slope
_LEAST_VARIANCE = 1e-4  # of the cost, under the square root, whose slope is infinite at zero
_SOFTNESS = 0.1  # of a wall, as a share of its distance


def tip_signal(network: Network, state: Array, task: Task) -> Array:
    """The tip's offset from its target, in cost widths."""
    angles = task.channels.angles
    sliders = np.delete(state[: len(task.channels.joints)], angles, axis=0)
    links = network.sin_cos(np.cumsum(state[angles], axis=0))
    return np.asarray(tip_offset(task) @ np.vstack([sliders, links, network.one]))


class Rollout:
    """One step is a `Network` from the state, its observation error and its disturbance to the next state and its cost.

    The policies that are tried must have the shapes and the scales of `like`.
    """

    def __init__(
        self, model: GpModel, task: Task, envelope: Envelope, like: RbfPolicy, settings: MomentsSettings
    ) -> None:
        channels, transition, size = model.channels, model.transition, model.size
        joints, inputs, angles = len(channels.joints), len(channels.inputs), channels.angles
        self._steps, self._size, self._optimism = task.settings.steps, size, settings.optimism
        deviations = np.concatenate([np.zeros(size), 2 * model.noise, model.disturbance])
        self._noise = np.diag(deviations**2)
        capacity = 1 + len(deviations) + 6 * len(angles) + 3 * inputs + joints + len(_WIDTHS)
        self._network = network = Network(len(deviations), capacity)
        state, error, disturbance = np.split(network.inputs, [size, size + channels.size])
        padded = np.eye(size, channels.size)

        def features(signal: Array, sizes: Array) -> Array:
            rows, (sines, cosines) = signal / sizes[:, None], np.split(network.sin_cos(signal[angles]), 2)
            rows[angles] = sines
            return np.vstack([rows, cosines])

        self._policy = Bumps.certain(*_bump_arrays(like))
        wish = network.bumps(self._policy, features(state + padded @ error, like.arrays["scales"]), trained=True)
        drive = np.vstack([state, network.squash(wish, channels.input_limits)])

        centres, variances = model.features(model.arrays["queries"])[0].T, model.arrays["variances"][:, 0]
        gp = Bumps.of_gp(centres, model.arrays["lengths"], variances, *model.posterior())
        change = network.bumps(gp, features(transition.query @ drive, model.features.scales))
        following = transition.carry @ drive + transition.spread @ change + padded @ disturbance

        cost = _SHARES @ network.saturating_cost(tip_signal(network, following, task), _WIDTHS)
        usage = walls(channels, envelope) @ np.delete(drive, np.s_[channels.size : size], axis=0)
        self._outputs = np.vstack([following, cost, usage])

    def predict(self, policy: RbfPolicy, start: Array, spread: Array) -> tuple[Array, Array, Any]:
        """From N(start, spread), the means and covariances after each step, and a tape.

        Their entries are the state, the cost, and how far each limited joint is towards its wall.
        """
        for held, array in zip(self._policy, _bump_arrays(policy), strict=False):
            held[:] = array
        size, m, s = self._size, np.zeros(len(self._noise)), self._noise.copy()
        m[:size], s[:size, :size] = start, spread
        return self._network.forward(m, s, self._outputs, self._steps, size)

    def gradient(self, policy: RbfPolicy, start: Array, spread: Array) -> tuple[float, Array]:
        """The mean charge for a step, and its gradient in the policy's trainable arrays, flattened in their order."""
        means, covariances, tape = self.predict(policy, start, spread)
        charged = np.arange(self._size, len(self._outputs))
        by_means, by_covariances = np.zeros_like(means), np.zeros_like(covariances)
        total, by_means[:, charged], by_covariances[:, charged, charged] = self._charge(
            means[:, charged], np.maximum(covariances[:, charged, charged], 0)
        )
        return total / self._steps, self._network.backward(tape, by_means, by_covariances)[2] / self._steps

    def _charge(self, means: Array, variances: Array) -> tuple[float, Array, Array]:
        """The optimistic cost plus the chance of being past a soft wall; and the slopes in the means and variances."""
        deviation = np.sqrt(variances[:, :1] + _LEAST_VARIANCE)
        blur = np.sqrt(variances[:, 1:] + _SOFTNESS**2)
        past = np.array([means[:, 1:] - 1, -means[:, 1:] - 1]) / blur
        density = np.exp(-(past**2) / 2) / (np.sqrt(2 * np.pi) * blur)
        total = (means[:, :1] - self._optimism * deviation).sum() + ndtr(past).sum()
        by_means = np.hstack([np.ones_like(deviation), density[0] - density[1]])
        return float(total), by_means, np.hstack([self._optimism / deviation, (density * past).sum(axis=0) / blur]) / -2


def _bump_arrays(policy: RbfPolicy) -> tuple[Array, Array, Array]:
    return policy.arrays["centres"], policy.arrays["weights"], policy.precisions
