"""What moment matching needs of a model and a task. Every node checks this as it starts, so it needs no Numba."""

from typing import Any

import numpy as np

from rl_control.core.arrays import Array
from rl_control.core.errors import InputError
from rl_control.core.settings import Settings
from rl_control.learners.pilco.moments.settings import MomentsSettings
from rl_control.models.gp import GpSettings
from rl_control.tasks.base import Task

MODEL_DEFAULTS: dict[str, Any] = {"kernel": "rbf", "max_points": 100}  # a gradient costs the square of the points

_PROBES = 200


def check(task: Task, model: Settings, settings: MomentsSettings) -> None:
    if not isinstance(model, GpSettings):
        raise _refusal("model.type: gp")
    if model.mean != "zero":
        raise _refusal("model.mean: zero")
    if model.kernel != "rbf":
        raise _refusal("model.kernel: rbf")
    settings.check_work(task.settings.steps, model.max_points)
    tip_offset(task)


def tip_offset(task: Task) -> Array:
    """The matrix that gives the tip's offset from its target, in cost widths, (2, term).

    The terms are the sliders' positions, the sines and then the cosines of the cumulative angles, and 1. It is read off
    the plant's skeleton at random positions, at which the task's cost must be 1 - exp(-|offset|^2 / 2).
    """
    channels, rng = task.channels, np.random.default_rng(0)
    states = task.target[:, None] + np.geomspace(1e-4, 3, _PROBES) * rng.standard_normal((channels.size, _PROBES))
    states[:, 0] = task.target
    try:
        tips, costs = (
            np.array(np.broadcast_arrays(*task.plant.skeleton(states, np)[-1], states[0])[:2]),
            task.cost(states),
        )
    except Exception as error:  # a user's plant can fail in any way
        raise InputError(f"plant: its `skeleton` or the task's `cost` raises {error!r}") from None
    links = np.cumsum(states[channels.angles], axis=0)
    sliders = np.delete(states[: len(channels.joints)], channels.angles, axis=0)
    terms, offsets = np.vstack([sliders, np.sin(links), np.cos(links), np.ones(_PROBES)]), tips - tips[:, :1]
    matrix = offsets @ np.linalg.pinv(terms)
    if not np.allclose(matrix @ terms, offsets, rtol=0, atol=1e-8):
        raise _refusal("a plant whose tip is linear in its sliders and in the sines and cosines of its links' angles")
    width = getattr(task.settings, "cost_width", None)
    if not width or not np.allclose(costs, -np.expm1(-np.square(offsets / width).sum(axis=0) / 2), rtol=0, atol=1e-8):
        raise _refusal("a task whose cost is 1 - exp(-d^2 / 2 cost_width^2), for the tip's distance d from its target")
    return np.asarray(matrix / width)


def _refusal(need: str) -> InputError:
    return InputError(f"learner.propagation: moments needs {need}; particles has no such limit")
