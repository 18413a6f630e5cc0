"""What braking, homing and the wiring check need to know of each motor: a few numbers about the plant at rest."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from types import ModuleType
from typing import Any, NamedTuple

import numpy as np

from rl_control.core.arrays import Array
from rl_control.core.channels import Channels

NUDGE = 1e-5  # m or rad, for central differences
UNHURRIED = 3.0  # rad/s; the rate of a drive from which nothing swings


class Coaster(NamedTuple):
    """A point that moves as `mass` under one input, and that a limited joint never leads by more than `reach`."""

    joint: int
    input: int
    position: Any
    velocity: Any
    mass: float
    reach: float


@dataclass(frozen=True)
class Drive:
    """One input, and the joint that it pushes.

    response: each joint's acceleration for one unit of the input.
    inertia: of the joint, with the others locked.
    rate: of the slowest small swing, in rad/s.
    links: the joints that swing from this one, if it is a slider or a turntable.
    moments: for each link, the joint's momentum when that link alone turns at 1 rad/s.
    span: the travel of the joint that moves the tip by the length of the links.
    """

    input: int
    joint: int
    response: tuple[float, ...]
    inertia: float
    rate: float = UNHURRIED
    links: tuple[int, ...] = ()
    moments: tuple[float, ...] = ()
    span: float = 0.0

    def _swing(self, state: Any, xp: ModuleType) -> tuple[Any, Any]:
        """The links' moment ahead of the joint, and how fast that changes."""
        angle = spin = ahead = change = 0.0
        for link, moment in zip(self.links, self.moments, strict=True):
            angle, spin = angle + state[link], spin + state[len(self.response) + link]
            ahead, change = ahead + moment * xp.sin(angle), change + moment * xp.cos(angle) * spin
        return ahead, change

    def coasters(self, state: Any, xp: ModuleType) -> Sequence[Coaster]:
        """A whirling load can pull harder than the motor, but the centre of mass answers to the motor alone.

        The joint itself is the centre of mass for a weightless load, so the two cover any lighter load too.
        """
        place, speed, mass = state[self.joint], state[len(self.response) + self.joint], self.inertia
        itself = Coaster(self.joint, self.input, place, speed, mass, 0.0)
        if not self.links:
            return (itself,)
        (ahead, change), reach = self._swing(state, xp), sum(map(abs, self.moments)) / mass
        return itself, Coaster(self.joint, self.input, place + ahead / mass, speed + change / mass, mass, reach)

    def homing_input(self, state: Array, channels: Channels) -> float:
        """A link is damped. A slider or a turntable does as a crane does: it follows the swing, which drains its
        energy, and drifts to the centre.

        It tracks a velocity, because a force in step with the load would damp nothing against dry friction.
        """
        joint, speed = channels.joints[self.joint], state[len(self.response) + self.joint]
        if joint.swings:
            return float(-2 * self.rate * speed / self.response[self.joint])
        place = math.remainder(state[self.joint], math.tau) if joint.angular else state[self.joint]
        ahead, change = self._swing(state, math)
        follow = self.rate * min(0.3 * self.span, 0.24 * joint.limit) / (sum(map(abs, self.moments)) or 1)
        wanted = follow * ahead - 0.25 * self.rate * place
        return float((follow * change + 1.5 * self.rate * (wanted - speed)) / self.response[self.joint])


def linearised(channels: Channels, field: Callable[[Array, Array], Array], tip: Array) -> tuple[Drive, ...]:
    """The drives of a plant with that vector field, whose `tip` moves so fast for a unit speed of each joint.

    About rest, q'' = K q + b u. The row m of the mass matrix for a driven slider has m . b = 1, and m . K = 0 for
    each link, since gravity puts no force on the slider.
    """
    count, limits = len(channels.joints), channels.input_limits
    rest, idle = np.zeros(channels.size), np.zeros(len(limits))
    nudges = NUDGE * np.eye(count, channels.size)
    stiffness = np.array([field(nudge, idle) - field(-nudge, idle) for nudge in nudges]).T[count:] / (2 * NUDGE)
    drives = []
    for number, (joint, push) in enumerate(zip(channels.driven, np.diag(limits / 2), strict=True)):
        response = (field(rest, push) - field(rest, -push))[count:] / limits[number]
        facts, least = (number, joint, tuple(response.tolist())), float(1 / response[joint])
        links = channels.links[channels.links >= joint].tolist()
        if not links or joint in links or not tip[joint]:
            drives.append(Drive(*facts, least, _slowest(stiffness[np.ix_(links, links)])))
            continue
        locked = stiffness - np.outer(response, stiffness[joint]) * least
        balances = np.vstack([response, stiffness[:, links].T])[:, [joint, *links]]
        inertia, *couplings = np.linalg.lstsq(balances, np.eye(len(balances))[0], rcond=None)[0].tolist()
        moments, span = tuple((-np.diff(couplings, append=0)).tolist()), float(tip[links[0]] / tip[joint])
        rate = _slowest(locked[np.ix_(links, links)])
        drives.append(Drive(*facts, max(inertia, least), rate, tuple(links), moments, span))
    return tuple(drives)


def _slowest(stiffness: Array) -> float:
    squares = -np.linalg.eigvals(stiffness).real
    return math.sqrt(min(squares[squares > 1e-6], default=UNHURRIED**2))
