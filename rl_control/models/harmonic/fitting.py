"""From episodes to a harmonic GP.

A step's change of velocity is the integral of the acceleration along the path between two samples, and so is linear in
the weights. That path is not measured. It starts as a straight guess, and each fit then redraws it for the next.
"""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from scipy.linalg import solveh_banded

from rl_control.core.arrays import Array, rms
from rl_control.core.channels import Channels
from rl_control.core.episode import Episode
from rl_control.models import windows
from rl_control.models.gp_base import step_disturbance, typical_scales
from rl_control.models.harmonic.basis import KINDS, Basis
from rl_control.models.harmonic.model import MOST_SUBSTEPS, HarmonicModel
from rl_control.models.harmonic.prior import Examples, Prior, posterior
from rl_control.models.selection import likeliest_delay, most_distinct_first
from rl_control.models.transition import MOST_LAG, Transition

_BOOLE = np.array([7, 32, 12, 32, 7]) / 90  # the weights of five even nodes in a mean
_NODES = np.linspace(0, 1, len(_BOOLE))[:, None, None]
_MOST_SAMPLES, _MOST_TERMS = 6000, 320  # beyond them, samples are thinned evenly and a joint's least terms are dropped
_SLIGHT = 0.02  # a term is dropped if its prior variance, at its largest, is this share of the noise's
_TURN = 0.7  # rad; the most that a joint should turn in one step of the integrator
_STIFFNESS = 10.0  # how much more a step's integrated velocity is trusted than a position, as a ratio of variances


