"""Gaussian-process dynamics: from episodes to a fitted model."""

from collections.abc import Sequence
from importlib import import_module
from typing import TYPE_CHECKING, Literal

import numpy as np

from rl_control.core.arrays import Array, rms
from rl_control.core.episode import Episode
from rl_control.core.settings import Settings, setting
from rl_control.models import windows
from rl_control.models.base import Model, ModelFitter
from rl_control.models.gp_base import step_disturbance
from rl_control.models.pinn.fitter import PinnFitter
from rl_control.models.pinn.settings import PinnSettings
from rl_control.models.selection import likeliest_delay, most_distinct_first
from rl_control.models.transition import Transition

if TYPE_CHECKING:
    from rl_control.models.gp_posterior import GpModel

_TUNING_POINTS = 200  # hyperparameters settle long before the posterior does
_CANDIDATES = 4  # evenly spaced samples on offer for each inducing point, beside the most distinct ones

_AT_ONCE = 10_000  # steps


class GpSettings(Settings):
    kernel: Literal["harmonic", "mechanical", "rbf"] = setting(
        "harmonic", "harmonic; mechanical, which a physics mean takes in its place; or rbf, as moment matching needs"
    )
    iterations: int = setting(40, "Most L-BFGS steps on the hyperparameters", ge=1, le=1000, live=True)
    max_points: int = setting(
        400, "Most samples that tune a harmonic GP; for the others, most inducing points", ge=10, le=5000, live=True
    )
    max_delay: float = setting(
        0.1, "Longest delay to look for between a measurement and its command's effect", unit="s", ge=0, le=1, live=True
    )
    mean: Literal["zero", "physics"] = setting("zero", "zero; or physics, to learn only what model.physics misses")
    physics: PinnSettings = PinnSettings()


class GpFitter(ModelFitter):
    """One GP for each joint: of its acceleration with the harmonic kernel, and otherwise of its change of velocity in
    a step. Torch and Numba are imported only once there is work for them."""

    settings_type = GpSettings

    def prepare(self) -> None:
        import_module("rl_control.models.harmonic.fitting")

    def check(self, settings: GpSettings) -> None:
        if settings.mean == "physics":
            self._physics().check(settings.physics)

    def _physics(self) -> PinnFitter:
        fitter = PinnFitter(self.channels, self.dt)
        fitter.plant = self.plant
        return fitter

    def fit(self, episodes: Sequence[Episode], settings: GpSettings) -> Model:
        if settings.mean == "zero" and settings.kernel == "harmonic":
            from rl_control.models.harmonic.fitting import fit

            return fit(self.channels, self.dt, episodes, settings.max_points, settings.iterations, settings.max_delay)
        if settings.mean == "zero":
            return self._fit(episodes, self._examples(episodes, 0.0)[1], settings, 0.0, settings.max_delay)
        from rl_control.models.residual import ResidualModel

        physics, joints = self._physics().fit(episodes, settings.physics), len(self.channels.joints)
        pieces = [(episode, step, step + 1) for episode in episodes for step in range(episode.steps)]
        missed = []
        for first in range(0, len(pieces), _AT_ONCE):
            states, commands, _ = windows.cut(pieces[first : first + _AT_ONCE], 1, physics.memory)
            missed.append((states[1] - physics.paths(states[0], commands)[0])[joints:].T)
        return ResidualModel(physics, self._fit(episodes, np.vstack(missed), settings, physics.delay, 0.0))

    def _fit(
        self, episodes: Sequence[Episode], changes: Array, settings: GpSettings, delay: float, longest: float
    ) -> "GpModel":
        """For a known `delay`; or, if `longest` is not zero, for the likeliest up to that."""
        from rl_control.models.gp_features import GpFeatures
        from rl_control.models.gp_hyperparameters import VelocityGp, most_probable
        from rl_control.models.gp_posterior import GpModel

        queries = self._examples(episodes, delay)[0]
        kernel = "rbf" if settings.kernel == "rbf" else "mechanical"
        features = GpFeatures.scaled_to(self.channels, queries, kernel)
        magnitude = np.maximum(rms(changes), 1e-3)
        order = most_distinct_first(features(queries)[0], max(settings.max_points, _TUNING_POINTS))
        tuning = order[:_TUNING_POINTS]

        def gp_with(delay: float) -> VelocityGp:
            return VelocityGp(*features(self._examples(episodes, delay)[0][tuning]), changes[tuning] / magnitude)

        def tuned(delay: float) -> tuple[Array, float]:
            typical = features.typical_lengths, features.typical_variances
            return most_probable(gp_with(delay), *typical, settings.iterations)

        def surprise(delay: float, logarithms: Array) -> float:
            return gp_with(delay).surprise_under(logarithms)

        delay, logarithms = likeliest_delay(longest, self.dt, tuned, surprise) if longest else (delay, tuned(delay)[0])
        lengths, variances, noise = np.split(np.exp(logarithms), [features.smooth_terms, -1], axis=1)
        noise = noise[:, 0] * magnitude**2
        queries = self._examples(episodes, delay)[0]
        arrays = {
            "queries": queries[order],
            "changes": changes[order].T,
            "scales": features.scales,
            "lengths": lengths,
            "variances": variances * magnitude[:, None] ** 2,
            "noise": noise,
            "disturbance": step_disturbance(np.sqrt(noise), self.dt),
        }
        model = GpModel(self.channels, self.dt, delay, arrays, kernel)
        if len(queries) <= settings.max_points:
            return model
        spaced = np.linspace(0, len(queries) - 1, _CANDIDATES * settings.max_points).astype(int)
        return model.summarising(queries, changes.T, np.union1d(order, spaced), settings.max_points)

    def _examples(self, episodes: Sequence[Episode], delay: float) -> tuple[Array, Array]:
        transition = Transition(len(self.channels.joints), len(self.channels.inputs), self.dt, delay)
        queries, changes = zip(*map(transition.examples, episodes), strict=True)
        return np.vstack(queries), np.vstack(changes)
