"""The models that a physics-informed one is compared with. Each is tuned on the validation blocks that ours uses."""

import copy
import warnings
from collections.abc import Callable, Sequence
from functools import partial
from itertools import product

import numpy as np
import torch
from torchdiffeq import odeint

from rl_control.core.arrays import Array, rms
from rl_control.core.channels import Space
from rl_control.core.episode import Episode
from rl_control.core.integrators import runge_kutta
from rl_control.models import windows

Predictor = Callable[[Array, Array], Array]
"""States (steps, state, batch), from starts (state, batch) and inputs (steps, input, batch)."""
_LOST = 10.0  # standard deviations of a state, at which a diverged prediction's error is cut off


def scored_windows(episodes: Sequence[Episode], steps: int, stride: int) -> windows.Windows:
    return windows.cut(windows.starts(windows.whole(episodes), stride, steps, 2000), steps, 0)


def errors_of(predict: Predictor, cut: windows.Windows) -> Array:
    """Each state's RMSE over every step of every window."""
    with np.errstate(all="ignore"):
        errors = np.nan_to_num(predict(cut.states[0], cut.commands) - cut.states[1:], nan=np.inf)
    most = _LOST * cut.states.std(axis=(0, 2))[:, None]
    return rms(np.clip(errors, -most, most).swapaxes(0, 1)[:, cut.valid[1:]], axis=1)


def ours(model: object) -> Predictor:
    """As `rollout` does, with no knowledge of the inputs before a window."""
    return lambda starts, inputs: model.paths(
        starts, np.concatenate([np.repeat(model.earlier(inputs[:1]), model.memory, axis=0), inputs])
    )


def integrated(field: Callable[[Array, Array], Array], dt: float, max_step: float = 1.0) -> Predictor:
    def predict(state: Array, inputs: Array) -> Array:
        return np.array([state := runge_kutta(lambda x, u=held: field(x, u), state, dt, max_step) for held in inputs])

    return predict