class Fit:
    """The steps to learn from, which come last in every array, and the current guess at the path of each."""

    def __init__(self, channels: Channels, dt: float, episodes: Sequence[Episode], tuning_points: int) -> None:
        self.channels, self.dt, self._joints = channels, dt, len(channels.joints)
        self._pieces = windows.starts(windows.whole(episodes), 1, 1, _MOST_SAMPLES)
        self._ends, self._commands, _ = windows.cut(self._pieces, 1, MOST_LAG)
        self._basis = Basis(channels, typical_scales(channels, self._ends[0].T))
        self.prior = Prior(self._basis)

        changes = (self._ends[1] - self._ends[0])[self._joints :] / dt
        self._magnitudes = np.maximum(rms(changes, axis=1), 1e-3 / dt)[:, None]
        self._targets = changes / self._magnitudes
        speeds = self._ends.mean(axis=0)[self._joints :]
        self._violence = np.square(speeds / self._basis.scales[self._joints : channels.size, None]).mean(axis=0) ** 2
        fastest = np.quantile(np.abs(speeds[channels.angles]).max(axis=0, initial=0), 0.97)
        self._substeps = int(np.clip(np.ceil(fastest * dt / _TURN), 1, MOST_SUBSTEPS))

        even = self._ends[0, self._joints :] + _NODES * changes * dt / 2  # mean velocities, if accelerations held
        self._set_paths(np.concatenate([dt * _NODES * even, np.zeros_like(even)], axis=1), self._ends)
        products, waves = self._basis(np.vstack([self._ends[0], self._acting(0.0)]))
        outline = np.vstack([products[self._basis.kinds <= KINDS.index("damping")], waves[:10]])
        self._tuning = most_distinct_first(outline.T, tuning_points)

    def _set_paths(self, paths: Array, ends: Array) -> None:
        """Bend `paths`, (node, state, step), to meet both `ends`."""
        self._paths = paths + (1 - _NODES) * (ends[0] - paths[0]) + _NODES * (ends[1] - paths[-1])

    def _acting(self, delay: float) -> Array:
        shares = Transition(self._joints, len(self.channels.inputs), self.dt, delay).shares
        return np.tensordot(shares, self._commands[::-1][: len(shares)], 1)

    def examples(self, delay: float, every: bool = False) -> Examples:
        chosen = slice(None) if every else self._tuning
        inputs, features = self._acting(delay)[:, chosen], 0.0
        for weight, states in zip(_BOOLE, self._paths[..., chosen], strict=True):
            products, waves = self._basis(np.vstack([states, inputs]))
            product, wave = np.divmod(self.prior.terms, len(waves))
            features = features + weight * products[product] * waves[wave]
        return Examples(np.asarray(features).T, self._targets[:, chosen], self._violence[chosen])

    def model(self, parameters: Array, delay: float) -> HarmonicModel:
        features, targets, violence = self.examples(delay, every=True)
        variances, noises = self.prior.variances(parameters), self.prior.noises(parameters)
        worths = variances * np.maximum(np.square(features).max(axis=0), 1) / noises[:, :1]
        counts = np.clip((worths > _SLIGHT).sum(axis=1), 1, _MOST_TERMS)
        shape = self._joints, counts.max()
        terms, weights, roots = np.zeros(shape, int), np.zeros(shape), np.zeros((*shape, shape[1]), np.float32)
        for joint, count in enumerate(counts):
            kept, noise = np.argsort(-worths[joint])[:count], noises[joint, 0] + noises[joint, 1] * violence
            mean, root = posterior(features[:, kept], targets[joint], variances[joint, kept], noise)
            terms[joint, :count], size = self.prior.terms[kept], self._magnitudes[joint]
            weights[joint, :count], roots[joint, :count, :count] = size * mean, size * root
        arrays = {"scales": self._basis.scales, "terms": terms, "weights": weights, "roots": roots}
        arrays["disturbance"] = step_disturbance(self.dt * self._magnitudes[:, 0] * np.sqrt(noises[:, 0]), self.dt)
        return HarmonicModel(self.channels, self.dt, delay, self._substeps, arrays)

    def redraw(self, model: HarmonicModel) -> None:
        """Follow the model from each sample. Velocities integrated that way also take noise out of the positions."""
        joints, count, inputs = self._joints, self._ends.shape[2], self._acting(model.delay)
        finer = HarmonicModel(self.channels, self.dt / (len(_NODES) - 1), 0.0, 1, model.arrays)
        later = finer.paths(self._ends[0], np.repeat(inputs[None], len(_NODES) - 1, axis=0))
        paths = np.concatenate([self._ends[:1], later])
        self._set_paths(paths, self._ends)
        moves = self.dt * np.tensordot(_BOOLE, self._paths[:, joints:], 1)

        # Steps that follow each other share a sample.
        follows = [one[0] is other[0] and one[1] + 1 == other[1] for one, other in pairwise(self._pieces)]
        first = np.arange(count) + np.cumsum([0, *np.logical_not(follows)])
        measured, pulls = np.zeros((2, joints, first[-1] + 2))
        measured[:, first], measured[:, first + 1] = self._ends[:, :joints]
        bands = np.array([np.ones(first[-1] + 2), np.zeros(first[-1] + 2)])
        for sign, samples in ((-1, first), (1, first + 1)):
            bands[0, samples] += _STIFFNESS
            pulls[:, samples] += sign * _STIFFNESS * moves
        bands[1, first] = -_STIFFNESS
        positions, ends = solveh_banded(bands, (measured + pulls).T, lower=True).T, self._ends.copy()
        ends[:, :joints] = positions[:, first], positions[:, first + 1]
        self._set_paths(paths, ends)


def fit(
    channels: Channels, dt: float, episodes: Sequence[Episode], points: int, iterations: int, longest: float
) -> HarmonicModel:
    """The prior is tuned on `points` steps, for up to `iterations`. The delay is the likeliest up to `longest`."""
    work = Fit(channels, dt, episodes, points)
    prior = work.prior
    parameters = prior.most_probable(prior.start, work.examples(0.0), -(-iterations // 3))[0]
    work.redraw(work.model(parameters, 0.0))
    delay, parameters = likeliest_delay(
        longest,
        dt,
        lambda delay: prior.most_probable(parameters, work.examples(delay), iterations),
        lambda delay, under: prior.surprise(under, work.examples(delay))[0],
    )
    for _ in range(2):
        work.redraw(work.model(parameters, delay))
    return work.model(parameters, delay)
