"""A plain attitude controller for a rigid body, which shares no code with the predictive one that it backs up."""

import math
from dataclasses import dataclass

import daqp
import numpy as np

from rl_control.core import rotations
from rl_control.core.arrays import Array
from rl_control.plants.aerial import ATTITUDE, RATES, VELOCITY, AerialPlant

_STEEPEST = 0.6  # the tangent of the largest lean that it asks for
_PRIORITIES = np.array([3.0, 1.0, 1.0, 0.03])  # of thrust, roll, pitch and yaw, so yaw is given up first


@dataclass(frozen=True)
class Cascade:
    """The gains are on the tilt, in 1/s^2, and on the rates, in 1/s."""

    plant: AerialPlant
    stiffness: float = 150.0
    damping: float = 22.0
    yaw_damping: float = 3.0

    def command(self, state: Array, acceleration: Array, terms: dict[str, float]) -> Array:
        """The inputs that bring about `acceleration`, in the world, as nearly as their limits allow."""
        return self.allocate(*self.response(state, terms), self.wanted(state, acceleration))

    def wanted(self, state: Array, acceleration: Array) -> Array:
        """The specific force along the body's z, and the angular acceleration. Its tilt law holds in a spin too."""
        (x, y, z), (p, q, r) = acceleration.tolist(), state[RATES].tolist()
        up = max(z + self.plant.gravity, 0.1 * self.plant.gravity)
        lean = min(1.0, _STEEPEST * up / (math.hypot(x, y) + 1e-9))
        force = rotations.to_body(state[ATTITUDE].tolist(), [lean * x, lean * y, up])
        aside = math.hypot(force[0], force[1])
        pull = self.stiffness * math.atan2(aside, force[2]) / (aside + 1e-9)
        roll, pitch = r * q - pull * force[1] - self.damping * p, pull * force[0] - self.damping * q - r * p
        return np.array([max(force[2], 0.1 * self.plant.gravity), roll, pitch, -self.yaw_damping * r])

    def response(self, state: Array, terms: dict[str, float]) -> tuple[Array, Array]:
        """The same four values with no input, and what a unit of each input adds to them."""
        values, count = state.tolist(), len(self.plant.inputs)
        trials = np.eye(count + 1, count, -1).tolist()
        rates = np.array([self.plant.derivative(values, inputs, terms, math) for inputs in trials])
        up = np.array(rotations.axes(values[ATTITUDE])[2])
        effects = np.column_stack([rates[:, VELOCITY] @ up + self.plant.gravity * up[2], rates[:, RATES]])
        return effects[0], (effects[1:] - effects[0]).T

    def allocate(self, idle: Array, effects: Array, wanted: Array) -> Array:
        weighted, (lower, upper) = _PRIORITIES[:, None] * effects, np.array(self.plant.input_range)
        hessian = weighted.T @ weighted
        hessian += (1e-8 * hessian.trace() + 1e-9) * np.eye(len(lower))
        gradient = weighted.T @ (_PRIORITIES * (idle - wanted))
        solution, _, status, _ = daqp.solve(hessian, gradient, np.zeros((0, len(lower))), upper, lower)
        return (
            np.clip(solution, lower, upper) if status > 0 and np.isfinite(solution).all() else self.plant.rest_input()
        )
