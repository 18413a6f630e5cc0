"""The vector field, its Runge-Kutta step and their derivatives, on torch for training and NumPy otherwise."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from rl_control.core import tape
from rl_control.core.arrays import Array
from rl_control.core.integrators import STAGES
from rl_control.models.pinn.kernels import advance, products


class Tapes(NamedTuple):
    """Each takes a *point*: the state, the inputs, the networks' outputs, and the constants' parameters.

    They give the networks' features, and their derivatives by state and input; the field, and its derivatives by the
    point's entries, of which the constants may be left out.
    """

    features: Array
    feature_slopes: Array
    field: Array
    slopes: Array


def input_shares(delay: float, lag: float, dt: float, memory: int) -> Array:
    """The share of this step's command, and of each earlier one, in the mean input that acts during this step."""
    since = np.maximum(dt * np.arange(-1, memory + 1) - delay, 0)
    ramp = since + lag * np.expm1(-since / lag) if lag else since  # the integral of the response to a step
    shares = np.diff(ramp, 2) / dt
    return np.append(shares, 1 - shares.sum())


@dataclass(frozen=True)
class Field:
    """All networks as one: outputs = `outer` @ (tanh(`inner` @ features), features).

    Batches come last. `outer` and `constants` may have a last axis too, with other values for each of the batch.
    """

    tapes: Tapes
    inner: Any
    outer: Any
    constants: Any
    xp: Any = np

    def run(self, of: Array, points: Any) -> Any:
        return self.xp.asarray(tape.evaluate_many(of, np.asarray(points)))

    def basis(self, features: Any) -> Any:
        return self.xp.concatenate([self.xp.tanh(self.inner @ features), features], -2)

    def record(self, inputs: Any, states: int, parts: int) -> Any:
        """Room for the points of every stage, (step, stage, point, batch), under `inputs`, (step, input, batch)."""
        (steps, width, count), constants = inputs.shape, len(self.constants)
        size = states + width + len(self.outer) + constants
        points = self.xp.empty((steps, len(STAGES) * parts, size, count), dtype=self.xp.float64)
        points[:, :, states : states + width], points[:, :, size - constants :] = inputs[:, None], self.constants
        return points

    def step(self, state: Any, points: Any, dt: float) -> Any:
        """The next state. `points` is one step of a `record`, and is filled in."""
        first, h = points.shape[1] - len(self.constants) - len(self.outer), dt * len(STAGES) / len(points)
        inner, outer, state, points = map(np.ascontiguousarray, (self.inner, self.outer, state, points))
        outer = outer if outer.ndim == 3 else outer[:, :, None]
        return self.xp.asarray(advance(self.tapes.features, self.tapes.field, inner, outer, state, points, first, h))

    def times(self, left: Any, right: Any, first: int = 0) -> Any:
        return self.xp.asarray(products(np.ascontiguousarray(left), np.ascontiguousarray(right), first))

    def linearised(self, record: Any, dt: float, dtype: Any) -> tuple[Any, Any]:
        """For each Runge-Kutta step of a `record`: its derivatives, (step, state, point, batch), and its mean basis.

        Those by state and input include what acts through the networks. Those by an output are for a change of it that
        lasts through the step.
        """
        xp, (_, stages, width, count), (hidden, size) = self.xp, record.shape, self.inner.shape
        points, n, h = record.reshape(-1, width, count), int(self.tapes.field[0, 1]), dt * len(STAGES) / stages

        def table(of: Array, rows: int) -> Any:
            return xp.asarray(self.run(of, points), dtype=dtype).reshape(len(points), rows, -1, count)

        slopes, inner = table(self.tapes.slopes, n), xp.asarray(self.inner, dtype=dtype)
        basis = replace(self, inner=inner).basis(xp.asarray(self.run(self.tapes.features, points), dtype=dtype))
        if size:
            outer = xp.asarray(self.outer, dtype=dtype).reshape(len(self.outer), hidden + size, -1)
            by_feature = inner.T @ (outer[:, :hidden] * (1 - basis[:, None, :hidden] ** 2)) + outer[:, hidden:]
            by_point = self.times(by_feature, table(self.tapes.feature_slopes, size))
            slopes[:, :, : by_point.shape[2]] += self.times(slopes, by_point, by_point.shape[2])

        rate = total = mean = 0.0
        for index, (lead, weight) in enumerate(STAGES):
            own = slopes[index :: len(STAGES)]
            rate = own + lead * h * self.times(own, rate) if lead else own
            total, mean = total + weight * h * rate, mean + weight * basis[index :: len(STAGES)]
        return total + xp.eye(n, slopes.shape[2], dtype=dtype)[:, :, None], mean
