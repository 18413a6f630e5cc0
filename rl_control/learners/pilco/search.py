"""Policy search: many candidates start, and gradient steps go to those that keep winning."""

import math
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from typing import Any, TypeVar

import numpy as np

from rl_control.control.policy import Policy
from rl_control.control.rbf import RbfPolicy
from rl_control.control.tracker import Tracker
from rl_control.learners.base import Proposal
from rl_control.learners.pilco.imagination import Imagination
from rl_control.learners.pilco.objective import Objective, simulate
from rl_control.learners.pilco.plans import latest_arrival, planned_policies
from rl_control.learners.pilco.settings import PilcoSettings
from rl_control.tasks.base import NEARLY

T = TypeVar("T")

_ROUNDS = (4, 0.08), (2, 0.15), (1, 0.38)  # candidates kept, and the share of all gradient steps that each gets
_PACE = {"offsets": 0.3, "gains": 2.0}  # factors on the step size
_STAY, _DRIFT = 1.0, 2.5  # s at the target that the search looks ahead to: for a fall, and for a slow drift
_SHOW = 0.5  # s at the target after which a trial has little more to teach
_WORSE = 0.05  # a loss of promise that is more than the price of robustness
_REDRAW = 4  # gradient steps between fresh particles
_JUDGES = 128  # particles that rank candidates and forecast the winner


def search(
    previous: Policy | None, objective: Objective, world: Imagination, settings: PilcoSettings, rng: np.random.Generator
) -> Proposal:
    model, task = world.model, world.task
    bounds = settings.travel * task.channels.position_limits
    last = previous if isinstance(previous, Tracker) and previous.size == model.size else None
    last = last if last and last.arrival <= latest_arrival(world) else None  # the horizon may have been shortened
    families = {one[0]: one for one in planned_policies(world, last, bounds, settings.plans, rng)}

    def each(work: Callable[..., T], *arguments: Iterable[Any]) -> list[T]:
        with ThreadPoolExecutor(settings.threads) as pool:
            return list(pool.map(work, *arguments))

    def promises(policies: list[Tracker], stay: float, count: int) -> list[float]:
        """On equal luck. Each draws it anew, since a rollout writes in its particles."""
        steps, seed = max(policy.arrival for policy in policies) + math.ceil(stay / model.dt), rng.integers(2**63)
        return each(
            lambda one: objective.promise(one, world.training(steps, count, np.random.default_rng(seed))), policies
        )

    def ranked(policies: list[Tracker], stay: float = _DRIFT, count: int = _JUDGES // 2) -> list[Tracker]:
        return [policies[index] for index in np.argsort(promises(policies, stay, count), kind="stable")]

    plans = ranked(list(families), _STAY, _JUDGES // 4)[: _ROUNDS[0][0]]
    candidates = [ranked(list(families[plan]))[0] for plan in plans] + ([last] if last else [])

    # Descent can slide towards doing nothing, so each round's leader also goes on to the next as it was.
    for keep, share in _ROUNDS:
        leaders, steps = ranked(candidates)[:keep], round(share * settings.iterations)
        improve = partial(descend, objective, world, steps, settings)
        candidates = [*each(improve, leaders, rng.spawn(len(leaders))), leaders[0]]
    polished, rough = promises(candidates, _DRIFT, _JUDGES)
    best = candidates[polished > rough + _WORSE]
    trial_steps = min(best.arrival + math.ceil(_SHOW / model.dt), 2 * task.settings.steps)
    return replace(forecast(best, objective, world, rng), trial_steps=trial_steps)


def descend(
    objective: Objective,
    world: Imagination,
    steps: int,
    settings: PilcoSettings,
    policy: Tracker,
    rng: np.random.Generator,
) -> Tracker:
    """Adam on gradients of unit length, with a step size that falls to a tenth."""
    mean = {name: np.zeros_like(policy.arrays[name]) for name in policy.trainable}
    square = dict(mean)
    for step in range(steps):
        if step % _REDRAW == 0:
            particles = world.training(policy.arrival + math.ceil(_STAY / policy.dt), settings.particles, rng)
        gradient = objective.gradient(policy, particles, settings.adjoint_clip)[1]
        for part in gradient.values():
            part[-1] = 0  # at the target the LQR stays: descent would trade its margins for precision
        length = np.sqrt(sum(np.square(part, dtype=float).sum() for part in gradient.values()))
        if not 0 < length < np.inf:
            continue
        rate = settings.learning_rate * (1 - 0.9 * step / steps)
        rate *= np.sqrt(1 - 0.99 ** (step + 1)) / (1 - 0.8 ** (step + 1))
        arrays = dict(policy.arrays)
        for name, part in gradient.items():
            mean[name] = 0.8 * mean[name] + 0.2 * part / length
            square[name] = 0.99 * square[name] + 0.01 * (part / length) ** 2
            arrays[name] = arrays[name] - _PACE[name] * rate * mean[name] / (np.sqrt(square[name]) + 1e-4)
        policy = Tracker(policy.channels, policy.dt, arrays)
    return policy


def forecast(
    policy: Tracker | RbfPolicy, objective: Objective, world: Imagination, rng: np.random.Generator
) -> Proposal:
    """Run whole tests in the model, on particles that played no part in the search."""
    task = world.task
    steps = task.settings.steps
    drives = simulate(policy, world.test(2 * steps, _JUDGES, rng))
    states = drives[:, : task.channels.size].astype(float)
    if not np.isfinite(states).all():
        raise FloatingPointError("the model's predictions are not finite")
    by_component = states.swapaxes(0, 1)
    success = (task.succeeded(by_component) & ~objective.overruled(drives.swapaxes(0, 1))[-1]).mean()
    cost = task.cost(by_component[:, 1 : steps + 1]).mean()
    astray = np.flatnonzero(task.in_goal(by_component, NEARLY).mean(axis=1) < 0.9 * success)
    deadline = max(steps, int(astray.max(initial=0)) + task.settings.hold_steps // 2)
    return Proposal(
        policy, steps, deadline, float(success), float(cost), np.percentile(states, [2.5, 50, 97.5], axis=2)
    )
