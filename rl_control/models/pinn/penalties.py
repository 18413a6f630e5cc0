"""Constraints on collocation points, by an augmented Lagrangian, as more rows of the least-squares problem.

With c a constraint's value, m its multiplier and w the weight, the penalty is w d^2 / 2, where d is the distance from
c, shifted by m / w, to the allowed range. That serves equalities and inequalities alike, and never rewards slack.
"""

from collections.abc import Iterator

import numpy as np
import torch
from torch import Tensor

from rl_control.core.arrays import Array
from rl_control.models.pinn.weights import Weights

_MARGIN = 0.15  # of the data's range, by which the points reach beyond it on each side


class Penalties:
    """Values are (point, row), in units of the change that outputs of the networks' expected size would make."""

    def __init__(self, weights: Weights, data: Array, rng: np.random.Generator) -> None:
        """`data` are (state + input, count)."""
        self._weights, self._relations, self._rng = weights, weights.trace.relations(), rng
        self._box = np.quantile(data, [0.002, 0.998], axis=1)
        self._box += np.outer([-_MARGIN, _MARGIN], self._box[1] - self._box[0])
        self.active = bool(self._relations.names) and weights.trace.settings.constrained
        self._points, self.weight = self._draw(weights.trace.settings.collocation), 0.0
        self._shifts, self._sizes = torch.zeros(()), torch.ones(())
        self._by_outputs = slice(1, 1 + self._relations.calls * weights.trace.outputs)  # columns of a `_table`
        if self._relations.names:
            slopes = self._table(weights.start, self._points)[0][..., self._by_outputs]
            sizes = slopes.square().sum(dim=2).mean(dim=0).sqrt()
            self._sizes = torch.where(sizes > 0, sizes, 1.0)
        self._least, self._greatest = (torch.tensor(end) / self._sizes for end in self._relations[1:3])

    def _draw(self, count: int) -> Tensor:
        return torch.tensor(self._rng.uniform(self._box[0], self._box[1], (count, self._box.shape[1])).T.copy())[None]

    def _table(self, vector: Tensor, points: Tensor) -> tuple[Tensor, Tensor]:
        """Each value and its derivatives, (point, row, 1 + unknowns), and the basis, (call, basis, point)."""
        field, relations, count = self._weights.field(vector), self._relations, points.shape[2]
        basis = field.basis(field.run(relations.features, points).reshape(relations.calls, field.inner.shape[1], count))
        everything = torch.cat([points[0], (field.outer @ basis).flatten(0, 1), field.constants.expand(-1, count)])
        table = field.run(relations.values, everything[None])[0].T.unflatten(1, (len(relations.names), -1))
        return table / self._sizes[..., None], basis

    def _excess(self, values: Tensor) -> Tensor:
        return values - values.clip(self._least, self._greatest)

    def _shifted(self, table: Tensor) -> Tensor:
        return self._excess(table[..., 0] + self._shifts)

    def loss(self, vector: Tensor) -> float:
        if not self.weight:
            return 0.0
        return self.weight * float(self._shifted(self._table(vector, self._points)[0]).square().sum()) / 2

    def rows(self, vector: Tensor, dtype: torch.dtype) -> Iterator[tuple[Tensor, Tensor]]:
        if not self.weight:
            return
        (table, basis), weights, calls = self._table(vector, self._points), self._weights, self._relations.calls
        excess = self._shifted(table)
        binding = (excess != 0) | (self._least == self._greatest)
        used, table = binding.any(dim=1), (table * self.weight**0.5).to(dtype)
        if used.any():
            by_outputs = table[used, :, self._by_outputs].unflatten(2, (calls, weights.trace.outputs)).mT
            networks = weights.slopes(weights.field(vector), by_outputs, basis.permute(2, 0, 1)[used].to(dtype))
            by_constants = table[used, :, self._by_outputs.stop :]
            by_timing = table.new_zeros(*by_constants.shape[:2], 2)
            jacobian = torch.cat([by_constants, by_timing, *networks], 2)
            yield (excess[binding] * self.weight**0.5).to(dtype), jacobian[binding[used]]

    def tighten(self, vector: Tensor, weight: float) -> None:
        """Update the multipliers, and go on with `weight` for all the points together."""
        before, self.weight = self.weight, weight / self._points.shape[2]
        if before:  # if the weight falls, the multipliers fall with it, or they would overwhelm the data
            self._shifts = self._shifted(self._table(vector, self._points)[0]) * min(1.0, before / self.weight)

    def violations(self, vector: Tensor) -> dict[str, dict[str, float]]:
        """On fresh points, in each constraint's own unit."""
        names = np.array(self._relations.names)
        if not len(names):
            return {}
        excess = (self._excess(self._table(vector, self._draw(5000))[0][..., 0]) * self._sizes).abs().numpy()
        return {
            name: {"mean": float(excess[:, names == name].mean()), "largest": float(excess[:, names == name].max())}
            for name in dict.fromkeys(self._relations.names)
        }
