"""A black-box neural ODE, tuned in rounds on validation data. Networks of one width train as a batch."""

import math
from collections.abc import Callable, Sequence
from copy import copy
from functools import reduce
from itertools import pairwise, product
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import silu, smooth_l1_loss

from benchmarks.model_peers import Data, Predictor
from rl_control.core.arrays import Array
from rl_control.core.integrators import runge_kutta
from rl_control.models import windows

_WIDTHS = 32, 64, 128
_SAMPLES, _WINDOWS = 128, 32  # in a minibatch
_MOST_STEPS = 10  # of RK4 in a training window; a longer one takes longer steps


class Recipe(NamedTuple):
    rate: float
    decay: float
    noise: float
    """On the network's inputs while it trains, as a share of their spread."""
    kinematic: bool
    """Whether it is told how the positions change, and learns only the accelerations."""


class Stage(NamedTuple):
    updates: int
    steps: int = 0
    """In a window; 0 trains on differences."""
    rate: float = 0.0
    """In place of the recipe's."""


_BRIEF, _LONG = 400, (3000, 12_000)  # updates; the long stage has one for each step of data, within these
_RESTRAINTS = (0, 0), (0.03, 0.03), (0.3, 0.1), (1, 0.3)  # decay and noise
_RECIPES = [Recipe(rate, *both, form) for rate, both, form in product((0.005, 0.03), _RESTRAINTS, (False, True))]


