"""A fitted GP, and whole functions drawn from it (Wilson et al., 2020). It needs no torch."""

from functools import cached_property

import numpy as np
from scipy.linalg import cho_factor, cho_solve
from scipy.spatial.distance import cdist

from rl_control.core.arrays import Array
from rl_control.core.artifacts import Artifact
from rl_control.core.channels import Channels
from rl_control.models import gp_kernel
from rl_control.models.base import Model
from rl_control.models.gp_features import GpFeatures
from rl_control.models.transition import Transition

WAVES = 64  # random Fourier features in a draw from the prior
_LANES = 32  # bases are padded to a multiple of this, so that SIMD loops have no remainder


class GpModel(Model):
    """`arrays` holds, with one leading row per joint where it is marked:

    queries (count, query), scales (query), changes* (count), lengths* (smooth terms), variances* (products),
    noise* (), a variance; and disturbance (state).
    """

    kind = "model/gp"

    def __init__(self, channels: Channels, dt: float, delay: float, arrays: dict[str, Array]) -> None:
        self.channels, self.dt, self.delay, self.arrays = channels, dt, delay, arrays
        self.transition = Transition(len(channels.joints), len(channels.inputs), dt, delay)
        self.features = GpFeatures(channels, arrays["scales"])
        smooth, self._products = self.features(arrays["queries"])
        self._centres = smooth / arrays["lengths"][:, None]
        self._loadings = self._products * arrays["variances"][:, None]

    @property
    def size(self) -> int:
        return self.transition.size

    @property
    def disturbance(self) -> Array:
        return self.arrays["disturbance"]

    @property
    def calibration(self) -> Array:
        return self.arrays.get("calibration", super().calibration)

    def widen(self, factors: Array) -> None:
        self.arrays["calibration"] = self.calibration * factors

    @cached_property
    def _factors(self) -> list[tuple[Array, bool]]:
        return [
            cho_factor(
                np.exp(-cdist(centres, centres, "sqeuclidean") / 2) * (loadings @ self._products.T)
                + noise * np.eye(len(centres))
            )
            for centres, loadings, noise in zip(self._centres, self._loadings, self.arrays["noise"], strict=True)
        ]

    def dynamics(self, steps: int, particles: int, rng: np.random.Generator | None = None) -> "GpDynamics":
        """A draw is a function from the prior, plus the kernel interpolant of what it leaves of the noisy data."""
        joints, count, dims = self._centres.shape
        residuals = np.repeat(self.arrays["changes"][:, :, None], particles, axis=2)
        waves, source = (WAVES, rng) if rng else (0, np.random.default_rng(0))
        frequencies = source.standard_normal((joints, waves, dims))
        phases = source.uniform(-np.pi, np.pi, (joints, waves))
        loadings = source.standard_normal((joints, waves, self._products.shape[1]))
        loadings *= np.sqrt(2 / WAVES * self.arrays["variances"][:, None])
        weights = source.standard_normal((joints, waves, particles))
        if rng:
            shapes = np.cos(self._centres @ frequencies.swapaxes(1, 2) + phases[:, None])
            residuals -= (shapes * (self._products @ loadings.swapaxes(1, 2))) @ weights
            residuals -= np.sqrt(self.arrays["noise"])[:, None, None] * rng.standard_normal(residuals.shape)
        update = np.array([cho_solve(*pair, check_finite=False) for pair in zip(self._factors, residuals, strict=True)])

        def rows(for_waves: Array, for_bumps: Array) -> Array:
            padding = np.zeros((joints, -count % _LANES, for_bumps.shape[2]))
            return np.concatenate([for_waves, for_bumps, padding], axis=1).swapaxes(1, 2).astype(np.float32, "C")

        bases = rows(frequencies, self._centres), rows(loadings, self._loadings), phases.astype(np.float32)
        return GpDynamics(self, steps, *bases, rows(weights, update))

    def to_artifact(self) -> Artifact:
        return Artifact(
            self.kind, {"channels": self.channels.to_json(), "dt": self.dt, "delay": self.delay}, self.arrays
        )

    @classmethod
    def from_artifact(cls, artifact: Artifact) -> "GpModel":
        manifest = artifact.manifest
        return cls(Channels.from_json(manifest["channels"]), manifest["dt"], manifest["delay"], artifact.arrays)


class GpDynamics:
    """The `Dynamics` of a GP. The arrays are those of `gp_kernel.evaluate`."""

    def __init__(
        self, model: GpModel, steps: int, anchors: Array, loadings: Array, phases: Array, weights: Array
    ) -> None:
        joints, particles = weights.shape[:2]
        transition, features = model.transition, model.features
        sharpness = (1 / model.arrays["lengths"]).astype(np.float32)
        self.bases = features.sources, features.pairs, sharpness, anchors, loadings, phases, weights
        self._features = features
        self._query, self._carry, self._spread = (
            matrix.astype(np.float32) for matrix in (transition.query, transition.carry, transition.spread)
        )
        self._terms, self._slopes = np.empty((2, particles, len(features.sources)), np.float32)
        self._changes = np.empty((joints, particles), np.float32)
        self._gradients = np.empty((steps, joints, len(self._query), particles), np.float32)

    def step(self, index: int, drive: Array, out: Array) -> None:
        features, terms, slopes = self._features, self._terms, self._slopes
        gp_kernel.expand(self._query.dot(drive), features.angular, features.scales, terms, slopes)
        gp_kernel.evaluate(terms, slopes, *self.bases, self._changes, self._gradients[index])
        np.add(self._carry.dot(drive), self._spread.dot(self._changes), out=out)

    def jacobians(self) -> Array:
        steps, particles = len(self._gradients), self._gradients.shape[-1]
        learned = np.kron(self._spread, self._query.T) @ self._gradients.reshape(steps, -1, particles)
        return np.asarray(learned.reshape(steps, *self._carry.shape, particles) + self._carry[:, :, None])
