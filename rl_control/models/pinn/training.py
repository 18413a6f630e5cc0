"""Levenberg-Marquardt on the predictions, the constraints and a Gaussian prior.

The constants are fitted first. Each round then frees the networks further and tightens the constraints, and the round
that predicts the validation blocks best is kept.
"""

import math
from copy import copy
from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor

from rl_control.models.pinn.penalties import Penalties
from rl_control.models.pinn.predictions import Predictions, accumulated
from rl_control.models.pinn.weights import Weights
from rl_control.models.windows import Piece

_STIFFEST, _LOOSEST, _EASING = 25.0, 0.01, 0.2  # the prior's precision on outer weights, and its factor each round
_FROZEN = 1e12
_PENALTIES = 0.1, 2.0, 30.0  # the constraints' weight against the data's: at first, its factor each round, at most
_ITERATIONS, _PATIENCE = 6, 3  # steps a round, and rounds of free networks without progress
_PROGRESS = 0.3  # over the root of the observations: a gain in validation that is more than luck


@dataclass(frozen=True)
class Problem:
    weights: Weights
    predictions: Predictions
    penalties: Penalties
    stiffness: float
    share: float = 0.0

    @property
    def precisions(self) -> Tensor:
        precisions = torch.ones_like(self.weights.start)
        precisions[self.weights.inner] = self.stiffness if self.stiffness >= _FROZEN else min(self.stiffness, 1.0)
        precisions[self.weights.outer] = self.stiffness
        return precisions

    def loss(self, vector: Tensor) -> float:
        prior = float(self.precisions @ (vector - self.weights.start).square()) / 2
        return self.predictions.loss(vector) + self.penalties.loss(vector) + prior

    def expansion(self, vector: Tensor, dtype: torch.dtype = torch.float32) -> tuple[Tensor, Tensor]:
        """The gradient, and the Gauss-Newton approximation of the Hessian, with the errors rescaled at `vector`."""
        gradient, hessian = self.predictions.expansion(vector, dtype)
        prior = self.precisions * (vector - self.weights.start), torch.diag(self.precisions)
        return accumulated(self.penalties.rows(vector, dtype), gradient + prior[0], hessian + prior[1])

    def descend(self, vector: Tensor, iterations: int) -> Tensor:
        damping = 1e-4
        for _ in range(iterations):
            (gradient, hessian), before = self.expansion(vector), self.loss(vector)
            # Weights are damped alike, or those with little effect so far would take leaps.
            diagonal, networks = hessian.diagonal().clone(), self.weights.inner.start
            diagonal[networks:] = diagonal[networks:].mean()
            while damping < 1e4:
                factor, failed = torch.linalg.cholesky_ex(hessian + torch.diag(damping * diagonal))
                trial = vector - torch.cholesky_solve(gradient[:, None], factor)[:, 0]
                if not failed and (after := self.loss(trial)) < before:
                    break
                damping *= 8
            else:
                break
            vector, damping = trial, max(damping / 8, 1e-9)
            if before - after < 1e-3 * before:
                break
        return vector

    def tightened(self, vector: Tensor, share: float) -> "Problem":
        """With new multipliers, and a weight that is `share` of how much the data resist a change of a network."""
        if not self.penalties.active:
            return self
        squares = self.predictions.expansion(vector, torch.float32)[1].diagonal()[self.weights.outer]
        penalties = copy(self.penalties)
        penalties.tighten(vector, share * (float(squares.mean().nan_to_num()) + 1))
        return replace(self, penalties=penalties, share=share)


def train(
    weights: Weights, penalties: Penalties, pieces: list[Piece], steps: int, validation: Predictions
) -> tuple[Problem, Tensor]:
    """The best round's problem and weights. Short predictions come first, since they have fewer false minima."""
    settings, vector, share = weights.trace.settings, weights.start, _PENALTIES[0]
    frozen = all(size < 1 for size in weights.trace.sizes)  # the networks only correct, so they can wait

    def settled(problem: Problem, vector: Tensor, passes: int) -> tuple[Problem, Tensor]:
        if frozen:
            return problem, problem.descend(vector, passes * _ITERATIONS)
        for _ in range(passes):
            problem = problem.tightened(vector, _PENALTIES[0])
            vector = problem.descend(vector, _ITERATIONS)
        return problem, vector

    short = Predictions(weights, pieces, math.ceil(steps / 8), 2 if frozen else 8)
    first, vector = settled(Problem(weights, short, penalties, _FROZEN if frozen else 1.0), vector, 3)
    if weights.guesses[0]:
        delays = np.linspace(0.02, 1, 12) * weights.longest_delay
        scan = [vector, *(weights.with_delay(vector, delay) for delay in delays)]
        vector = first.descend(min(scan, key=first.predictions.loss), _ITERATIONS)
    problem, vector = settled(replace(first, predictions=Predictions(weights, pieces, steps)), vector, 2)
    best = validation.rescale(vector) if frozen or not problem.penalties.active else np.inf, problem, vector
    stiffness, waited, luck = _STIFFEST if frozen else 1.0, 0, _PROGRESS / validation.observations**0.5
    for _ in range(settings.rounds if weights.trace.blocks else 0):
        problem = replace(problem, stiffness=stiffness).tightened(vector, share)
        vector = problem.descend(vector, _ITERATIONS)
        score, waited = validation.rescale(vector), waited + (stiffness <= 1)
        if score < best[0] - luck:
            best, waited = (score, problem, vector), 0
        if waited >= _PATIENCE:
            break
        stiffness, share = max(stiffness * _EASING, _LOOSEST), min(share * _PENALTIES[1], _PENALTIES[2])
    score, problem, vector = best
    if problem.penalties.active and problem.stiffness != _FROZEN:
        # An early round has not yet met the constraints. They are closed as far as the validation blocks bear it.
        for closing in np.geomspace(max(problem.share, 1.0), _PENALTIES[2], 3):
            tighter = problem.tightened(vector, float(closing))
            if validation.rescale(trial := tighter.descend(vector, _ITERATIONS // 2)) > score + luck:
                break
            problem, vector = tighter, trial
    return problem, vector
