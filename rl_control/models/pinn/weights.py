"""Everything that is learned, as one torch vector: constants, then delay and lag, then inner and outer weights."""

import math

import numpy as np
import torch
from torch import Tensor

from rl_control.core.arrays import Array
from rl_control.models.pinn.field import Field, input_shares
from rl_control.models.pinn.tracing import Trace
from rl_control.models.transition import MOST_LAG, periods

MOST_MEMORY = 30  # steps
_TIMING_DOUBT = 4.0


class Weights:
    """`timing` has guesses at the delay and the lag, in seconds. One that is 0 stays 0."""

    def __init__(self, trace: Trace, dt: float, timing: tuple[float, float], rng: np.random.Generator) -> None:
        self.trace, self.tapes, self.dt, self.guesses = trace, trace.tapes(), dt, np.array(timing)
        self.longest_delay = min(trace.settings.max_delay, MOST_LAG * dt)
        self.memory = min(periods(self.longest_delay + 8 * timing[1], dt), MOST_MEMORY)
        self._inner = torch.zeros(trace.hidden, trace.features, dtype=torch.bool)
        self._outer = torch.zeros(trace.outputs, trace.hidden + trace.features, dtype=torch.bool)
        for features, hidden, outputs in trace.blocks.values():
            self._inner[hidden, features] = self._outer[outputs, hidden] = True
            self._outer[outputs, trace.hidden :][:, features] = True
        ends = np.cumsum([0, len(trace.constants), 2, int(self._inner.sum()), int(self._outer.sum())]).tolist()
        self.constants, self.timing, self.inner, self.outer = map(slice, ends, ends[1:])
        self.start = torch.zeros(ends[-1], dtype=torch.float64)
        fans = self._inner.sum(1, keepdim=True).expand_as(self._inner)[self._inner]
        self.start[self.inner] = torch.tensor(rng.standard_normal(len(fans))) / fans.sqrt()

    @property
    def outer_places(self) -> Array:
        """Where the outer weights go in the flattened matrix."""
        return np.flatnonzero(self._outer.numpy())

    def field(self, vector: Tensor) -> Field:
        inner, outer = (
            vector.new_zeros(mask.shape).masked_scatter(mask, vector[part])
            for mask, part in ((self._inner, self.inner), (self._outer, self.outer))
        )
        return Field(self.tapes, inner, outer, vector[self.constants, None], torch)

    def delay_and_lag(self, parameters: Tensor) -> tuple[float, float]:
        delay, lag = self.guesses * _TIMING_DOUBT ** parameters.numpy().clip(-50, 50)
        return min(float(delay), self.longest_delay), float(lag)

    def with_delay(self, vector: Tensor, delay: float) -> Tensor:
        vector = vector.clone()
        vector[self.timing.start] = math.log(delay / self.guesses[0], _TIMING_DOUBT)
        return vector

    def acting(self, commands: Tensor, parameters: Tensor) -> Tensor:
        """The inputs that act in each step, from commands that begin `memory` steps before the first."""
        shares = input_shares(*self.delay_and_lag(parameters), self.dt, self.memory)
        return commands.unfold(0, self.memory + 1, 1) @ torch.tensor(shares[::-1].copy())

    def slopes(self, field: Field, by_outputs: Tensor, basis: Tensor) -> list[Tensor]:
        """Derivatives by the inner and outer weights, in parts of (batch, row, weights).

        They follow from those by the outputs, (batch, row, output, call), and the basis, (batch, call, basis).
        """
        (count, rows, _, calls), inner, outer = by_outputs.shape, [], []
        for features, hidden, outputs in self.trace.blocks.values():
            pulls, units = by_outputs[:, :, outputs], basis[..., hidden]
            inputs = basis[..., self.trace.hidden :][..., features]
            by_inner = ((1 - units**2)[..., None] * inputs[:, :, None]).flatten(2)
            outer_weights = field.outer[outputs, hidden].to(basis.dtype).repeat_interleave(inputs.shape[2], dim=1)
            through = (by_inner[:, None] * outer_weights[:, None]).flatten(1, 2)
            inner.append(pulls.flatten(2) @ through)
            outer.append((pulls.reshape(count, -1, calls) @ torch.cat([units, inputs], 2)).reshape(count, rows, -1))
        return inner + outer
