"""Starting policies from trajectory optimisation: gradient descent alone rarely finds a way to the target."""

import numpy as np

from rl_control.control import ilqr
from rl_control.control.experts import LocalExperts, along_path
from rl_control.control.exploration import random_inputs
from rl_control.control.lqr import riccati
from rl_control.core.arrays import Array
from rl_control.learners.pilco.imagination import Imagination

_ITERATIONS = 30
_ARRIVALS = 0.3, 0.7  # earliest and latest, as shares of the horizon
_EXPERTS = 24
_SHARPNESS = 4
_TRACKING = 3


def planned_policies(world: Imagination, bounds: Array, count: int, rng: np.random.Generator) -> list[LocalExperts]:
    """Plan `count` paths to the target, each with its own arrival time, and turn each into a feedback policy."""
    model, steps = world.model, world.task.settings.steps
    width = len(model.channels.inputs)
    arrivals = np.maximum(2, np.rint(steps * np.linspace(*_ARRIVALS, count))).astype(int)
    length = arrivals.max() + 1

    step = np.arange(length)[:, None, None]
    on_state = (0.05 * (step < arrivals[:, None]) + 200 * (step == arrivals[:, None])) / world.scales**2
    weights = np.dstack([on_state, np.ones((length, count, width))])
    guesses = np.arctanh(random_inputs((length, count, width), model.dt, rng) * rng.uniform(0.2, 1, (count, 1)))
    # Paths that keep nearer the centre are slower, and speed takes room to brake, so they get all sorts of widths.
    limits = np.concatenate([bounds, np.full(model.size - len(bounds), np.inf)]) * rng.uniform(0.4, 1, (count, 1))
    starts = np.tile(world.start, (count, 1))
    paths, _ = ilqr.optimise(model, starts, world.target, weights, limits, guesses, _ITERATIONS)

    # From its arrival on, each path rests at the target, for long enough that the gain there has settled.
    rest = ilqr.follow(model, world.target[None], np.zeros((1, 1, width)))
    moving = (step < arrivals[:, None])[..., None]
    jacobians = np.tile(rest.jacobians, (length + steps, count, 1, 1))
    np.copyto(jacobians[:length], paths.jacobians, where=moving)
    tracking = np.concatenate([_TRACKING / world.scales**2, np.ones(width)])
    curvature = np.tile(tracking, (length + steps, count, 1))
    gains = riccati(jacobians, curvature, np.zeros_like(curvature))[1]

    policies = []
    for index, arrival in enumerate(arrivals):
        states, commands = paths.states[:, index], paths.commands[:, index]
        states[arrival], commands[arrival] = world.target, 0
        chosen = np.unique(np.rint(np.linspace(0, arrival, _EXPERTS)).astype(int))
        experts = states[chosen].T, commands[chosen].T, gains[chosen, index].swapaxes(0, 1)
        policies.append(along_path(model.channels, model.dt, *experts, world.scales, _SHARPNESS))
    return policies
