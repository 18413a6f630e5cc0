"""Iterative LQR on a model's mean, from many starting guesses at once."""

from dataclasses import dataclass

import numpy as np

from rl_control.control.lqr import riccati
from rl_control.core.arrays import Array
from rl_control.models.base import Model


@dataclass(frozen=True)
class Paths:
    """A batch of trajectories. An input is its limit times the tanh of its `command`.

    states (steps, batch, state); commands (steps, batch, input); jacobians (steps, batch, state, state + command).
    """

    states: Array
    commands: Array
    jacobians: Array


def follow(
    model: Model, start: Array, commands: Array, about: Array | None = None, gains: Array | None = None
) -> Paths:
    """Roll the mean out from `start` (batch, state), with feedback towards the states `about` if they are given."""
    steps, batch, width = commands.shape
    size, limits = model.size, model.channels.input_limits
    mean, commands = model.dynamics(steps, batch), commands.copy()
    drives = np.zeros((steps + 1, size + width, batch), np.float32)
    drives[0, :size] = start.T
    for step in range(steps):
        if about is not None and gains is not None:
            commands[step] += (gains[step] @ (drives[step, :size].T - about[step])[:, :, None])[:, :, 0]
        drives[step, size:] = (limits * np.tanh(commands[step])).T
        mean.step(step, drives[step], drives[step + 1, :size])
    jacobians = mean.jacobians().transpose(0, 3, 1, 2).astype(float)
    jacobians[..., size:] *= (limits * (1 - np.tanh(commands) ** 2))[:, :, None]
    return Paths(drives[:-1, :size].swapaxes(1, 2).astype(float), commands, jacobians)


def optimise(
    model: Model, start: Array, target: Array, weights: Array, bounds: Array, commands: Array, iterations: int
) -> tuple[Paths, Array]:
    """Improve each guess in `commands`. Returns the paths and their costs.

    The cost is the sum of weights * (state - target, command)^2 / 2, with `weights` (steps, batch, state + input),
    and a steep penalty on any state beyond +-`bounds` (batch, state).
    Each guess has its own step size, in place of a line search.
    """
    walls = np.hstack([bounds, np.full(commands.shape[1:], np.inf)])
    stiffness = 300 / walls**2

    def expansion(paths: Paths) -> tuple[Array, Array, Array]:
        offsets = model.channels.difference(paths.states.T, target).T
        errors, points = np.dstack([offsets, paths.commands]), np.dstack([paths.states, paths.commands])
        excess = points - np.clip(points, -walls, walls)
        active = stiffness * weights[..., :1].astype(bool) * (excess != 0)
        cost = (weights * errors**2 + active * excess**2).sum(axis=(0, 2)) / 2
        return cost, weights + active, weights * errors + active * excess

    paths, stride = follow(model, start, commands), np.full(len(start), 0.5)
    for _ in range(iterations):
        cost, curvature, slope = expansion(paths)
        change, gains = riccati(paths.jacobians, curvature, slope)
        trial = follow(model, start, paths.commands + stride[:, None] * change, paths.states, gains)
        better = expansion(trial)[0] < cost
        for name, array in vars(paths).items():
            array[:, better] = getattr(trial, name)[:, better]
        stride = np.where(better, np.minimum(1.0, 1.6 * stride), 0.35 * stride)
    return paths, expansion(paths)[0]
