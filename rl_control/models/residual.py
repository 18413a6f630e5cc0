"""A GP whose mean is a physics-informed model."""

from dataclasses import replace
from typing import Any

import numpy as np

from rl_control.core.arrays import Array
from rl_control.core.artifacts import Artifact
from rl_control.models.base import Model
from rl_control.models.gp_posterior import GpModel
from rl_control.models.pinn.model import PinnModel

_PREFIX = "physics."


class ResidualModel(Model):
    """`gp` has learned the change of velocity that `physics` misses.

    The two have the same delay. Where the plant's inputs also lag, only `physics` remembers the older ones.
    """

    kind = "model/physics_gp"

    def __init__(self, physics: PinnModel, gp: GpModel) -> None:
        self.physics, self.gp, self.channels, self.dt, self.delay = physics, gp, gp.channels, gp.dt, gp.delay
        if physics.size < gp.size:
            raise ValueError("its two parts have different delays")

    @property
    def size(self) -> int:
        return self.physics.size

    @property
    def disturbance(self) -> Array:
        return np.minimum(self.gp.disturbance, self.physics.disturbance)

    @property
    def noise(self) -> Array:
        return self.physics.noise

    @property
    def calibration(self) -> Array:
        return self.gp.calibration

    def widen(self, factors: Array) -> None:
        self.gp.widen(factors)

    @property
    def findings(self) -> dict[str, Any]:
        return self.physics.findings

    def earlier(self, first: Array) -> Array:
        return self.physics.earlier(first)

    def dynamics(self, steps: int, particles: int, rng: np.random.Generator | None = None) -> "ResidualDynamics":
        return ResidualDynamics(self, steps, particles, rng)

    def to_artifact(self) -> Artifact:
        gp, arrays = self.gp.to_artifact(), {_PREFIX + name: array for name, array in self.physics.arrays.items()}
        return Artifact(self.kind, gp.manifest | {"physics": self.physics.manifest}, gp.arrays | arrays)

    @classmethod
    def from_artifact(cls, artifact: Artifact) -> "ResidualModel":
        own = {name: array for name, array in artifact.arrays.items() if not name.startswith(_PREFIX)}
        theirs = {name.removeprefix(_PREFIX): array for name, array in artifact.arrays.items() if name not in own}
        return cls(
            PinnModel(artifact.manifest["physics"], theirs), GpModel.from_artifact(replace(artifact, arrays=own))
        )


class ResidualDynamics:
    """Each part's step includes the coasting, so that is taken off once."""

    def __init__(self, model: ResidualModel, steps: int, particles: int, rng: np.random.Generator | None) -> None:
        self._physics, self._gp = (part.dynamics(steps, particles, rng) for part in (model.physics, model.gp))
        self._coasting = model.gp.transition.carry.astype(np.float32)
        self._rest = np.empty((model.gp.size, particles), np.float32)
        self._seen = np.r_[: model.gp.size, model.size : model.size + len(model.channels.inputs)]  # the GP's drive

    def step(self, index: int, drive: Array, out: Array) -> None:
        self._physics.step(index, drive, out)
        self._gp.step(index, seen := drive[self._seen], self._rest)
        out[: len(self._rest)] += self._rest - self._coasting @ seen

    def jacobians(self) -> Array:
        jacobians, shared = self._physics.jacobians(), np.s_[:, : len(self._rest), self._seen]
        jacobians[shared] = jacobians[shared] + self._gp.jacobians() - self._coasting[:, :, None]
        return jacobians
