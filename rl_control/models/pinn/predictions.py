"""The error of multi-step predictions, as a least-squares problem."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np
import torch
from torch import Tensor

from rl_control.models import windows
from rl_control.models.pinn.weights import Weights

_MARKS = 4  # steps of each window at which the error counts; those between add little but work
_TAILS = 4.0  # degrees of freedom of the Student's t that a window's error is taken to follow
# A window was disturbed, and is soon ignored, if most states are off by this many sizes and this share of their move.
_OUTLYING, _GROSS = 3.0, 0.15
_WORST = 6.0  # the loss of such a window
_LOST = 1e6  # times a state's range, the error of a prediction that diverged
_CHUNK = 32  # windows at a time, so that their derivatives stay in the cache
_NUDGE = 1e-5


def accumulated(rows: Iterable[tuple[Tensor, Tensor]], gradient: Tensor, hessian: Tensor) -> tuple[Tensor, Tensor]:
    """Adds J' r and J' J in place, for residuals r and their Jacobian J."""
    for residuals, jacobian in rows:
        gradient += residuals @ jacobian
        hessian += jacobian.T @ jacobian
    return gradient, hessian


class Predictions:
    """Errors are (window, mark, state), in units of `sizes`, which `rescale` sets from the errors themselves."""

    def __init__(self, weights: Weights, pieces: Sequence[windows.Piece], steps: int, overlap: int = 8) -> None:
        """`overlap` is about the most windows over any one step."""
        self._weights, settings = weights, weights.trace.settings
        steps = min(steps, max(last - first for _, first, last in pieces))
        self._marks = np.unique(np.ceil(np.arange(1, _MARKS + 1) * steps / _MARKS)).astype(int).tolist()
        starts = windows.starts(pieces, max(1, steps // overlap), self._marks[0], settings.windows)
        states, self._commands, valid = map(torch.from_numpy, windows.cut(starts, steps, weights.memory))
        self._starts, self._targets = states[0], states[self._marks].permute(2, 0, 1)
        self._valid, self._robust = valid[self._marks].T[..., None], settings.robust
        self._parts, self._range = settings.substeps(weights.dt), states.std(dim=(0, 2)) + 1e-3
        self.sizes, self._belief = torch.ones_like(self._targets[0]), torch.ones(())
        # Errors that overlap are much the same error, so all together they count once.
        self._counted = 1 / max(1.0, len(starts) * steps / sum(last - first for _, first, last in pieces))
        self.observations = self._counted * len(starts) * len(self._starts)
        """About how many independent numbers are predicted."""
        self._last: tuple[Tensor, Tensor, Tensor] | None = None
        self._expanded: tuple[Tensor, torch.dtype, tuple[Tensor, Tensor]] | None = None

    def _predict(self, vector: Tensor) -> tuple[Tensor, Tensor]:
        """The errors in the states' own units, and every stage's point."""
        if self._last is None or self._last[0] is not vector:
            weights, state, reached = self._weights, self._starts, []
            field = weights.field(vector)
            points = field.record(weights.acting(self._commands, vector[weights.timing]), len(state), self._parts)
            for step, stages in enumerate(points, 1):
                state = field.step(state, stages, weights.dt)
                reached += [state.T] * (step in self._marks)
            errors = (torch.stack(reached, 1) - self._targets).nan_to_num(torch.inf)
            self._last = vector, errors.clip(-_LOST * self._range, _LOST * self._range) * self._valid, points
        return self._last[1:]

    def rescale(self, vector: Tensor) -> float:
        """Returns the negative log likelihood for each number predicted, by which two vectors can be compared."""
        squares = self._predict(vector)[0].square().masked_fill(~self._valid, torch.nan)
        typical = squares.nanquantile(2 / 3, dim=0) if self._robust else squares.nanmean(dim=0)
        self.sizes = typical.nan_to_num(1.0).sqrt() + 1e-7 * self._range
        self._belief = torch.ones((), dtype=torch.float64)
        losses, _, errors = self._shaped(vector)
        if self._robust:
            moves = (self._targets - self._starts.T[:, None]) * self._valid / self.sizes
            bearable = (_OUTLYING**2 * self._valid + (_GROSS * moves) ** 2).sum(dim=1)
            self._belief = 1 / (1 + (errors.square().sum(dim=1) / bearable).quantile(0.5, dim=1, keepdim=True) ** 2)
            losses = torch.lerp(losses.clip(max=_WORST), losses, self._belief)  # explaining an outlier earns nothing
        return float(self.sizes.log().mean() + losses.mean() / 2)

    def _shaped(self, vector: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """The loss of each state in each window, its slope by their mean square, and the scaled errors."""
        errors = self._predict(vector)[0] / self.sizes
        squares = errors.square().sum(dim=1) / self._valid.sum(dim=1)
        if not self._robust:
            return squares, torch.ones_like(squares), errors
        scale = self._belief * (_TAILS + 1)
        return scale * torch.log1p(squares / _TAILS), scale / (_TAILS + squares), errors

    def loss(self, vector: Tensor) -> float:
        return float(self._shaped(vector)[0].sum()) * self._counted / 2

    def expansion(self, vector: Tensor, dtype: torch.dtype) -> tuple[Tensor, Tensor]:
        """Rescales, and gives the gradient and the Gauss-Newton Hessian. They are kept, so do not change them."""
        self.rescale(vector)
        if self._expanded is None or self._expanded[0] is not vector or self._expanded[1] != dtype:
            zeros = torch.zeros_like(vector), vector.new_zeros(len(vector), len(vector))
            self._expanded = vector, dtype, accumulated(self.rows(vector, dtype), *zeros)
        return self._expanded[2]

    def rows(self, vector: Tensor, dtype: torch.dtype) -> Iterator[tuple[Tensor, Tensor]]:
        """Residuals r and their Jacobian J, some at a time, such that J' r is the gradient of the loss."""
        weights, (_, trust, errors), points = self._weights, self._shaped(vector), self._predict(vector)[1]
        field, (steps, _, _, count), (marks, n) = weights.field(vector), points.shape, self.sizes.shape
        roots = (trust * self._counted / self._valid.sum(dim=1)).sqrt()[:, None] * self._valid
        timing, width = vector[weights.timing], n + self._commands.shape[1]
        acting = [
            weights.acting(self._commands, timing + nudge) for nudge in _NUDGE * torch.eye(3, 2, dtype=timing.dtype)
        ]
        by_timing = ((torch.stack(acting[:2]) - acting[2]) / _NUDGE).to(dtype)
        ends = [mark * self._parts - 1 for mark in self._marks]
        for part in (slice(first, first + _CHUNK) for first in range(0, count, _CHUNK)):
            slopes, basis = field.linearised(points[..., part].contiguous(), weights.dt, dtype)
            seeds = torch.diag_embed(roots[part] / self.sizes).permute(1, 2, 3, 0).to(dtype)
            pulls = [seeds.new_zeros(1, marks * n, n, seeds.shape[3])]
            for index in reversed(range(len(slopes))):
                if index in ends:
                    pulls[-1][0, :, :n].unflatten(0, (marks, n))[ends.index(index)] = seeds[ends.index(index)]
                pulls.append(field.times(pulls[-1], slopes[index : index + 1]))
            by_point = torch.cat(pulls[:0:-1])
            _, by_input, by_outputs, by_constants = by_point.tensor_split([n, width, width + len(field.outer)], 2)
            by_input = by_input.unflatten(0, (steps, -1)).sum(1)
            by_delays = torch.einsum("srib,tsib->brt", by_input, by_timing[..., part])
            by_outputs, basis = by_outputs.permute(3, 1, 2, 0).contiguous(), basis.permute(2, 0, 1).contiguous()
            networks = weights.slopes(field, by_outputs, basis)
            jacobian = torch.cat([by_constants.sum(0).permute(2, 0, 1), by_delays, *networks], 2)
            jacobian[~(jacobian.abs().amax(dim=(1, 2)) < 1e15)] = 0  # a window that diverged
            yield (roots[part] * errors[part]).flatten().to(dtype), jacobian.flatten(0, 1)
