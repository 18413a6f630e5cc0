"""Whether a plant's equations obey the laws of a mechanism, and agree with its other methods.

Derivatives are central differences, at random states. With M the mass matrix, the forces M q'' split into parts: the
one at no speed is gravity's, the one that is even in the speeds is -C(q, q'), and the one that is odd is friction.
"""

import math
from collections.abc import Callable, Iterator

import numpy as np

from rl_control.core.arrays import Array
from rl_control.core.errors import nearest
from rl_control.plants.base import Plant
from rl_control.plants.contract import blamed
from rl_control.plants.drives import NUDGE

_PROBES = 6


def mistakes(plant: Plant) -> Iterator[str]:
    """Later ones may follow from the first."""
    channels, rng = plant.channels, np.random.default_rng(0)
    joints = len(channels.joints)
    positions, velocities = rng.uniform(-2, 2, (2, _PROBES, joints))
    yield from _in_conventions(plant, positions[0], velocities[0])
    for name in plant.uncertain():
        if name not in (fields := type(plant).model_fields):
            yield f"`uncertain` names {name!r}, which is no setting; did you mean {nearest(name, fields)!r}?"
    with blamed("plant: `mass_matrix`"):
        known = plant.mass_matrix(positions[0].tolist(), math) is not None
    for position, velocity in zip(positions, velocities, strict=True) if known else ():
        yield from _in_forces(plant, position, velocity)


def _acceleration(plant: Plant, position: Array, velocity: Array | float = 0.0, effort: Array | float = 0.0) -> Array:
    state = np.concatenate([position, velocity + 0 * position])
    return plant.vector_field(state, plant.safe_input() + effort)[len(position) :]


def _slopes(function: Callable[[Array], Array], position: Array) -> Array:
    """By each position, along the first axis."""
    nudges = NUDGE * np.eye(len(position))
    return np.array([function(position + nudge) - function(position - nudge) for nudge in nudges]) / (2 * NUDGE)


def _differ(one: Array, other: Array, floor: float = 0.0) -> Array:
    return np.asarray(np.abs(one - other) > 1e-4 * max(np.abs(one).max(), np.abs(other).max()) + floor)


def _in_conventions(plant: Plant, position: Array, velocity: Array) -> Iterator[str]:
    channels, zero = plant.channels, 0 * position
    names, links = channels.joint_names, channels.links.tolist()
    drift, stiffness = _acceleration(plant, zero), _slopes(lambda q: _acceleration(plant, q), zero)
    if np.abs(drift).max() > 1e-6:
        name = names[np.abs(drift).argmax()]
        yield f"at 0 and at rest, {name} accelerates: every joint must rest at 0, with each link hanging"
    for link in links:
        if stiffness[link, link] > 1e-6:
            yield f"{names[link]} falls away from 0: an angle must be 0 when hanging; check the sign of gravity"
        elif stiffness[link, link] > -1e-6:
            yield f"nothing swings {names[link]} back to 0: if it turns about the vertical, give its Joint hangs=False"
    for angle in channels.angles:
        turned = position + math.tau * np.eye(len(position))[angle]
        if _differ(_acceleration(plant, position, velocity), _acceleration(plant, turned, velocity)).any():
            yield f"`acceleration` changes with a whole turn of {names[angle]}: use its sine and cosine only"
        if _differ(plant.points(position), plant.points(turned)).any():
            yield f"`skeleton` changes with a whole turn of {names[angle]}: use its sine and cosine only"
    for link in links:
        if plant.points(0.1 * np.eye(len(zero))[link])[-1, 1] <= plant.points(zero)[-1, 1]:
            yield f"by `skeleton`, the tip does not rise as {names[link]} leaves 0: a point is (forward, up)"
    tips = _slopes(lambda q: plant.points(q)[-1], zero)
    for drive in plant.drives:
        if drive.links and drive.response[link := drive.links[0]] * (tips[drive.joint] @ tips[link]) > 0:
            yield (
                f"a push on {names[drive.joint]} must leave {names[link]} behind, but by `acceleration` and `skeleton` "
                "it swings ahead: they disagree on the sign of an angle"
            )


def _in_forces(plant: Plant, position: Array, velocity: Array) -> Iterator[str]:
    def mass(q: Array) -> Array:
        return np.array(plant.mass_matrix(q.tolist(), math), float)

    channels, names, size = plant.channels, plant.channels.joint_names, len(position)
    with blamed("plant: `mass_matrix`", f"it must give {size} rows of {size} values"):
        inertia = mass(position).reshape(size, size)
    with blamed("plant: `friction`", f"it must give {size} values"):
        declared = np.array(plant.friction(velocity.tolist(), math), float).reshape(size)
    if _differ(inertia, inertia.T).any() or np.linalg.eigvalsh(inertia)[0] <= 0:
        yield "`mass_matrix` must be symmetric and positive definite at every position"
    still, ahead, back = (inertia @ _acceleration(plant, position, side * velocity) for side in (0, 1, -1))
    rounding = 1e-7 * np.abs([still, ahead, back]).max()
    for joint, push in zip(channels.driven, np.diag(channels.input_limits), strict=True):
        felt = inertia @ _acceleration(plant, position, 0.0, push) - still
        if _differ(felt, felt * np.eye(size)[joint]).any():
            yield f"`acceleration` and `mass_matrix` disagree: the input on {names[joint]} would push other joints too"

    by_position = _slopes(mass, position)
    whirl = np.einsum("kij,k,j", by_position, velocity, velocity) - by_position @ velocity @ velocity / 2
    for joint in np.flatnonzero(_differ((ahead + back) / 2 - still, -whirl, rounding)).tolist():
        yield (
            f"the centrifugal and Coriolis terms of {names[joint]} do not follow from `mass_matrix`: at the state "
            f"{np.concatenate([position, velocity]).round(2).tolist()} they add {-whirl[joint]:.4g} to its effort, "
            f"and not {((ahead + back) / 2 - still)[joint]:.4g}"
        )
    curl = _slopes(lambda q: mass(q) @ _acceleration(plant, q), position)
    if _differ(curl, curl.T, 100 * rounding).any():
        yield "the forces at rest come from no potential energy, so the plant would gain energy: check gravity's terms"
    losses = (back - ahead) / 2
    if velocity @ losses < -rounding:
        yield "friction adds energy in `acceleration`: check its sign"
    if declared.any() and _differ(losses, declared, rounding).any():
        yield "`friction` is not what `acceleration` takes off each joint's effort"
