"""Starting policies from trajectory optimisation: gradient descent alone rarely finds a way to the target."""

import numpy as np

from rl_control.control import ilqr
from rl_control.control.exploration import random_inputs
from rl_control.control.lqr import riccati
from rl_control.control.tracker import Tracker
from rl_control.core.arrays import Array
from rl_control.learners.pilco.imagination import Imagination
from rl_control.learners.pilco.rest import Rest, rest
from rl_control.tasks.base import MAX_STEPS

_ITERATIONS = 40
_ARRIVALS = (0.25, 0.7), (0.7, 1.3)  # as shares of the horizon; the later ones are for when no earlier plan arrives
_ON_THE_WAY, _ON_ARRIVAL = 0.05, 200.0  # weights on the distance from the target, against 1 on the commands
_ARRIVED = 0.25  # a distance from the target, in scales
_KEPT = 4  # plans that start from the last policy
_TRACKING = 0.3, 0.003, 0.03, 2.0, 12.0  # weights on the distance from a path; the first suits most
_SETTLING = 5.0  # s at the target, after which the gain there no longer changes


def latest_arrival(world: Imagination) -> int:
    return round(_ARRIVALS[-1][-1] * world.task.settings.steps)


def planned_policies(
    world: Imagination, previous: Tracker | None, bounds: Array, count: int, rng: np.random.Generator
) -> list[tuple[Tracker, ...]]:
    """Plan `count` paths to the target, each with its own arrival time. Each becomes several policies, from loose to
    stiff."""
    policies: list[tuple[Tracker, ...]] = []
    end = rest(world, rng)
    weights = [weight for weight in _TRACKING if weight <= world.caution.stiffest]
    for shares in _ARRIVALS:
        arrivals = np.maximum(2, np.rint(world.task.settings.steps * np.linspace(*shares, count))).astype(int)
        paths = _optimised(world, _guesses(world, previous, arrivals, rng), arrivals, bounds, rng)
        policies += zip(*(_trackers(world, paths, arrivals, end, weight) for weight in weights), strict=True)
        misses = world.model.channels.difference(paths.states[arrivals, :, np.arange(count)].T, world.target)
        if (np.linalg.norm(misses.T / world.scales, axis=1) < _ARRIVED).any():
            break
        previous = None
    return policies


def _guesses(world: Imagination, previous: Tracker | None, arrivals: Array, rng: np.random.Generator) -> ilqr.Paths:
    """Random inputs; but a few follow the last policy's path, and their `arrivals` are set to about its own."""
    model, count = world.model, len(arrivals)
    kept = np.arange(count)[1 :: max(2, count // _KEPT)] if previous else np.arange(0)
    if previous:
        arrivals[kept] = np.clip(previous.arrival + np.resize([0, 2, -1, 5], len(kept)), 2, latest_arrival(world))
    shape = arrivals.max() + 1, len(model.channels.inputs), count
    commands = np.arctanh(random_inputs(shape, model.dt, rng) * rng.uniform(0.2, 1, count))
    about, gains = np.tile(world.start[:, None], (shape[0], 1, count)), np.zeros((*shape[:2], model.size, count))
    if previous:
        steps, arrays = np.minimum(np.arange(shape[0]), previous.arrival), previous.arrays
        about[1:, :, kept] = _unwrapped(previous)[steps[1:], :, None]
        commands[..., kept] = arrays["offsets"][steps, :, None]
        gains[..., kept] = (arrays["gains"] / arrays["scales"])[steps, ..., None]
    return ilqr.follow(model, about, commands, gains)


def _unwrapped(policy: Tracker) -> Array:
    path, angles = policy.arrays["path"].copy(), policy.channels.angles
    path[:, angles] = np.unwrap(path[:, angles], axis=0)
    return path


def _optimised(
    world: Imagination, guesses: ilqr.Paths, arrivals: Array, bounds: Array, rng: np.random.Generator
) -> ilqr.Paths:
    step = np.arange(len(guesses.states))[:, None, None]
    on_state = (_ON_THE_WAY * (step < arrivals) + _ON_ARRIVAL * (step == arrivals)) / world.scales[:, None] ** 2
    weights = np.concatenate([on_state, np.ones_like(guesses.commands)], axis=1)
    # Paths that keep nearer the centre are slower, and speed takes room to brake, so they get all sorts of widths.
    limits = np.concatenate([bounds, np.full(world.model.size - len(bounds), np.inf)])[:, None]
    limits = limits * rng.uniform(0.4, 1, len(arrivals))
    return ilqr.optimise(world.model, guesses, world.target, weights, limits, _ITERATIONS)[0]


def _trackers(world: Imagination, paths: ilqr.Paths, arrivals: Array, end: Rest, weight: float) -> list[Tracker]:
    """The gains are those of a time-varying LQR along each path, which from its arrival on rests at the target."""
    model, (length, width, count) = world.model, paths.commands.shape
    jacobians = np.tile(end.jacobian, (length + min(round(_SETTLING / model.dt), MAX_STEPS), 1, 1, count))
    np.copyto(jacobians[:length], paths.jacobians, where=np.arange(length)[:, None, None, None] < arrivals)
    tracking = np.concatenate([weight / world.scales**2, np.ones(width)])
    curvature = np.tile(tracking[:, None], (len(jacobians), 1, count))
    gains = riccati(jacobians, curvature, np.zeros_like(curvature))[1]

    policies = []
    for index, arrival in enumerate(arrivals):
        path, offsets, feedback = (part[: arrival + 1, ..., index].copy() for part in (*paths[:2], gains))
        path[-1], offsets[-1] = end.state, end.command
        arrays = {"scales": world.scales, "path": path, "offsets": offsets, "gains": feedback * world.scales}
        policies.append(Tracker(model.channels, model.dt, arrays))
    return policies