class Networks:
    """One for each recipe, with two hidden layers and a linear bypass. States are (state, network, batch)."""

    def __init__(self, data: Data, pieces: Sequence[windows.Piece], width: int, recipes: Sequence[Recipe]) -> None:
        self.data, self.pieces, self.width, self.recipes = data, pieces, width, list(recipes)
        self.stages: tuple[Stage, ...] = ()
        states, inputs, rates = (torch.tensor(part).float() for part in data.derivatives(pieces))
        features = data.features(states, inputs, torch)[:, 0]
        self._centre, self._spread = features.mean(1, keepdim=True), features.std(1, keepdim=True) + 1e-6
        self._size = rates.std(1, keepdim=True) + 1e-6
        self._samples = (features - self._centre) / self._spread, rates / self._size
        self._known = len(data.kinematics(states, torch))
        self._shapes = [*pairwise((len(features), width, width, len(rates))), (len(features), len(rates))]
        parts = [
            part
            for index, (fan, units) in enumerate(self._shapes)
            for part in (
                torch.randn(len(recipes), units * fan) / fan**0.5 * (index < 2),
                torch.zeros(len(recipes), units),
            )
        ]
        self._weights = torch.cat(parts, 1)

    def _column(self, name: str) -> Tensor:
        return torch.tensor([[float(getattr(recipe, name))] for recipe in self.recipes])

    def _network(self, noisy: bool) -> Callable[[Tensor], Tensor]:
        """From scaled features to scaled derivatives, both (network, component, batch)."""
        parts = self._weights.split([size for fan, units in self._shapes for size in (units * fan, units)], 1)
        first, second, last, bypass = (
            (bias[..., None], matrix.unflatten(1, (bias.shape[1], -1)))
            for matrix, bias in zip(parts[::2], parts[1::2], strict=True)
        )
        noise = self._column("noise")[..., None]

        def network(seen: Tensor) -> Tensor:
            seen = seen + noise * torch.randn(seen.shape[1:]) if noisy else seen
            hidden = silu(torch.baddbmm(*second, silu(torch.baddbmm(*first, seen))))
            return torch.baddbmm(*last, hidden) + torch.baddbmm(*bypass, seen)

        return network

    def paths(self, starts: Tensor, inputs: Tensor, dt: float, noisy: bool = False) -> Tensor:
        """(step, state, network, batch), from starts (state, batch) and inputs (step, input, batch)."""
        network, kinematic, known = self._network(noisy), self._column("kinematic").bool(), self._known

        def field(state: Tensor, held: Tensor) -> Tensor:
            seen = (self.data.features(state, held, torch).transpose(0, 1) - self._centre) / self._spread
            rates = (self._size * network(seen)).transpose(0, 1)
            return torch.cat([torch.where(kinematic, self.data.kinematics(state, torch), rates[:known]), rates[known:]])

        state = starts[:, None].expand(-1, len(self.recipes), -1)
        inputs = inputs[:, :, None].expand(-1, -1, len(self.recipes), -1)
        return torch.stack([state := runge_kutta(lambda x, u=held: field(x, u), state, dt, dt) for held in inputs])

    def predict(self, starts: Array, inputs: Array) -> Array:
        return self.paths(torch.tensor(starts).float(), torch.tensor(inputs).float(), self.data.dt).numpy()

    def scores(self) -> list[float]:
        paths = np.moveaxis(self.predict(self.data.validation.states[0], self.data.validation.commands), 2, 0)
        return [self.data.judge(lambda *_, path=path: path) for path in paths]

    def best(self, of_each: Callable[[Recipe], object] = lambda _: None) -> "Networks":
        kept, worst_first = copy(self), np.argsort(self.scores())[::-1]
        chosen = list({of_each(self.recipes[index]): index for index in worst_first}.values())
        kept.recipes, kept._weights = [self.recipes[index] for index in chosen], self._weights[chosen]
        return kept

    def _difference_loss(self) -> Callable[[], Tensor]:
        counted = 1 - self._column("kinematic")[..., None] * (torch.arange(len(self._size)) < self._known)[:, None]

        def loss() -> Tensor:
            chosen = torch.randint(self._samples[0].shape[1], (_SAMPLES,))
            seen, rates = (part[:, chosen] for part in self._samples)
            return _huber((self._network(True)(seen) - rates) * counted)

        return loss

    def _window_loss(self, steps: int) -> Callable[[], Tensor]:
        merged = math.ceil(steps / _MOST_STEPS)
        cut = windows.cut(windows.starts(self.pieces, 1, merged, 5000), steps // merged * merged, 0)
        states, inputs, valid = (torch.tensor(part).float() for part in cut)
        states, inputs, valid = states[::merged], inputs.unflatten(0, (-1, merged)).mean(1), valid[merged::merged]
        weights = valid[:, None, None] / ((states[1:] - states[0]).std(dim=(0, 2))[:, None, None] + 1e-6)

        def loss() -> Tensor:
            chosen = torch.randint(states.shape[2], (_WINDOWS,))
            paths = self.paths(states[0][:, chosen], inputs[..., chosen], merged * self.data.dt, True)
            return _huber((paths - states[1:, :, None, chosen]) * weights[..., chosen])

        return loss

    def trained(self, stage: Stage) -> "Networks":
        """A copy, after AdamW with a cosine schedule, at each network's own rate and decay."""
        new, (updates, steps, rate) = copy(self), stage
        new.stages, new._weights = (*self.stages, stage), self._weights.clone()
        loss, weights = new._window_loss(steps) if steps else new._difference_loss(), new._weights.requires_grad_()
        rates, decays = rate or self._column("rate"), self._column("decay")
        mean, square = torch.zeros_like(weights), torch.zeros_like(weights)
        for update in range(1, updates + 1):
            gradient = torch.autograd.grad(loss(), weights)[0].nan_to_num_(0, 0, 0)
            gradient /= gradient.norm(dim=1, keepdim=True).clip(min=1)
            mean.lerp_(gradient, 0.1 / (1 - 0.9**update))
            square.lerp_(gradient.square_(), 0.01 / (1 - 0.99**update))
            step = rates * min(1, update / 20) * (1 + math.cos(math.pi * update / updates)) / 2
            weights.data.mul_(1 - step * decays).addcdiv_(mean * -step, square.sqrt().add_(1e-10))
        weights.requires_grad_(False)
        return new


def _huber(errors: Tensor) -> Tensor:
    return smooth_l1_loss(errors, torch.zeros_like(errors), beta=0.3)


def _winner(batches: Sequence[Networks]) -> Networks:
    return min(batches, key=lambda batch: min(batch.scores()))


def tuned(data: Data) -> Networks:
    """All train briefly on differences. The best at each level of noise goes on: for longer, and on windows."""
    trials = [Networks(data, data.training, width, _RECIPES).trained(Stage(_BRIEF)) for width in _WIDTHS]
    brief = _winner(trials).best(of_each=lambda recipe: recipe.noise)
    long = Stage(int(np.clip(sum(last - first for _, first, last in data.training), *_LONG)))
    start = _winner([brief, Networks(data, data.training, brief.width, brief.recipes).trained(long)])
    on_windows = Stage(120, math.ceil(data.steps / 4), 1e-3), Stage(300, data.steps, 1e-2)
    return _winner([start, *map(start.trained, on_windows)]).best()


def neural_ode(data: Data) -> Predictor:
    """The winner of the search, trained again on all the data."""
    torch.manual_seed(0)
    torch.set_flush_denormal(True)  # decayed weights would slow it many times
    final = tuned(data)
    if data.training is not data.whole:
        final = reduce(Networks.trained, final.stages, Networks(data, data.whole, final.width, final.recipes))
    torch.set_flush_denormal(False)
    return lambda starts, inputs: final.predict(starts, inputs)[:, :, 0]
