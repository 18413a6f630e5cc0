"""What the rest of the package takes for granted of a plant. Each function names the first mistake."""

import math
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from rl_control.core.channels import Channels, Input, Joint
from rl_control.core.errors import InputError
from rl_control.plants.base import Plant

_PROBES = 16
_THROUGH_XP = "call functions through `xp`, and use no `if` on a state"


@contextmanager
def blamed(what: str, advice: str = _THROUGH_XP) -> Iterator[None]:
    """A user's code can fail in any way. This says how, and at which of the user's lines."""
    try:
        yield
    except InputError:
        raise
    except Exception as error:
        ours = Path(__file__).parents[1]
        theirs = [one for one in traceback.extract_tb(error.__traceback__) if ours not in Path(one.filename).parents]
        lines = [one.lineno for one in theirs if one.filename == theirs[0].filename]  # later files are libraries'
        where = f" at {Path(theirs[0].filename).name}:{lines[-1]}" if theirs else ""
        hint = f"; {advice}" if isinstance(error, TypeError | ValueError | RuntimeError) else ""
        raise InputError(f"{what} raises {error!r:.200}{where}{hint}") from None


def check_channels(plant: Plant) -> None:
    shape = "it is a property that gives Channels((Joint(...), ...), (Input(...), ...))"
    with blamed("plant: `channels`", shape):
        channels = plant.channels
    if not isinstance(channels, Channels) or not all(
        isinstance(parts, tuple) and parts and all(isinstance(part, kind) for part in parts)
        for parts, kind in ((channels.joints, Joint), (channels.inputs, Input))
    ):
        raise InputError(f"plant: `channels` needs a joint and an input: {shape}; a tuple of one needs its comma")
    names, driven = channels.joint_names, [effort.joint for effort in channels.inputs]
    if twice := [name for group in (names, driven) for name in group if group.count(name) > 1]:
        raise InputError(f"plant: `channels` has two joints, or two inputs, named {twice[0]!r}")
    if strays := [name for name in driven if name not in names]:
        raise InputError(f"plant: an input drives {strays[0]!r}, which is not among the joints {names}")
    if not all(0 < effort.limit < math.inf for effort in channels.inputs):
        raise InputError("plant: each input needs a finite limit above 0")
    if not all(joint.limit > 0 for joint in channels.joints):
        raise InputError("plant: a joint's limit is its travel on each side of 0, so it must be above 0")


def check_functions(plant: Plant) -> None:
    """Call them as the simulator, the learner and the guard will."""
    channels, rng = plant.channels, np.random.default_rng(0)
    joints, states = len(channels.joints), rng.standard_normal((channels.size, _PROBES))
    with blamed("plant: `skeleton`"):
        sizes = {len(point) for point in plant.skeleton(states, np)}
    if sizes not in ({2}, {3}):
        raise InputError("plant: `skeleton` must give points that are all (forward, up), or all (forward, up, left)")
    with blamed("plant: `skeleton`"):
        if not np.isfinite([plant.points(states)[..., 0], plant.points(states[:, 0])]).all():
            raise InputError("plant: `skeleton` must give finite points")
    if plant.has_equations:
        efforts = channels.input_limits[:, None] * rng.uniform(-1, 1, (len(channels.inputs), _PROBES))
        with blamed("plant: `acceleration`"):
            batch = np.array(np.broadcast_arrays(*plant.acceleration(states[:joints], states[joints:], efforts, np)))
            if batch.shape != (joints, _PROBES) or not np.isfinite(batch).all():
                raise InputError(f"plant: `acceleration` must give {joints} finite values, one for each joint")
            singly = [plant.vector_field(*pair)[joints:] for pair in zip(states.T, efforts.T, strict=True)]
        if not np.allclose(batch.T, singly):
            raise InputError("plant: `acceleration` gives other values for a batch than for one state at a time")
        rest = np.zeros(channels.size)
        with blamed("plant: `acceleration`, at rest,"):
            for joint, push in zip(channels.driven, np.diag(channels.input_limits / 2), strict=True):
                if not (plant.vector_field(rest, push) - plant.vector_field(rest, -push))[joints + joint] > 0:
                    raise InputError(
                        f"plant: at rest, a positive input must speed {channels.joint_names[joint]} up in its "
                        "positive direction, or the guard's brake would drive it: check its sign in `acceleration`"
                    )
