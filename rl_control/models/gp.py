"""Gaussian-process dynamics: from episodes to a fitted model."""

from collections.abc import Sequence
from importlib import import_module

import numpy as np

from rl_control.core.arrays import Array, rms
from rl_control.core.episode import Episode
from rl_control.core.settings import Settings, setting
from rl_control.models.base import Model, ModelFitter
from rl_control.models.transition import Transition

_TUNING_POINTS = 200  # hyperparameters settle long before the posterior does

_PROCESS_SHARE = 0.7  # of the unexplained deviation that disturbs the state; the rest is error of measurement
_MOST_LAG = 10  # control periods; each adds to the state that the policy search carries
_EVIDENCE_OF_DELAY = 4.0  # nats; a delay makes the state longer, so noise alone must not suggest one


class GpSettings(Settings):
    iterations: int = setting(40, "Most L-BFGS steps on the hyperparameters", ge=1, le=1000, live=True)
    max_points: int = setting(400, "Most transitions kept; the most distinct ones stay", ge=10, le=5000, live=True)
    max_delay: float = setting(
        0.1, "Longest delay to look for between a measurement and its command's effect", unit="s", ge=0, le=1, live=True
    )


class GpFitter(ModelFitter):
    """One GP for each joint's velocity change. Torch and Numba are imported only once there is work for them."""

    settings_type = GpSettings

    def prepare(self) -> None:
        import_module("rl_control.models.gp_hyperparameters")
        import_module("rl_control.models.gp_posterior")

    def fit(self, episodes: Sequence[Episode], settings: GpSettings) -> Model:
        from rl_control.models.gp_features import GpFeatures
        from rl_control.models.gp_hyperparameters import VelocityGp, most_probable
        from rl_control.models.gp_posterior import GpModel

        queries, changes = self._examples(episodes, 0.0)
        features = GpFeatures.scaled_to(self.channels, queries)
        magnitude = np.maximum(rms(changes), 1e-3)
        order = _most_distinct_first(features(queries)[0], settings.max_points)
        tuning = order[:_TUNING_POINTS]

        def gp_with(delay: float) -> VelocityGp:
            return VelocityGp(*features(self._examples(episodes, delay)[0][tuning]), changes[tuning] / magnitude)

        def tuned(delay: float) -> tuple[Array, float]:
            typical = features.typical_lengths, features.typical_variances
            return most_probable(gp_with(delay), *typical, settings.iterations)

        # The delay is the one that explains the data best: a scan under fixed hyperparameters, then a new fit, twice.
        delay, (logarithms, cost) = 0.0, tuned(0.0)
        longest = min(settings.max_delay, _MOST_LAG * self.dt)
        for spacing, reach in (longest / 20, 20), (longest / 80, 6):
            grid = delay + spacing * np.arange(-reach, reach + 1)
            grid = np.unique(np.clip(grid, 0, longest).round(9))
            candidate = float(min(grid, key=lambda value: gp_with(value).surprise_under(logarithms)))
            if abs(candidate - delay) > 1e-9:
                refit, lower = tuned(candidate)
                if lower < cost - (0 if delay else _EVIDENCE_OF_DELAY):
                    delay, logarithms, cost = candidate, refit, lower

        lengths, variances, noise = np.split(np.exp(logarithms), [features.smooth_terms, -1], axis=1)
        noise = noise[:, 0] * magnitude**2
        arrays = {
            "queries": self._examples(episodes, delay)[0][order],
            "changes": changes[order].T,
            "scales": features.scales,
            "lengths": lengths,
            "variances": variances * magnitude[:, None] ** 2,
            "noise": noise,
            "disturbance": _PROCESS_SHARE * np.concatenate([self.dt / 2 * np.sqrt(noise), np.sqrt(noise)]),
        }
        return GpModel(self.channels, self.dt, delay, arrays)

    def _examples(self, episodes: Sequence[Episode], delay: float) -> tuple[Array, Array]:
        transition = Transition(len(self.channels.joints), len(self.channels.inputs), self.dt, delay)
        queries, changes = zip(*map(transition.examples, episodes), strict=True)
        return np.vstack(queries), np.vstack(changes)


def _most_distinct_first(points: Array, count: int) -> Array:
    """Up to `count` row numbers, each of the row farthest from those before it."""
    distance, order = np.full(len(points), np.inf), []
    for _ in range(min(count, len(points))):
        order.append(int(distance.argmax()))
        distance = np.minimum(distance, np.square(points - points[order[-1]]).sum(axis=1))
        distance[order[-1]] = -1
    return np.array(order)
