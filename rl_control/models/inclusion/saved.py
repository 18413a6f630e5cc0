"""An inclusion as a saved model: its equations, bounds and samples, all as data."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from rl_control.core import stored, tape
from rl_control.core.arrays import Array, as_inputs, as_state
from rl_control.core.artifacts import Artifact
from rl_control.core.clock import nanoseconds
from rl_control.models.inclusion.actuation import MEAN, Actuation, Actuators
from rl_control.models.inclusion.bounds import Bounds
from rl_control.models.inclusion.equations import MOST_INPUTS, MOST_STATES, MOST_TERMS, Equations
from rl_control.models.inclusion.model import Inclusion


@dataclass(frozen=True)
class InclusionModel:
    inclusion: Inclusion
    actuators: Actuators
    dt: float
    states: list[str]

    kind: ClassVar[str] = "model/inclusion"

    def as_state(self, values: Any) -> Array:
        return as_state(values, self.states)

    def rollout(self, x0: Any, inputs: Any) -> Array:
        """The estimate's state after each command, (steps, state). Before the first, the rest input was held."""
        commands, state = as_inputs(inputs, len(self.actuators.rest)), self.as_state(x0)
        actuation, period = Actuation(self.actuators, self.dt, 0.0), nanoseconds(self.dt)
        states = np.empty((len(commands), len(state)))
        for step, command in enumerate(commands):
            actuation.record(step * period, command)
            mean = actuation.advance(step * period, (step + 1) * period)[MEAN]
            state = states[step] = self.inclusion.predict(state, mean, self.dt)
        return states

    def to_artifact(self) -> Artifact:
        inclusion, actuators = self.inclusion, self.actuators
        manifest = {"dt": self.dt, "states": self.states, "terms": inclusion.names, "lag": actuators.lag}
        manifest |= {"delay": actuators.delay, "sweeps": inclusion.sweeps, "samples": inclusion.count}
        arrays = _learned(inclusion) | inclusion.equations._asdict() | inclusion.bounds._asdict()
        arrays["inputs"] = np.array([actuators.lower, actuators.upper, actuators.rest])
        return Artifact(self.kind, manifest, {name: array.view(float) for name, array in arrays.items()})

    @classmethod
    def from_artifact(cls, artifact: Artifact) -> "InclusionModel":
        """Every size is checked, since the kernels trust them."""
        manifest, arrays = artifact.manifest, {name: array.astype(float) for name, array in artifact.arrays.items()}
        lower, upper, rest = stored.array(arrays, "inputs", 3, None)
        states, terms = (stored.typed(list[str], manifest[name]) for name in ("states", "terms"))
        n, m, p, dt = len(states), len(rest), len(terms), stored.time_step(manifest)
        if not (0 < n <= MOST_STATES and m <= MOST_INPUTS and 0 < p <= MOST_TERMS and (lower < upper).all()):
            raise ValueError("its states, inputs or terms are beyond their limits")
        for name in ("fit", "centre", "nominal"):
            stored.array(arrays, name, *arrays[name].shape)
        if any(np.isnan(arrays[name]).any() for name in ("allowed", *Bounds._fields)):
            raise ValueError("its bounds are not numbers")
        allowed = arrays["allowed"].view(complex).ravel()
        rows, tracked, steady = (int(arrays[name][0][1]) for name in ("factors", "tracked", "constraint_rates"))
        sizes = (
            n,
            n * m,
            n,
            n * m,
            max(rows // (p + 1), n) * (p + 1),
            n * (1 + n + m + p),
            tracked // (n + 1) * (n + 1),
            len(allowed),
            steady,
        )
        readable = {"field": n + m + p, "jacobian": n + m + p, "tracked": n}
        tapes = [
            tape.checked(arrays[name], size, readable.get(name, 2 * (n + p) + m))
            for name, size in zip(Equations._fields, sizes, strict=False)
        ]
        bounds = Bounds(
            arrays["ranges"].view(complex).reshape(p),
            arrays["cones"].reshape(p, n),
            arrays["slopes"].view(complex).reshape(p, n),
            *(arrays[name].reshape(p) for name in Bounds._fields[3:]),
        )
        window, sweeps = max(1, len(arrays["sample_times"])), stored.number(manifest, "sweeps", 0, 1000, whole=True)
        inclusion = Inclusion(Equations._make([*tapes, allowed]), bounds, terms, window, sweeps)
        for name, array in _learned(inclusion).items():
            array.view(float)[...] = arrays[name].reshape(array.view(float).shape)
        inclusion.resume(stored.number(manifest, "samples", 0, 2**62, whole=True))
        lag, delay = stored.number(manifest, "lag", 0, 3600), stored.number(manifest, "delay", 0, 1000 * dt)
        return cls(inclusion, Actuators(lower, upper, rest, float(lag), float(delay)), dt, states)


def _learned(inclusion: Inclusion) -> dict[str, Array]:
    store = {f"sample_{name}": array for name, array in inclusion.store._asdict().items() if name != "hub"}
    return store | {"fit": inclusion.fit, "centre": inclusion.centre}
