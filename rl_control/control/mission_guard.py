"""The guard of a plant under interval MPC. In the air, its safe action is to descend."""

import math

import numpy as np

from rl_control.control.cascade import Cascade
from rl_control.control.interlock import Interlock
from rl_control.core import rotations
from rl_control.core.arrays import Array
from rl_control.core.settings import Settings, setting
from rl_control.plants.aerial import ATTITUDE, RATES, VELOCITY, AerialPlant
from rl_control.plants.affine import AffinePlant

_GAIN = 2.0  # 1/s, on the velocity's error and on its integral
_LATE = 3.5  # control periods by which a command may trail the state; after that the guard keeps a vehicle level
_STILL = 0.2  # m/s
_LANDED = 1.0  # s; a vehicle that does not sink for this long, under ever less thrust, is standing
_BLIND = 0.1  # of gravity, the downward acceleration when the velocity is unknown
_BLIND_SPEED, _BLIND_MARGIN = 0.5, 3.0  # m/s, s; how long that lasts, for the height last known
_UNKNOWN_HEIGHT = 30.0  # m


class MissionGuardSettings(Settings):
    timeout: float = setting(20.0, "Age at which state or commands are stale", unit="control periods", ge=1.5, le=1000)
    descent_speed: float = setting(1.0, "How fast a disarmed guard brings a vehicle down", unit="m/s", ge=0.5, le=3)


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
        self._felt: tuple[float, Array] | None = None  # when, and the state as the gyro has carried it on
        self._adrift, self._moved, self._height = False, 0.0, _UNKNOWN_HEIGHT

    def believe(self, values: list[float]) -> None:
        if len(values) == len(self.terms) and all(map(math.isfinite, values)):
            self.terms = dict(zip(self.terms, values, strict=True))

    def lose(self, sensor: str, now: float, odometry: bool = False) -> None:
        """Take note of a sensor that is silent; or, with no name, that none is."""
        self._lost, self._adrift = sensor and f"{sensor} is silent", odometry
        if sensor:
            self.disarm(now, self._lost)

    def misses_state(self, now: float) -> bool:
        return (self.armed or self.descending) and self.state_age(now) > self._late

    def feel(self, rates: Array, now: float) -> None:
        """While the state is missing, carry its attitude on by the gyro."""
        if self._cascade and math.isfinite(sum(rates.tolist())):
            then, last = self._latest() or (now, self._cascade.plant.level(np.zeros(3), np.zeros(3), 0.0))
            state, turn = last.copy(), (last[RATES] + rates) / 2 * min(now - then, 0.1)
            state[ATTITUDE], state[RATES] = rotations.turned(last[ATTITUDE].tolist(), turn.tolist()), rates
            self._felt = now, state

    def _latest(self) -> tuple[float, Array] | None:
        if self._felt and self._felt[0] > self._state_time:
            return self._felt
        return None if self._state is None else (self._state_time, self._state)

    def bring_to_rest(self, now: float) -> None:
        self.descending, self._urge, self._time, self._moved = self._cascade is not None, 0.0, now, now
        self._answered = None
        if self._cascade and self._state is not None:
            self._height = abs(self._state[2] - self._cascade.plant.ground)

    def must_halt(self, now: float) -> bool:
        return self.descending

    def command(self, now: float, halting: bool = False) -> Array | None:
        sighted, latest = self._check_ages(now) is not None and not self._adrift, self._latest()
        if self.armed and not (self._cascade and latest and latest[0] - self._request_time >= self._late):
            return self._request
        if not (self.armed or self.descending):
            return self._safe
        assert self._cascade
        if not (self.armed or sighted):
            return self._descend_blind(latest[1] if latest and now - latest[0] <= self._timeout else None, now)
        assert latest
        state = latest[1]
        if self._answered is None or self._answered[0] is not state:
            own = self._cascade.command(state, np.zeros(3), self.terms) if self.armed else self._descend(state, now)
            self._answered = state, own
        return self._answered[1]

    def _descend_blind(self, state: Array | None, now: float) -> Array | None:
        """By the clock, since dead reckoning would drift without limit; and level, if the attitude is known.

        A guard that has only just taken over leaves the last command standing, until a state could have come.
        """
        assert self._cascade
        plant, since = self._cascade.plant, now - self._time
        if self._latest() is None and since < self._timeout:
            return None
        self.descending = since < self._height / _BLIND_SPEED + _BLIND_MARGIN
        still = plant.level(np.zeros(3), np.zeros(3), 0.0)
        if state is not None:
            still[ATTITUDE], still[RATES] = state[ATTITUDE], state[RATES]
        return self._cascade.command(still, np.array([0, 0, -_BLIND * plant.gravity]), self.terms)

    def _descend(self, state: Array, now: float) -> Array:
        assert self._cascade and self._safe is not None
        plant, elapsed, self._time = self._cascade.plant, min(now - self._time, 0.1), now
        error, self._height = np.array([0, 0, -self._speed]) - state[VELOCITY], abs(state[2] - plant.ground)
        self._urge = min(max(self._urge + _GAIN * error[2] * elapsed, -plant.gravity), plant.gravity / 2)
        if abs(state[VELOCITY][2]) > _STILL or elapsed >= 0.1:
            self._moved = now
        if now - self._moved > _LANDED:
            self.descending = False
            return self._safe
        acceleration = _GAIN * error + (0, 0, self._urge)
        return self._cascade.command(state, acceleration, self.terms)

    def _problem(self, state: Array) -> str:
        return self._lost or super()._problem(state)
