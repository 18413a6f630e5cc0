"""Tasks in the air: hovering, waypoints and a figure of eight. A live setpoint overrides any of them."""

import math
from itertools import pairwise
from typing import Any

import numpy as np
from pydantic import field_validator

from rl_control.core.arrays import Array
from rl_control.core.errors import InputError
from rl_control.core.settings import setting
from rl_control.plants.aerial import POSITION, AerialPlant
from rl_control.tasks.mission import MissionSettings, MissionTask

_EASING = 0.3  # s; the reference slows down to arrive, with this time constant


class HoverSettings(MissionSettings):
    position: tuple[float, float, float] = setting(
        (0.0, 0.0, 5.0), "Where to fly first, or start a simulation", unit="m"
    )
    heading: float = setting(0.0, "The direction to face", unit="rad", ge=-math.tau, le=math.tau)
    speed: float = setting(1.0, "Speed towards a waypoint or a setpoint", unit="m/s", gt=0, le=30, live=True)
    acceleration: float = setting(3.0, "Largest acceleration on the way", unit="m/s^2", gt=0, le=20, live=True)
    leash: float = setting(0.2, "How far the reference may lead the vehicle", unit="m", ge=0.01, le=100)


class Hover(MissionTask):
    """The reference stays near the vehicle and moves gently, so neither a distant goal nor an upset asks for a leap."""

    settings_type, plant_type = HoverSettings, AerialPlant
    settings: HoverSettings
    plant: AerialPlant

    def __init__(self, settings: HoverSettings, plant: AerialPlant) -> None:
        super().__init__(settings, plant)
        self._goals, self._heading = self._above_ground("task.position", settings.position), settings.heading
        self._point: Array | None = None
        self._velocity = np.zeros(3)

    def start(self) -> Array:
        return self.plant.level(np.array(self.settings.position), np.zeros(3), self.settings.heading)

    def go_to(self, position: Array, heading: float | None) -> None:
        """Drop the rest of the task, and hover there."""
        self._goals = self._above_ground("its position", position)
        self._heading = self._heading if heading is None else heading

    def _above_ground(self, what: str, values: Any) -> list[Array]:
        points = np.reshape(values, (-1, 3))
        if (lowest := points[:, 2].min()) < self.plant.ground:
            raise InputError(f"{what}: a height of {lowest:g} is below plant.ground; z points up")
        return list(points)

    def interrupt(self) -> None:
        self._point = None

    def reference(self, elapsed: float, state: Array, times: Array) -> Array:
        position = state[POSITION]
        if self._point is None:
            self._point, self._velocity = position.copy(), np.zeros(3)
        if len(self._goals) > 1 and math.dist(position, self._goals[0]) <= self.settings.tolerance:
            del self._goals[0]
        if (lead := math.dist(position, self._point)) > self.settings.leash:
            self._point = position + (self._point - position) * (self.settings.leash / lead)
        path = self._approach(self._point, [-elapsed, 0.0, *times.tolist()])
        self._point, self._velocity = path[0, :3], path[0, 3:]
        return self.plant.level(path[1:, :3], path[1:, 3:], self._heading)

    def _approach(self, start: Array, times: list[float]) -> Array:
        """The position and velocity, at each time after the first, of a point that makes for the next goal."""
        (x, y, z), (u, v, w), goal = start.tolist(), self._velocity.tolist(), self._goals[0].tolist()
        top, most, path = self.settings.speed, self.settings.acceleration, []
        for before, after in pairwise(times):
            span, left = after - before, math.dist(goal, (x, y, z)) + 1e-12
            rate = min(top, math.sqrt(most * left), left / max(_EASING, 2 * span)) / left
            du, dv, dw = rate * (goal[0] - x) - u, rate * (goal[1] - y) - v, rate * (goal[2] - z) - w
            share = min(1.0, most * span / (math.hypot(du, dv, dw) + 1e-12))
            u, v, w = u + share * du, v + share * dv, w + share * dw
            x, y, z = x + span * u, y + span * v, z + span * w
            path.append((x, y, z, u, v, w))
        return np.array(path)

    def distance(self, state: Array) -> float:
        return math.dist(state[POSITION], self._goals[0])

    @property
    def arrived(self) -> bool:
        return len(self._goals) == 1


class WaypointSettings(HoverSettings):
    waypoints: tuple[float, ...] = setting(
        (2.0, 0.0, 5.0, 2.0, 2.0, 6.0, 0.0, 0.0, 5.0), "x, y and z of each point to visit after task.position", unit="m"
    )

    @field_validator("waypoints")
    @classmethod
    def _in_threes(cls, values: tuple[float, ...]) -> tuple[float, ...]:
        if not values or len(values) % 3:
            raise ValueError("needs x, y and z for each waypoint, in one flat list")
        return values


class Waypoints(Hover):
    """Each is left once the vehicle is within the tolerance of it. The last is held."""

    settings_type = WaypointSettings

    def __init__(self, settings: WaypointSettings, plant: AerialPlant) -> None:
        super().__init__(settings, plant)
        self._goals += self._above_ground("task.waypoints", settings.waypoints)


class FigureEightSettings(HoverSettings):
    size: float = setting(1.5, "Distance from the centre, task.position, to each end", unit="m", gt=0, le=1000)
    period: float = setting(6.0, "Time for one lap", unit="s", ge=1, le=3600)


class FigureEight(Hover):
    """Level laps, which gather speed from when the vehicle is at their centre."""

    settings_type = FigureEightSettings
    settings: FigureEightSettings
    _clock: float | None = None
    _cancelled = False

    def go_to(self, position: Array, heading: float | None) -> None:
        super().go_to(position, heading)
        self._clock, self._cancelled = None, True

    def interrupt(self) -> None:
        super().interrupt()
        self._clock = None

    def reference(self, elapsed: float, state: Array, times: Array) -> Array:
        if self._clock is not None and self.distance(state) > self.settings.tolerance + self.settings.leash:
            self._clock = None  # it has been thrown off, so it goes back to the centre and begins again
        if self._clock is None:
            if self._cancelled or self.distance(state) > self.settings.tolerance:
                return super().reference(elapsed, state, times)
            self._clock = -elapsed
        self._clock += elapsed
        clock, rate, size = self._clock + np.append(0.0, times), math.tau / self.settings.period, self.settings.size
        pace = -np.expm1(-clock * rate)
        phase, flat = rate * clock - pace, 0 * clock
        positions = self._goals[0] + size * np.column_stack([np.sin(phase), np.sin(2 * phase) / 2, flat])
        velocities = size * rate * pace[:, None] * np.column_stack([np.cos(phase), np.cos(2 * phase), flat])
        self._point, self._velocity = positions[0], velocities[0]
        return self.plant.level(positions[1:], velocities[1:], self._heading)

    def distance(self, state: Array) -> float:
        lapping = self._clock is not None and self._point is not None
        return math.dist(state[POSITION], self._point) if lapping else super().distance(state)  # type: ignore[arg-type]
