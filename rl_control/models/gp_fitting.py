"""From episodes to a GP with the mechanical or the rbf kernel, on each joint's change of velocity in a step."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from rl_control.core.arrays import Array, rms
from rl_control.core.channels import Channels
from rl_control.core.episode import Episode
from rl_control.models import windows
from rl_control.models.gp_base import step_disturbance
from rl_control.models.gp_features import GpFeatures
from rl_control.models.gp_hyperparameters import VelocityGp, most_probable
from rl_control.models.gp_posterior import GpModel
from rl_control.models.pinn.model import PinnModel
from rl_control.models.residual import ResidualModel
from rl_control.models.selection import likeliest_delay, most_distinct_first
from rl_control.models.transition import Transition

_TUNING_POINTS = 200  # hyperparameters settle long before the posterior does
_CANDIDATES = 4  # evenly spaced samples on offer for each inducing point, beside the most distinct ones
_AT_ONCE = 10_000  # steps


@dataclass(frozen=True)
class KernelFit:
    """With more than `points` samples the model is sparse. Its hyperparameters are tuned for up to `iterations`."""

    channels: Channels
    dt: float
    episodes: Sequence[Episode]
    kernel: str
    points: int
    iterations: int

    def from_zero(self, longest: float) -> GpModel:
        """The whole change, at the likeliest delay up to `longest`."""
        return self._fit(self._examples(0.0)[1], 0.0, longest)

    def on_top_of(self, physics: PinnModel) -> ResidualModel:
        """Only what `physics` misses, at its delay."""
        pieces = [(episode, step, step + 1) for episode in self.episodes for step in range(episode.steps)]
        missed, joints = [], len(self.channels.joints)
        for first in range(0, len(pieces), _AT_ONCE):
            states, commands, _ = windows.cut(pieces[first : first + _AT_ONCE], 1, physics.memory)
            missed.append((states[1] - physics.paths(states[0], commands)[0])[joints:].T)
        return ResidualModel(physics, self._fit(np.vstack(missed), physics.delay, 0.0))

    def _fit(self, changes: Array, delay: float, longest: float) -> GpModel:
        """For a known `delay`; or, if `longest` is not zero, for the likeliest up to that."""
        queries = self._examples(delay)[0]
        features = GpFeatures.scaled_to(self.channels, queries, self.kernel)
        magnitude = np.maximum(rms(changes), 1e-3)
        order = most_distinct_first(features(queries)[0], max(self.points, _TUNING_POINTS))
        tuning = order[:_TUNING_POINTS]

        def gp_with(delay: float) -> VelocityGp:
            return VelocityGp(*features(self._examples(delay)[0][tuning]), changes[tuning] / magnitude)

        def tuned(delay: float) -> tuple[Array, float]:
            return most_probable(gp_with(delay), features.typical_lengths, features.typical_variances, self.iterations)

        def surprise(delay: float, logarithms: Array) -> float:
            return gp_with(delay).surprise_under(logarithms)

        delay, logarithms = likeliest_delay(longest, self.dt, tuned, surprise) if longest else (delay, tuned(delay)[0])
        lengths, variances, noise = np.split(np.exp(logarithms), [features.smooth_terms, -1], axis=1)
        noise = noise[:, 0] * magnitude**2
        queries = self._examples(delay)[0]
        arrays = {
            "queries": queries[order],
            "changes": changes[order].T,
            "scales": features.scales,
            "lengths": lengths,
            "variances": variances * magnitude[:, None] ** 2,
            "noise": noise,
            "disturbance": step_disturbance(np.sqrt(noise), self.dt),
        }
        model = GpModel(self.channels, self.dt, delay, arrays, self.kernel)
        if len(queries) <= self.points:
            return model
        spaced = np.linspace(0, len(queries) - 1, _CANDIDATES * self.points).astype(int)
        return model.summarising(queries, changes.T, np.union1d(order, spaced), self.points)

    def _examples(self, delay: float) -> tuple[Array, Array]:
        transition = Transition(len(self.channels.joints), len(self.channels.inputs), self.dt, delay)
        queries, changes = zip(*map(transition.examples, self.episodes), strict=True)
        return np.vstack(queries), np.vstack(changes)
