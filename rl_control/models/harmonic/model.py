"""A fitted harmonic GP, and whole functions drawn from it. The cost of using it does not depend on the data."""

import numpy as np

from rl_control.core.arrays import Array
from rl_control.core.artifacts import Artifact
from rl_control.core.channels import Channels
from rl_control.models.base import Model
from rl_control.models.harmonic import kernel
from rl_control.models.harmonic.basis import Basis
from rl_control.models.transition import Transition

MOST_SUBSTEPS = 8


class HarmonicModel(Model):
    """`arrays` holds the basis's `scales`, `disturbance` (state), and for each joint's acceleration:

    terms (count), numbered as in `Basis`; weights (count), their posterior mean; and roots (count, count), which turn
    standard normal numbers into changes of the weights.
    """

    kind = "model/harmonic_gp"

    def __init__(self, channels: Channels, dt: float, delay: float, substeps: int, arrays: dict[str, Array]) -> None:
        self.channels, self.dt, self.delay, self.substeps, self.arrays = channels, dt, delay, substeps, arrays
        self.transition = Transition(len(channels.joints), len(channels.inputs), dt, delay)
        self.basis, terms = Basis(channels, arrays["scales"]), arrays["terms"]
        if not 1 <= substeps <= MOST_SUBSTEPS or arrays["scales"].shape != (channels.size + len(channels.inputs),):
            raise ValueError("its sizes do not agree")
        shape = len(channels.joints), len(self.basis.kinds), 2 * len(self.basis.frequencies)
        # Weights that are zero only pad one joint's row to the length of another's.
        self._used = arrays["weights"] != 0
        places = np.nonzero(self._used)[0], *np.unravel_index(terms[self._used], shape[1:])
        if arrays["roots"].shape != (shape[0], terms.shape[1], terms.shape[1]) or len(terms) != shape[0]:
            raise ValueError("its sizes do not agree")
        self.terms = np.array(places, np.uint64).T.copy()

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
