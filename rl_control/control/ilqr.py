"""Iterative LQR on a model's mean, from many starting guesses at once. The batch comes last in every array."""

from typing import NamedTuple

import numpy as np

from rl_control.control.lqr import riccati
from rl_control.core.arrays import Array
from rl_control.models.base import Model


class Paths(NamedTuple):
    """Trajectories. An input is its limit times the tanh of its command.

    states (steps, state, batch); commands (steps, input, batch); jacobians (steps, state, state + command, batch).
    """

    states: Array
    commands: Array
    jacobians: Array


def follow(model: Model, about: Array, commands: Array, gains: Array | None = None) -> Paths:
    """Roll the mean out from the first of the states `about`, with feedback towards the rest if there are `gains`."""
    steps, width, batch = commands.shape
    size, limits = model.size, model.channels.input_limits[:, None].astype(np.float32)
    mean, commands = model.dynamics(steps, batch), commands.copy()
    drives = np.zeros((steps + 1, size + width, batch), np.float32)
    drives[0, :size] = about[0]
    for step in range(steps):
        if gains is not None:
            commands[step] += np.einsum("usb,sb->ub", gains[step], drives[step, :size] - about[step])
        drives[step, size:] = limits * np.tanh(commands[step])
        mean.step(step, drives[step], drives[step + 1, :size])
    jacobians = mean.jacobians()
    jacobians[:, :, size:] *= (limits * (1 - np.tanh(commands) ** 2))[:, None]
    return Paths(drives[:-1, :size].astype(float), commands, jacobians)


def optimise(
    model: Model, paths: Paths, target: Array, weights: Array, bounds: Array, iterations: int
) -> tuple[Paths, Array]:
    """Improve each of `paths`. Returns the paths and their costs.

    The cost is the sum of weights * (state - target, command)^2 / 2, with `weights` (steps, state + input, batch),
    and a steep penalty on any state beyond +-`bounds` (state, batch).
    Each guess has its own step size, in place of a line search.
    """
    walls = np.vstack([bounds, np.full(paths.commands.shape[1:], np.inf)])
    stiffness = 300 / walls**2 * (weights[:, :1] > 0)

    def expansion(paths: Paths) -> tuple[Array, Array, Array]:
        offsets = model.channels.difference(paths.states.swapaxes(0, 1), target).swapaxes(0, 1)
        errors, points = (np.concatenate([part, paths.commands], axis=1) for part in (offsets, paths.states))
        excess = points - np.clip(points, -walls, walls)
        active = stiffness * (excess != 0)
        slope = weights * errors + active * excess
        return (weights * errors**2 + active * excess**2).sum(axis=(0, 1)) / 2, weights + active, slope

    (cost, *model_of_cost), stride = expansion(paths), np.full(len(bounds.T), 0.5)
    for _ in range(iterations):
        change, gains = riccati(paths.jacobians, *map(np.ascontiguousarray, model_of_cost))
        trial = follow(model, paths.states, paths.commands + stride * change, gains)
        lower, *model_there = expansion(trial)
        better, cost = lower < cost, np.fmin(lower, cost)
        paths = Paths._make(np.where(better, new, old) for new, old in zip(trial, paths, strict=True))
        model_of_cost = [np.where(better, new, old) for new, old in zip(model_there, model_of_cost, strict=True)]
        stride = np.where(better, np.minimum(1.0, 1.6 * stride), 0.35 * stride)
    return paths, cost
