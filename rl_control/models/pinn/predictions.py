"""The error of multi-step predictions, as a least-squares problem."""

from collections.abc import Iterator, Sequence

import numpy as np
import torch
from torch import Tensor

from rl_control.models import windows
from rl_control.models.pinn.field import substeps
from rl_control.models.pinn.weights import Weights

_MARKS = 4  # steps of each window at which the error counts; those between add little but work
_OVERLAP = 12  # most windows over any one step
_TAILS = 4.0  # degrees of freedom of the Student's t that a window's error is taken to follow
_LOST = 1e6  # times a state's range, the error of a prediction that diverged
_CHUNK = 3_000_000  # numbers in the largest array of derivatives
_NUDGE = 1e-5


class Predictions:
    """Errors are (window, mark, state), in units of `sizes`, which `rescale` sets from the errors themselves."""

    def __init__(self, weights: Weights, pieces: Sequence[windows.Piece], steps: int) -> None:
        self._weights, settings = weights, weights.trace.settings
        steps = min(steps, max(last - first for _, first, last in pieces))
        self._marks = np.unique(np.ceil(np.arange(1, _MARKS + 1) * steps / _MARKS)).astype(int).tolist()
        starts = windows.starts(pieces, max(1, steps // _OVERLAP), self._marks[0], settings.windows)
        states, self._commands, valid = map(torch.from_numpy, windows.cut(starts, steps, weights.memory))
        self._starts, self._targets = states[0], states[self._marks].permute(2, 0, 1)
        self._valid, self._robust = valid[self._marks].T[..., None], settings.robust
        self._parts, self._range = substeps(weights.dt, settings.max_step), states.std(dim=(0, 2)) + 1e-3
        self.sizes = torch.ones_like(self._targets[0])
        # Errors that overlap are much the same error, so all together they count once.
        self._counted = 1 / max(1.0, len(starts) * steps / sum(last - first for _, first, last in pieces))
        self._last: tuple[Tensor, Tensor, Tensor] | None = None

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
        return float(self.sizes.log().mean() + self._shaped(vector)[0].mean() / 2)

    def _shaped(self, vector: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Each window's loss, its slope by the window's mean square, and the scaled errors."""
        errors = self._predict(vector)[0] / self.sizes
        squares = errors.square().mean(dim=2).sum(dim=1) / self._valid.sum(dim=(1, 2))
        if not self._robust:
            return squares, torch.ones_like(squares), errors
        return (_TAILS + 1) * torch.log1p(squares / _TAILS), (_TAILS + 1) / (_TAILS + squares), errors

    def loss(self, vector: Tensor) -> float:
        return float(self._shaped(vector)[0].sum()) * self._counted * len(self._starts) / 2

    def rows(self, vector: Tensor, dtype: torch.dtype) -> Iterator[tuple[Tensor, Tensor]]:
        """Residuals r and their Jacobian J, some at a time, such that J' r is the gradient of the loss."""
        weights, (_, trust, errors), points = self._weights, self._shaped(vector), self._predict(vector)[1]
        field, (steps, stages, _, count), (marks, n) = weights.field(vector), points.shape, self.sizes.shape
        roots = (trust * self._counted / self._valid.sum(dim=(1, 2))).sqrt()[:, None, None] * self._valid
        timing, width = vector[weights.timing], n + self._commands.shape[1]
        acting = [
            weights.acting(self._commands, timing + nudge) for nudge in _NUDGE * torch.eye(3, 2, dtype=timing.dtype)
        ]
        by_timing = ((torch.stack(acting[:2]) - acting[2]) / _NUDGE).to(dtype)
        chunk = max(
            8,
            _CHUNK // (marks * n * max(len(vector), steps * stages * max(points.shape[2], weights.trace.hidden // 2))),
        )
        for part in (slice(first, first + chunk) for first in range(0, count, chunk)):
            slopes, basis = field.linearised(points[..., part].flatten(0, 1).contiguous(), dtype)
            seeds = torch.diag_embed(roots[part] / self.sizes).to(dtype)
            adjoint, pulled = torch.zeros_like(seeds).flatten(1, 2), []
            for step in range(steps, 0, -1):
                if step in self._marks:
                    adjoint.unflatten(1, (marks, n))[:, self._marks.index(step)] = seeds[:, self._marks.index(step)]
                adjoint, stage_pulls = field.pull_back(adjoint, slopes[(step - 1) * stages : step * stages], weights.dt)
                pulled.append(stage_pulls[..., n:])
            by_input, by_outputs, by_constants = torch.cat(pulled[::-1]).tensor_split(
                [width - n, width - n + len(field.outer)], 3
            )
            by_input = by_input.unflatten(0, (steps, stages)).sum(1)
            columns = by_constants.sum(0), torch.einsum("sbri,tsib->brt", by_input, by_timing[..., part])
            networks = weights.slopes(field, by_outputs.permute(1, 2, 3, 0).contiguous(), basis.transpose(0, 1))
            jacobian = torch.cat([*columns, *networks], 2)
            jacobian[~(jacobian.abs().amax(dim=(1, 2)) < 1e15)] = 0  # a window that diverged
            yield (roots[part] * errors[part]).flatten().to(dtype), jacobian.flatten(0, 1)
