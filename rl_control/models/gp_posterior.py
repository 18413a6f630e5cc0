"""A fitted GP, and whole functions drawn from it (Wilson et al., 2020). It needs no torch."""

from functools import cached_property

import numpy as np
from scipy.linalg import cho_factor, cho_solve
from scipy.spatial.distance import cdist

from rl_control.core.arrays import Array
from rl_control.core.artifacts import Artifact
from rl_control.core.channels import Channels
from rl_control.models import gp_kernel, gp_sparse
from rl_control.models.gp_base import GpBase
from rl_control.models.gp_features import GpFeatures

WAVES = 64  # random Fourier features in a draw from the prior
_LANES = 32  # bases are padded to a multiple of this, so that SIMD loops have no remainder


class GpModel(GpBase):
    """`arrays` holds, with one leading row per joint where it is marked:

    queries (count, query), scales (query), changes* (count), lengths* (smooth terms), variances* (products),
    noise* (), a variance; and disturbance (state).

    A sparse model also holds jitter* () and roots* (count (count + 1) / 2). Its queries are inducing points, and its
    changes are the posterior mean there. Each root is the lower triangle of a square root of their covariance.
    """

    kind = "model/gp"

    def __init__(
        self, channels: Channels, dt: float, delay: float, arrays: dict[str, Array], kernel: str = "mechanical"
    ) -> None:
        super().__init__(channels, dt, delay, arrays)
        self.features = GpFeatures(channels, arrays["scales"], kernel)
        smooth, self._products = self.features(arrays["queries"])
        self._centres = smooth / arrays["lengths"][:, None]
        self._jitter = arrays.get("jitter", arrays["noise"])
        self._loadings = self._products * arrays["variances"][:, None]

    def covariance(self, first: Array, second: Array) -> Array:
        """The prior's, between two sets of queries: (joint, first, second)."""
        (smooth, products), (other_smooth, other_products) = self.features(first), self.features(second)
        return np.array(
            [
                np.exp(-cdist(smooth / lengths, other_smooth / lengths, "sqeuclidean") / 2)
                * (products * variances @ other_products.T)
                for lengths, variances in zip(self.arrays["lengths"], self.arrays["variances"], strict=True)
            ]
        )

    def summarising(self, queries: Array, changes: Array, candidates: Array, count: int) -> "GpModel":
        """The sparse model of these samples under the same prior, at `count` of the rows `candidates`."""
        noise, priors = self.arrays["noise"], self.arrays["variances"] @ np.square(self.features(queries)[1]).T
        best = gp_sparse.least_explained_first(
            self.covariance, queries[candidates], priors[:, candidates], noise, count
        )
        summary = gp_sparse.summarise(self.covariance, queries, changes, priors, noise, candidates[best])
        return GpModel(self.channels, self.dt, self.delay, self.arrays | summary, self.features.kernel)

    @cached_property
    def _factors(self) -> list[tuple[Array, bool]]:
        priors = self.covariance(self.arrays["queries"], self.arrays["queries"])
        return [
            cho_factor(prior + jitter * np.eye(len(prior))) for prior, jitter in zip(priors, self._jitter, strict=True)
        ]

    @cached_property
    def _roots(self) -> Array:
        """(joint, count, count); with no columns in a model that is not sparse, whose changes are certain."""
        joints, count = self.arrays["changes"].shape
        if "roots" not in self.arrays:
            return np.zeros((joints, count, 0))
        roots = np.zeros((joints, count, count))
        roots[:, np.tri(count, dtype=bool)] = self.arrays["roots"]
        return roots

    def _solve(self, values: Array) -> Array:
        return np.array([cho_solve(*pair, check_finite=False) for pair in zip(self._factors, values, strict=True)])

    def posterior(self) -> tuple[Array, Array]:
        """w (joint, count) and R (joint, count, count). Where the covariances with the queries are k, the mean is
        w . k, and the variance is the prior's less k' R k."""
        joints, count = self.arrays["changes"].shape
        doubt, inverse = self._solve(self._roots), self._solve(np.tile(np.eye(count), (joints, 1, 1)))
        return self._solve(self.arrays["changes"]), inverse - doubt @ doubt.swapaxes(1, 2)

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
            residuals -= np.sqrt(self._jitter)[:, None, None] * rng.standard_normal(residuals.shape)
            residuals += self._roots @ rng.standard_normal((joints, self._roots.shape[2], particles))
        update = self._solve(residuals)

        def rows(for_waves: Array, for_bumps: Array) -> Array:
            padding = np.zeros((joints, -count % _LANES, for_bumps.shape[2]))
            return np.concatenate([for_waves, for_bumps, padding], axis=1).swapaxes(1, 2).astype(np.float32, "C")

        bases = rows(frequencies, self._centres), rows(loadings, self._loadings), phases.astype(np.float32)
        return GpDynamics(self, steps, *bases, rows(weights, update))

    def to_artifact(self) -> Artifact:
        facts = {"dt": self.dt, "delay": self.delay, "kernel": self.features.kernel}
        return Artifact(self.kind, {"channels": self.channels.to_json(), **facts}, self.arrays)

    @classmethod
    def from_artifact(cls, artifact: Artifact) -> "GpModel":
        manifest = artifact.manifest
        channels, kernel = Channels.from_json(manifest["channels"]), manifest.get("kernel", "mechanical")
        return cls(channels, manifest["dt"], manifest["delay"], artifact.arrays, kernel)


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
