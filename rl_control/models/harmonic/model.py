"""A fitted harmonic GP, and whole functions drawn from it. The cost of using it does not depend on the data."""

import numpy as np

from rl_control.core.arrays import Array
from rl_control.core.artifacts import Artifact
from rl_control.core.channels import Channels
from rl_control.models.gp_base import GpBase
from rl_control.models.harmonic import kernel
from rl_control.models.harmonic.basis import Basis

MOST_SUBSTEPS = 8


class HarmonicModel(GpBase):
    """`arrays` holds the basis's `scales`, `disturbance` (state), and for each joint's acceleration:

    terms (count), numbered as in `Basis`; weights (count), their posterior mean; and roots (count, count), which turn
    standard normal numbers into changes of the weights.
    """

    kind = "model/harmonic_gp"

    def __init__(self, channels: Channels, dt: float, delay: float, substeps: int, arrays: dict[str, Array]) -> None:
        super().__init__(channels, dt, delay, arrays)
        self.substeps, self.basis, terms = substeps, Basis(channels, arrays["scales"]), arrays["terms"]
        shapes = len(terms), arrays["scales"].shape, arrays["weights"].shape, arrays["roots"].shape
        joints, width = len(channels.joints), channels.size + len(channels.inputs)
        if (
            shapes != (joints, (width,), terms.shape, (*terms.shape, terms.shape[-1]))
            or not 1 <= substeps <= MOST_SUBSTEPS
        ):
            raise ValueError("its sizes do not agree")
        self._used = arrays["weights"] != 0  # the others only pad one joint's row to the length of another's
        places = np.unravel_index(terms[self._used], (len(self.basis.kinds), 2 * len(self.basis.frequencies)))
        self.terms = np.array([np.nonzero(self._used)[0], *places], np.uint64).T.copy()

    def dynamics(self, steps: int, particles: int, rng: np.random.Generator | None = None) -> "HarmonicDynamics":
        weights = np.repeat(self.arrays["weights"][:, :, None].astype(np.float32), particles, axis=2)
        if rng:
            weights += self.arrays["roots"] @ rng.standard_normal(weights.shape, np.float32)
        return HarmonicDynamics(self, steps, weights[self._used])

    def to_artifact(self) -> Artifact:
        facts = {"channels": self.channels.to_json(), "dt": self.dt, "delay": self.delay, "substeps": self.substeps}
        return Artifact(self.kind, facts, self.arrays)

    @classmethod
    def from_artifact(cls, artifact: Artifact) -> "HarmonicModel":
        facts = artifact.manifest
        channels = Channels.from_json(facts["channels"])
        return cls(channels, facts["dt"], facts["delay"], facts["substeps"], artifact.arrays)


class HarmonicDynamics:
    def __init__(self, model: HarmonicModel, steps: int, weights: Array) -> None:
        transition, n = model.transition, model.channels.size
        self.weights = weights
        self._arguments = model.basis.tables, model.terms, weights, model.dt / model.substeps, model.substeps
        self._point, self._remembered = transition.point.astype(np.float32), transition.carry[n:].astype(np.float32)
        self._results = np.empty((steps, n, len(self._point) + 1, weights.shape[1]), np.float32)

    def step(self, index: int, drive: Array, out: Array) -> None:
        result = self._results[index]
        kernel.advance(self._point.dot(drive), *self._arguments, result)
        out[: len(result)] = result[:, -1]
        if len(self._remembered):
            out[len(result) :] = self._remembered.dot(drive)

    def jacobians(self) -> Array:
        steps, n, _, particles = self._results.shape
        jacobians = np.empty((steps, n + len(self._remembered), self._point.shape[1], particles), np.float32)
        jacobians[:, :n], jacobians[:, n:] = self._point.T @ self._results[:, :, :-1], self._remembered[:, :, None]
        return jacobians
