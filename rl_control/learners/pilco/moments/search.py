"""Policy search by L-BFGS: random policies compete with the previous one, and the best gets the remaining gradients."""

from contextlib import suppress
from operator import itemgetter

import numpy as np
from scipy.optimize import minimize

from rl_control.control.envelope import Envelope
from rl_control.control.policy import Policy
from rl_control.control.rbf import RbfPolicy, features
from rl_control.core.arrays import Array
from rl_control.learners.pilco.moments.rollout import Rollout
from rl_control.learners.pilco.moments.settings import MomentsSettings
from rl_control.models.base import Model
from rl_control.models.gp_posterior import GpModel
from rl_control.tasks.base import Task

_MARGIN = 0.04  # of each state's scale: how much wider than declared the start is taken to be
_HEATS = 0.5  # share of the gradients that the candidates split between them
_PROGRESS = 0.03  # the least share of its cost that the previous policy must shed in its heat, to be trained further
_RESTRAINT = 3e-4  # on each squared log precision: a feature whose precision has vanished never gets a slope again
_LOST = 10.0  # the charge for a rollout that is not finite, so that the line search backs off
_cost = itemgetter(0)


def search(
    model: Model,
    previous: Policy | None,
    task: Task,
    envelope: Envelope,
    start: Array,
    scales: Array,
    settings: MomentsSettings,
    rng: np.random.Generator,
) -> RbfPolicy:
    """`start` is the mean first state, and `scales` each state's typical size; both include remembered inputs."""
    if not isinstance(model, GpModel) or model.features.kernel != "rbf":
        raise ValueError("moment matching needs a GP with the rbf kernel")
    size = task.channels.size
    spread = np.diag((_MARGIN * scales) ** 2)
    spread[:size, :size] += np.cov(task.starts(1000, rng))

    def improved(policy: RbfPolicy, evaluations: float) -> tuple[float, RbfPolicy]:
        rollout = Rollout(model, task, envelope, policy, settings)
        return descend(policy, rollout, start, spread, max(1, round(evaluations)))

    share = _HEATS * settings.evaluations / (settings.restarts + 1)
    heats = [improved(random_policy(task, start, scales, settings.bases, rng), share) for _ in range(settings.restarts)]
    settled: list[tuple[float, RbfPolicy]] = []
    if isinstance(previous, RbfPolicy) and previous.size == model.size:
        before, after = improved(previous, 1), improved(previous, share)
        # In a local optimum it would win every heat and gain nothing, so a newcomer gets the gradients to catch up.
        (settled if after[0] > (1 - _PROGRESS) * before[0] else heats).append(after)
    leader = min(heats, key=_cost)[1]
    cost, policy = min([improved(leader, (1 - _HEATS) * settings.evaluations), *settled], key=_cost)
    if not np.isfinite(cost):
        raise FloatingPointError("the model's predictions are not finite")
    return policy


def random_policy(task: Task, start: Array, scales: Array, bases: int, rng: np.random.Generator) -> RbfPolicy:
    """Weak, with its centres scattered about the way from the start to the target."""
    channels, target = task.channels, np.pad(task.target, (0, len(start) - task.channels.size))
    way = start[:, None] + np.outer(target - start, rng.uniform(-1, 1, bases))
    centres = features(channels, scales, way + 0.7 * scales[:, None] * rng.standard_normal(way.shape))
    arrays = {
        "scales": scales,
        "centres": centres,
        "weights": 0.3 * rng.standard_normal((len(channels.inputs), bases)),
        "log_precisions": np.zeros((len(channels.inputs), len(centres))),
    }
    return RbfPolicy(channels, task.settings.dt, arrays)


def with_parameters(policy: RbfPolicy, flat: Array) -> RbfPolicy:
    arrays, first = dict(policy.arrays), 0
    for name in policy.trainable:
        arrays[name] = flat[first : first + arrays[name].size].reshape(arrays[name].shape).copy()
        first += arrays[name].size
    return RbfPolicy(policy.channels, policy.dt, arrays)


def parameters(policy: RbfPolicy) -> Array:
    return np.concatenate([policy.arrays[name].ravel() for name in policy.trainable])


def descend(policy: RbfPolicy, rollout: Rollout, start: Array, spread: Array, budget: int) -> tuple[float, RbfPolicy]:
    """The lowest cost found within `budget` gradients, and its policy."""
    best, spent = (np.inf, policy), 0

    def objective(flat: Array) -> tuple[float, Array]:
        nonlocal best, spent
        if spent == budget:
            raise StopIteration
        spent += 1
        with np.errstate(all="ignore"):
            tried = with_parameters(policy, flat)
            cost, gradient = rollout.gradient(tried, start, spread)
        logs = tried.arrays["log_precisions"].ravel()
        cost += _RESTRAINT * float(logs @ logs)
        gradient[-len(logs) :] += 2 * _RESTRAINT * logs
        if not np.isfinite(cost + gradient.sum()):
            return _LOST, np.zeros_like(flat)
        best = min(best, (cost, tried), key=_cost)
        return cost, gradient

    with suppress(StopIteration):
        options = {"maxcor": 50, "ftol": 0, "gtol": 1e-7, "maxfun": budget, "maxiter": budget}
        minimize(objective, parameters(policy), jac=True, method="L-BFGS-B", options=options)
    return best
