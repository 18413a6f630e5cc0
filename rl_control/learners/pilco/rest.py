"""Where, by the model, the plant can rest near the target, and how it moves about there."""

from typing import NamedTuple

import numpy as np

from rl_control.control import ilqr
from rl_control.core.arrays import Array
from rl_control.learners.pilco.imagination import Imagination

_DRAWS = 32
_LEEWAY = 0.05  # of an angle in a trim, against 1 for a command
_SURE = 3.0  # posterior standard deviations, beyond which a trim is believed


class Rest(NamedTuple):
    """`jacobian` is by the state and the command, (1, state, state + command, 1)."""

    state: Array
    command: Array
    jacobian: Array


def rest(world: Imagination, rng: np.random.Generator) -> Rest:
    """It is the target under no input, unless the model is sure of a drift there, as from a sensor's zero being off.

    The Jacobian is a mean over points nearby: at the very point, a trace of dry friction would pass for strong damping.
    """
    model, width = world.model, len(world.model.channels.inputs)
    spread = world.caution.wander * world.scales[:, None] * rng.standard_normal((model.size, _DRAWS))
    points = world.target[:, None] + np.hstack([spread, -spread])
    jacobian = ilqr.follow(model, points[None], np.zeros((1, width, 2 * _DRAWS))).jacobians.mean(axis=3, keepdims=True)

    drive = np.tile(np.pad(world.target, (0, width))[:, None], _DRAWS).astype(np.float32)
    model.dynamics(1, _DRAWS, rng).step(0, drive, following := np.empty((model.size, _DRAWS), np.float32))
    # The least change that cancels each draw's drift. Inputs give way before angles do, and sliders stay.
    leeway = np.concatenate([np.zeros(model.channels.size), world.scales[model.channels.size :], np.ones(width)])
    leeway[model.channels.angles] = _LEEWAY
    restoring = (np.eye(model.size, len(leeway)) - jacobian[0, ..., 0]) * leeway / world.scales[:, None]
    drifts = (following - drive[: model.size]) / world.scales[:, None]
    trims = leeway[:, None] * np.linalg.lstsq(restoring, drifts, rcond=1e-3)[0]
    trim = trims.mean(axis=1)
    trim *= (np.abs(trim) > _SURE * trims.std(axis=1) + 1e-4).any()
    return Rest(world.target + trim[: model.size], trim[model.size :], jacobian)
