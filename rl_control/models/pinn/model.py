"""A fitted physics-informed model, and whole functions drawn from its posterior. It needs no torch and no plant."""

from typing import Any

import numpy as np

from rl_control.core import tape
from rl_control.core.arrays import Array
from rl_control.core.artifacts import Artifact
from rl_control.core.channels import Channels, Space
from rl_control.models.base import Model
from rl_control.models.pinn.field import Field, Tapes, input_shares

_FARTHEST = 1e7


class PinnModel(Model):
    """`arrays` holds the `Tapes`, linear in a change of the constants, and the weights `inner` and `outer`.

    `posterior` turns standard normal numbers into changes of the constants, and then of the `outer_places`.
    `disturbance`, `noise` and `calibration` have an entry for each state.
    """

    kind = "model/pinn"

    def __init__(self, manifest: dict[str, Any], arrays: dict[str, Array]) -> None:
        self.manifest, self.arrays, self._space = manifest, arrays, Space.from_json(manifest["space"])
        self.dt, self.delay, self.substeps = float(manifest["dt"]), float(manifest["delay"]), int(manifest["substeps"])
        self.shares = input_shares(self.delay, float(manifest["lag"]), self.dt, int(manifest["memory"]))
        if "channels" in manifest:
            self.channels = Channels.from_json(manifest["channels"])
        n, m, (outputs, features) = len(self._space.states), len(self._space.inputs), self._network_sizes()
        self._constants = len(arrays["posterior"]) - len(arrays["outer_places"])
        sizes = features, features * (n + m), n, n * (n + m + outputs)
        if self._constants < 0 or self.substeps < 1:
            raise ValueError("its sizes do not agree")
        self._tapes = Tapes._make(
            tape.checked(arrays[name], size, n + m + outputs + self._constants)
            for name, size in zip(Tapes._fields, sizes, strict=True)
        )

    def _network_sizes(self) -> tuple[int, int]:
        (hidden, features), (outputs, basis) = self.arrays["inner"].shape, self.arrays["outer"].shape
        if basis != hidden + features:
            raise ValueError("its networks' sizes do not agree")
        return outputs, features

    @property
    def space(self) -> Space:
        return self._space

    @property
    def size(self) -> int:
        return len(self._space.states) + (len(self.shares) - 1) * len(self._space.inputs)

    @property
    def disturbance(self) -> Array:
        return self.arrays["disturbance"]

    @property
    def noise(self) -> Array:
        return self.arrays["noise"]

    @property
    def calibration(self) -> Array:
        return self.arrays["calibration"]

    @property
    def findings(self) -> dict[str, Any]:
        return {key: self.manifest[key] for key in ("constants", "violations")}

    def earlier(self, first: Array) -> Array:
        return first

    def dynamics(self, steps: int, particles: int, rng: np.random.Generator | None = None) -> "PinnDynamics":
        arrays, constants = self.arrays, np.zeros((self._constants, 1))
        outer, root = arrays["outer"], arrays["posterior"]
        if rng:
            constants, changes = np.split(root @ rng.standard_normal((root.shape[1], particles)), [self._constants])
            outer = np.repeat(outer[:, :, None], particles, axis=2)
            outer.reshape(-1, particles)[arrays["outer_places"]] += changes
        return PinnDynamics(self, Field(self._tapes, arrays["inner"], outer, constants), steps, particles)

    def to_artifact(self) -> Artifact:
        return Artifact(self.kind, self.manifest, self.arrays)

    @classmethod
    def from_artifact(cls, artifact: Artifact) -> "PinnModel":
        return cls(artifact.manifest, artifact.arrays)


class PinnDynamics:
    def __init__(self, model: PinnModel, field: Field, steps: int, particles: int) -> None:
        n, m, size = len(model.space.states), len(model.space.inputs), model.size
        self._field, self._dt, self._states = field, model.dt, n
        self._points = field.record(np.zeros((steps, m, particles)), n, model.substeps)
        commands = np.eye(size + m)[np.r_[size : size + m, n:size]]  # picks them from a drive, newest first
        self._acting, self._remembered = np.kron(model.shares, np.eye(m)) @ commands, commands[: size - n]

    def step(self, index: int, drive: Array, out: Array) -> None:
        n, points = self._states, self._points[index]
        points[:, n : n + len(self._acting)] = self._acting @ drive
        with np.errstate(all="ignore"):  # a particle that is lost must stay finite, for the others' sake
            after = self._field.step(drive[:n].astype(float), points, self._dt)
            out[:n] = np.where((np.abs(after) < _FARTHEST).all(axis=0), after, drive[:n])
            out[n:] = self._remembered @ drive

    def jacobians(self) -> Array:
        field, n, width = self._field, self._states, self._states + len(self._acting)
        with np.errstate(all="ignore"):
            parts = field.linearised(self._points, self._dt, np.float32)[0][:, :, :width]
            total, *later = parts.reshape(len(self._points), -1, *parts.shape[1:]).swapaxes(0, 1)
            for part in later:
                total = field.times(part, total)
                total[:, :, n:] += part[:, :, n:]
            learned = self._acting.T.astype(np.float32) @ total[:, :, n:]
        learned[:, :, :n] = total[:, :, :n]
        jacobians = np.empty((len(total), n + len(self._remembered), *learned.shape[2:]), np.float32)
        jacobians[:, :n] = np.where(np.abs(learned) < _FARTHEST, learned, 0)
        jacobians[:, n:] = self._remembered[:, :, None]
        return jacobians
