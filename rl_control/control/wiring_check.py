"""A low-force check that a rig's signs, zeros and mass are as its scenario says."""

import math

import numpy as np

from rl_control.control.exploration import InputSequence
from rl_control.core.arrays import Array, wrap
from rl_control.core.channels import Channels
from rl_control.core.episode import Episode
from rl_control.plants.base import Plant

STRENGTHS = 0.15, 0.3, 0.45  # of each input limit; the next is tried only if friction held the rig still
_WATCH, _PULSE = 2.0, 0.1  # s
_ZERO_TOLERANCE, _SMALL_SWING = 0.1, 0.3  # rad


def shaking(plant: Plant, dt: float, strength: float) -> InputSequence:
    """Watch the rig at rest; then rock each input by a few centimetres, in a pattern that ends where it began."""
    channels = plant.channels
    pattern = np.repeat(np.tile([1, -1, -1, 1, -1, 1, 1, -1], 2), max(1, round(_PULSE / dt)))
    rocking = np.kron(np.diag(strength * channels.input_limits), pattern[:, None])
    still = np.zeros((math.ceil(_WATCH / dt), len(channels.inputs)))
    return InputSequence(channels, dt, {"inputs": np.vstack([still, rocking])})


def verdict(plant: Plant, dt: float, braking: float, episode: Episode) -> tuple[bool, str]:
    """Whether the check could tell, and what is wrong, if anything is."""
    channels = plant.channels
    watched = episode.states[: math.ceil(_WATCH / dt)]
    for index in channels.links:
        middle = float(wrap((watched[:, index].min() + watched[:, index].max()) / 2))
        if abs(middle) > _ZERO_TOLERANCE:
            name = channels.joints[index].name
            return True, (
                f"{name} should hang at 0, but reads {middle:.3f} rad: if it hangs freely, correct its robot.offsets"
            )

    response, clear = _response(episode, dt, channels)
    for number, effort in enumerate(channels.inputs):
        believed = plant.drives[number].response
        coupled = np.flatnonzero(believed)
        if silent := [channels.joint_names[index] for index in coupled if not clear[number, index]]:
            return False, f"{' and '.join(silent)} did not respond to a push on {effort.joint}: is the drive enabled?"
        if wrong := [channels.joint_names[index] for index in coupled if response[number, index] * believed[index] < 0]:
            return True, (
                f"a push on {effort.joint} moved {' and '.join(wrong)} the wrong way: "
                "change the sign of each in robot.signs"
            )
    for coaster in plant.coasters(np.zeros(channels.size), math):
        joint, mass = channels.joints[coaster.joint], 1 / response[coaster.input, coaster.joint]
        if math.isfinite(joint.limit) and mass > coaster.mass / braking:
            unit = "kg m^2" if joint.angular else "kg"
            return True, (
                f"{joint.name} responds like {mass:.3g} {unit}, but the settings under plant give {coaster.mass:.3g} "
                f"{unit}, so the guard would brake too late: correct them, or robot.effort_scales"
            )
    return True, ""


def _response(episode: Episode, dt: float, channels: Channels) -> tuple[Array, Array]:
    """Acceleration per unit of input, (input, joint), and whether each stands clear of the noise.

    The previous input is a regressor too, so that delay does not hide part of the response. Small swings count
    most, since only they are linear.
    """
    inputs, states, joints = episode.inputs, episode.states[1:-1], len(channels.joints)
    swings = np.abs(wrap(episode.states[:, channels.links])).max(axis=1, initial=0)
    weights = 1 / (1 + (np.maximum(swings[1:-1], swings[2:])[:, None] / _SMALL_SWING) ** 3)
    level, change = inputs[1:], inputs[1:] - inputs[:-1]
    others = [
        states[:, :joints] + dt / 2 * states[:, joints:],
        np.tanh(states[:, joints:] / 0.05),
        np.ones((len(states), 1)),
    ]
    design = weights * np.hstack([level, change, *others])
    accelerations = weights * np.diff(episode.states[1:, joints:], axis=0) / dt
    inverse = np.linalg.pinv(design)
    fit = inverse @ accelerations
    errors = np.linalg.norm(inverse, axis=1)[:, None] * (accelerations - design @ fit).std(axis=0)
    width = inputs.shape[1]
    moved = np.ptp(episode.states[:, :joints], axis=0) > 0.002
    return fit[:width], (np.abs(fit) > 5 * errors)[:width] & moved
