"""How models are compared, and PySINDy as a peer."""

import warnings
from collections.abc import Callable, Sequence
from functools import cache
from itertools import product
from types import ModuleType
from typing import Any

import numpy as np

from rl_control.core.arrays import Array, rms
from rl_control.core.channels import Space
from rl_control.core.episode import Episode
from rl_control.core.integrators import runge_kutta
from rl_control.models import windows
from rl_control.models.base import Model
from rl_control.plants.aerial import RIGID_BODY, rigid_body_rates

Predictor = Callable[[Array, Array], Array]
"""States (steps, state, batch), from starts (state, batch) and inputs (steps, input, batch)."""
_LOST = 10.0  # standard deviations of a state, at which a diverged prediction's error is cut off
_SAMPLES = 30_000


def scored_windows(episodes: Sequence[Episode], steps: int, stride: int) -> windows.Windows:
    return windows.cut(windows.starts(windows.whole(episodes), stride, steps, 2000), steps, 0)


def errors_of(predict: Predictor, cut: windows.Windows) -> Array:
    """Each state's RMSE over every step of every window."""
    with np.errstate(all="ignore"):
        errors = np.nan_to_num(predict(cut.states[0], cut.commands) - cut.states[1:], nan=np.inf)
    most = _LOST * cut.states.std(axis=(0, 2))[:, None]
    return rms(np.clip(errors, -most, most).swapaxes(0, 1)[:, cut.valid[1:]], axis=1)


def ours(model: Model) -> Predictor:
    """As `rollout` does, with no knowledge of the inputs before a window."""
    return lambda starts, inputs: model.paths(
        starts, np.concatenate([np.repeat(model.earlier(inputs[:1]), model.memory, axis=0), inputs])
    )


def integrated(field: Callable[[Array, Array], Array], dt: float, max_step: float = 1.0) -> Predictor:
    def predict(state: Array, inputs: Array) -> Array:
        return np.array([state := runge_kutta(lambda x, u=held: field(x, u), state, dt, max_step) for held in inputs])

    return predict


class Data:
    """A peer validates on the blocks that ours holds back, or else on `others`, which it never learns from."""

    def __init__(
        self, episodes: Sequence[Episode], space: Space, dt: float, steps: int, others: Sequence[windows.Piece] = ()
    ) -> None:
        self.whole, self.space, self.dt, self.steps = windows.whole(episodes), space, dt, steps
        self.training, held = (self.whole, others) if others else windows.split(episodes, steps)
        self.validation = windows.cut(windows.starts(held, max(1, steps // 8), 1, 300), steps, 0)

    def judge(self, predict: Predictor) -> float:
        return float(np.log(errors_of(predict, self.validation) + 1e-12).mean())

    def features(self, state: Any, inputs: Any, xp: ModuleType) -> Any:
        """Component first. An angle is its sine and cosine."""
        angles = list(self.space.angles)
        others = [index for index in range(len(state)) if index not in angles]
        return xp.concatenate([state[others], xp.sin(state[angles]), xp.cos(state[angles]), inputs])

    def kinematics(self, state: Any, xp: ModuleType) -> Any:
        """The derivatives of the positions, which come first in the state."""
        return xp.stack(list(rigid_body_rates(state))) if self.space.states == RIGID_BODY else state[len(state) // 2 :]

    def derivatives(self, pieces: Sequence[windows.Piece], span: int = 1) -> tuple[Array, Array, Array]:
        """For stretches of `span` steps: the state and input in the middle of each step, and the mean derivative."""
        states, inputs, _ = windows.cut(windows.starts(pieces, 1, span, _SAMPLES // span), span, 0)
        middles = (states[1:] + states[:-1]) / 2
        return middles.swapaxes(0, 1), inputs.swapaxes(0, 1), (states[-1] - states[0]) / (span * self.dt)


def sindy(data: Data) -> Predictor:
    """PySINDy's thresholded least squares for the accelerations, on polynomials of the features.

    The grid is of degree, threshold, ridge, and the steps over which both sides are averaged against noise. The winner
    is fitted again to all the data.
    """
    import pysindy

    states, inputs, rates = data.derivatives(data.training)
    known, spread = len(data.kinematics(states, np)), rms(data.features(states, inputs, np)[:, 0], axis=1) + 1e-6
    size = rates[known:].std(axis=1)[:, None] + 1e-6

    def monomials(factors: Array, state: Array, inputs: Array) -> Array:
        scaled = np.concatenate([(data.features(state, inputs, np).T / spread).T, np.ones_like(state[:1])])
        return scaled[factors[0]] * scaled[factors[1]] * scaled[factors[2]]

    @cache
    def regression(degree: int, span: int, whole: bool) -> tuple[Array, Array, Array]:
        """The library, and the least-squares problem reduced by QR to one row for each term."""
        powers = pysindy.PolynomialLibrary(degree).fit(spread[None]).powers_
        factors = np.array([[*np.repeat(range(len(row)), row), *[-1] * (3 - row.sum())] for row in powers]).T
        states, inputs, rates = data.derivatives(data.whole if whole else data.training, span)
        rows = np.vstack([monomials(factors, states, inputs).mean(axis=1), rates[known:] / size]).T
        reduced = np.linalg.qr(rows / len(rows) ** 0.5, mode="r")[: len(powers)]
        return factors, reduced[:, : len(powers)], reduced[:, len(powers) :]

    def fitted(degree: int, span: int, threshold: float, ridge: float, whole: bool = False) -> Predictor:
        factors, terms, targets = regression(degree, span, whole)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            weights = pysindy.STLSQ(threshold, ridge, unbias=False).fit(terms, targets).coef_
        factors, weights = factors[:, weights.any(axis=0)], size * weights[:, weights.any(axis=0)]
        return integrated(lambda x, u: np.vstack([data.kinematics(x, np), weights @ monomials(factors, x, u)]), data.dt)

    degrees = [degree for degree, most in ((1, np.inf), (2, 25), (3, 12)) if len(spread) <= most]
    grid = product(degrees, (1, 5), (0.001, 0.01, 0.03, 0.1, 0.3), (1e-6, 1e-4, 1e-2, 0.3))
    return fitted(*min(grid, key=lambda choice: data.judge(fitted(*choice))), whole=True)