class Data:
    def __init__(self, episodes: Sequence[Episode], space: Space, dt: float, steps: int) -> None:
        self.episodes, self.space, self.dt, self.steps = episodes, space, dt, steps
        self.training, held = windows.split(episodes, steps)
        self.validation = windows.cut(windows.starts(held, max(1, steps // 8), 1, 300), steps, 0)
        self.sizes = np.vstack([episode.states for episode in episodes]).std(axis=0) + 1e-6

    def judge(self, predict: Predictor) -> float:
        return float(np.log(errors_of(predict, self.validation) + 1e-12).mean())

    def features(self, state: object, inputs: object, xp: object) -> object:
        """Component first. An angle is its sine and cosine."""
        angles = list(self.space.angles)
        others = [index for index in range(len(state)) if index not in angles]
        return xp.concatenate([state[others], xp.sin(state[angles]), xp.cos(state[angles]), inputs])

    def derivatives(self, pieces: Sequence[windows.Piece]) -> tuple[Array, Array]:
        """The features in the middle of each step, and the mean derivative over it."""
        states, inputs, _ = windows.cut(windows.starts(pieces, 1, 1, 20_000), 1, 0)
        return self.features(states.mean(axis=0), inputs[0], np), (states[1] - states[0]) / self.dt


def through_torchdiffeq(
    field: Callable[[torch.Tensor, torch.Tensor], torch.Tensor], state: torch.Tensor, inputs: torch.Tensor, dt: float
) -> torch.Tensor:
    span, states = torch.tensor([0.0, dt], dtype=state.dtype), []
    for held in inputs:
        states.append(state := odeint(lambda _, x, u=held: field(x, u), state, span, method="rk4")[1])
    return torch.stack(states)


def neural_ode(data: Data, seed: int = 0, width: int = 64, updates: int = 800) -> Predictor:
    """Two hidden layers, by Adam: first on differences, and then through RK4, at the better of two window lengths."""
    torch.manual_seed(seed)
    features, rates = (torch.tensor(part.T, dtype=torch.float32) for part in data.derivatives(data.training))
    centre, spread, size = features.mean(0), features.std(0) + 1e-6, rates.std(0) + 1e-6
    layers = [torch.nn.Linear(*shape) for shape in ((len(centre), width), (width, width), (width, len(size)))]
    network = torch.nn.Sequential(layers[0], torch.nn.Tanh(), layers[1], torch.nn.Tanh(), layers[2])

    def field(state: torch.Tensor, inputs: torch.Tensor) -> torch.Tensor:
        return (size * network((data.features(state, inputs, torch).T - centre) / spread)).T

    predict = integrated(lambda x, u: field(torch.tensor(x).float(), torch.tensor(u).float()).detach().numpy(), data.dt)
    best = np.inf, copy.deepcopy(network.state_dict())

    def descend(loss: Callable[[], torch.Tensor], count: int, rate: float) -> None:
        nonlocal best
        optimiser = torch.optim.Adam(network.parameters(), rate)
        schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimiser, count)
        for update in range(1, count + 1):
            optimiser.zero_grad()
            loss().backward()
            torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0)
            optimiser.step()
            schedule.step()
            if update % (count // 20) == 0 and (score := data.judge(predict)) < best[0]:
                best = score, copy.deepcopy(network.state_dict())
        network.load_state_dict(best[1])

    def on_differences() -> torch.Tensor:
        chosen = torch.randint(len(rates), (256,))
        return (network((features[chosen] - centre) / spread) - rates[chosen] / size).square().mean()

    descend(on_differences, 15 * updates, 5e-3)
    for steps, count in ((min(5, data.steps), updates), (min(25, data.steps), updates // 2)):
        cut = windows.cut(windows.starts(data.training, 1, min(steps, 2), 20_000), steps, 0)
        states, inputs, valid = (torch.tensor(part, dtype=torch.float32) for part in cut)

        def on_windows(
            states: torch.Tensor = states, inputs: torch.Tensor = inputs, valid: torch.Tensor = valid
        ) -> torch.Tensor:
            chosen = torch.randint(states.shape[2], (64,))
            errors = (
                through_torchdiffeq(field, states[0][:, chosen], inputs[..., chosen], data.dt) - states[1:, :, chosen]
            )
            return (errors * valid[1:, None, chosen] / (size[:, None] * data.dt * len(inputs))).square().mean()

        descend(on_windows, count, 1e-3)
    return predict


def sindy(data: Data) -> Predictor:
    """PySINDy's thresholded least squares on polynomials of the features, by a grid of degree, threshold and ridge."""
    import pysindy

    features, rates = data.derivatives(data.training)
    spread, size, found = rms(features, axis=1)[:, None] + 1e-6, rates.std(axis=1)[:, None] + 1e-6, []

    def field(weights: Array, factors: Array, state: Array, inputs: Array) -> Array:
        scaled = np.vstack([data.features(state, inputs, np) / spread, np.ones(state.shape[1])])
        return size * (weights @ scaled[factors].prod(axis=1))

    degrees = [degree for degree, most in ((1, np.inf), (2, 25), (3, 12)) if len(features) <= most]
    for degree, threshold, ridge in product(degrees, (0.001, 0.01, 0.03, 0.1), (0.01, 1.0, 100.0)):
        library = pysindy.PolynomialLibrary(degree)
        optimiser = pysindy.STLSQ(threshold, ridge, unbias=False)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            terms = np.asarray(library.fit_transform((features / spread).T))
            weights = optimiser.fit(terms, (rates / size).T).coef_
        used = weights.any(axis=0)
        factors = [[*np.repeat(range(len(row)), row), *[-1] * (3 - row.sum())] for row in library.powers_[used]]

        found.append(integrated(partial(field, weights[:, used], np.array(factors, int).reshape(-1, 3)), data.dt))
    return min(found, key=data.judge)
