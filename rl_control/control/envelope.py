"""The states from which every limited joint can still be stopped in time."""

import math
from collections.abc import Iterator
from types import ModuleType
from typing import Any

from rl_control.core.arrays import Array
from rl_control.plants.base import Plant
from rl_control.plants.drives import Coaster

_COAST = 1.5  # s that a coaster is taken to go on for, before friction stops it
_MOMENTUM_TAKEN = 0.75


class Envelope:
    """Plans on `braking` times each input limit, `reaction` seconds late, and keeps `margin` of each travel free."""

    def __init__(self, plant: Plant, braking: float, reaction: float, margin: float) -> None:
        self._plant, self._braking, self._reaction = plant, braking, reaction
        channels = plant.channels
        self._walls = [(1 - margin) * joint.limit for joint in channels.joints]
        self._forces = channels.input_limits.tolist()
        self.limited = any(map(math.isfinite, self._walls))

    def _coasters(self, state: Any, xp: ModuleType) -> Iterator[tuple[Coaster, float, float]]:
        """Each coaster that has a wall, with that wall's distance from the centre and the deceleration to count on."""
        for coaster in self._plant.coasters(state, xp) if self.limited else ():
            wall = self._walls[coaster.joint]
            if math.isfinite(wall):
                deceleration = self._braking * self._forces[coaster.input] / coaster.mass
                yield coaster, max(wall - coaster.reach, 0.1 * wall), deceleration

    def usage(self, states: Any, efforts: Any, xp: ModuleType) -> Iterator[Any]:
        """For each coaster, how far out it would come to rest after `efforts` had held for the reaction time, as a
        share of the way to its wall. Beyond 1, `confine` changes the input."""
        for coaster, wall, deceleration in self._coasters(states, xp):
            later = coaster.velocity + efforts[coaster.input] * (self._reaction / coaster.mass)
            travel = (coaster.velocity + later) * (self._reaction / 2) + later * abs(later) / (2 * deceleration)
            yield abs(coaster.position + travel) / wall

    def confine(self, effort: Array, state: Array, retreat: float = 0.1) -> Array:
        """The input nearest to `effort` after which, one reaction time later, every coaster can still stop.

        Towards a wall, with reaction time t and deceleration b, a coaster at c with velocity v may reach the
        velocity w for which c + (v + w) t / 2 + w^2 / 2b is the wall. Past the wall it is made to back away,
        at up to `retreat`; with 0, it is only ever slowed.
        """
        effort, t = effort.copy(), self._reaction
        for coaster, wall, b in self._coasters(state.tolist(), math):
            bounds = []
            for side in (-1, 1):
                velocity = side * coaster.velocity
                room = wall - side * coaster.position - velocity * t / 2
                allowed = math.sqrt((b * t / 2) ** 2 + 2 * b * room) - b * t / 2 if room > 0 else 2 * room / t
                bounds.append(side * coaster.mass * (max(allowed, -retreat) - velocity) / t)
            low, high = bounds
            if low > high:  # the wall ahead matters more than the one behind
                low = high = high if coaster.velocity > 0 else low
            force = self._forces[coaster.input]
            effort[coaster.input] = min(max(min(max(effort[coaster.input], low), high), -force), force)
        return effort

    def halt(self, state: Array) -> Array:
        """The input that slows each limited joint to a stop."""
        effort = self._plant.safe_input()
        for coaster, _, _ in self._coasters(state.tolist(), math):
            force = self._forces[coaster.input]
            effort[coaster.input] = min(max(-coaster.mass * coaster.velocity / (2 * self._reaction), -force), force)
        return effort

    def blind_brake(self, state: Array, impulse: Array, age: float) -> tuple[Array, float]:
        """An input, and how long to hold it, for a plant last seen `age` ago and given `impulse` since.

        It is the safe input, unless coasting would soon reach a wall. Then it undoes the impulse and most of the
        momentum seen: not all, since masses are rounded up, and too long a brake would drive the other way.
        """
        effort, duration = self._plant.safe_input(), 0.0
        for coaster, wall, _ in {row[0].joint: row for row in self._coasters(state.tolist(), math)}.values():
            velocity, force = coaster.velocity + impulse[coaster.input] / coaster.mass, self._forces[coaster.input]
            if abs(coaster.position + (coaster.velocity + velocity) * age / 2 + velocity * _COAST) > wall:
                momentum = _MOMENTUM_TAKEN * coaster.mass * coaster.velocity + impulse[coaster.input]
                effort[coaster.input] = -math.copysign(force, momentum)
                duration = max(duration, abs(momentum) / force)
        return effort, duration
