"""The guard of a plant under interval MPC. In the air, its safe action is to descend."""

import math

import numpy as np

from rl_control.control.cascade import Cascade
from rl_control.control.interlock import Interlock
from rl_control.core.arrays import Array
from rl_control.core.settings import Settings, setting
from rl_control.plants.aerial import VELOCITY, AerialPlant
from rl_control.plants.affine import AffinePlant

_GAIN = 2.0  # 1/s, on the velocity's error and on its integral
_LATE = 3.5  # control periods by which a command may trail the state; after that the guard keeps a vehicle level
_STILL = 0.2  # m/s
_LANDED = 0.7  # of gravity; a vehicle that does not sink when asked to accelerate downwards this hard is standing
_BLIND = 0.1  # of gravity, the downward acceleration when there is no state
_BLIND_SPEED, _BLIND_MARGIN = 0.5, 3.0  # m/s, s; how long that lasts, for the height last known
_UNKNOWN_HEIGHT = 30.0  # m


class MissionGuardSettings(Settings):
    timeout: float = setting(20.0, "Age at which state or commands are stale", unit="control periods", ge=1.5, le=1000)
    descent_speed: float = setting(1.0, "How fast a disarmed guard brings a vehicle down", unit="m/s", ge=0.3, le=5)


class MissionGuard(Interlock):
    """`terms` are the controller's latest estimates, by which a damaged vehicle can still be landed."""

    def __init__(
        self, plant: AffinePlant, settings: MissionGuardSettings, terms: dict[str, float], dt: float, timeout: float
    ) -> None:
        super().__init__(len(plant.states), *plant.input_range, plant.rest_input(), timeout)
        self._safe, self._speed, self.terms = plant.safe_input(), settings.descent_speed, terms
        self._cascade = Cascade(plant) if isinstance(plant, AerialPlant) and self._safe is not None else None
        self._urge, self._time, self._lost, self._late = 0.0, 0.0, "", _LATE * dt
        self._answered: tuple[Array, Array] | None = None  # a state, and the guard's own command for it

    def believe(self, values: list[float]) -> None:
        if len(values) == len(self.terms) and all(map(math.isfinite, values)):
            self.terms = dict(zip(self.terms, values, strict=True))

    def lose(self, sensor: str, now: float) -> None:
        """Take note of a sensor that is silent; or, with no name, that none is."""
        self._lost = sensor and f"{sensor} is silent"
        if sensor:
            self.disarm(now, self._lost)

    def bring_to_rest(self, now: float) -> None:
        self.descending, self._urge, self._time = self._cascade is not None, 0.0, now
        self._answered = None

    def must_halt(self, now: float) -> bool:
        return self.descending

    def command(self, now: float, halting: bool = False) -> Array | None:
        state = self._check_ages(now)
        if self.armed and (self._cascade is None or self._state_time - self._request_time < self._late):
            return self._request
        if not (self.armed or self.descending):
            return self._safe
        if state is None:
            return self._descend_blind(now)
        if self._answered is None or self._answered[0] is not state:
            assert self._cascade
            own = self._cascade.command(state, np.zeros(3), self.terms) if self.armed else self._descend(state, now)
            self._answered = state, own
        return self._answered[1]

    def _descend_blind(self, now: float) -> Array | None:
        """A guard that has only just taken over leaves the last command standing, until a state could have come."""
        assert self._cascade
        plant, since = self._cascade.plant, now - max(self._time, self._state_time)
        if self._state is None and since < self._timeout:
            return None
        height = _UNKNOWN_HEIGHT if self._state is None else abs(self._state[2] - plant.ground)
        self.descending = since < height / _BLIND_SPEED + _BLIND_MARGIN
        level = plant.level(np.zeros(3), np.zeros(3), 0.0)
        return self._cascade.command(level, np.array([0, 0, -_BLIND * plant.gravity]), self.terms)

    def _descend(self, state: Array, now: float) -> Array:
        assert self._cascade and self._safe is not None
        plant, elapsed, self._time = self._cascade.plant, min(now - self._time, 0.1), now
        error = np.array([0, 0, -self._speed]) - state[VELOCITY]
        self._urge = min(max(self._urge + _GAIN * error[2] * elapsed, -plant.gravity), plant.gravity / 2)
        acceleration = _GAIN * error + (0, 0, self._urge)
        if abs(state[VELOCITY][2]) < _STILL and (plant.grounded(state) or acceleration[2] < -_LANDED * plant.gravity):
            self.descending = False
            return self._safe
        return self._cascade.command(state, acceleration, self.terms)

    def _problem(self, state: Array) -> str:
        return self._lost or super()._problem(state)
